import { ConfigurationTarget, type SecretStorage, workspace } from "vscode";

/** The key of the endpoint in `draftline.baseUrl`. */
export const CUSTOM_KEY = "DRAFTLINE_API_KEY";
const SECRET = "keys.v1";

/** The user's own value. A repository's .vscode/settings.json never counts. */
export const setting = <T = string>(name: string) =>
  workspace.getConfiguration("draftline").inspect<T>(name)?.globalValue ?? undefined;

export const saveSetting = (name: string, value: string | undefined) =>
  workspace.getConfiguration("draftline").update(name, value, ConfigurationTarget.Global);

export async function storedKeys(secrets: SecretStorage) {
  return JSON.parse((await secrets.get(SECRET)) ?? "{}") as Record<string, string>;
}

/** An empty value removes the key. */
export async function storeKey(secrets: SecretStorage, name: string, value: string) {
  await secrets.store(SECRET, JSON.stringify({ ...(await storedKeys(secrets)), [name]: value || undefined }));
}

export async function serverSettings(secrets: SecretStorage) {
  const { [CUSTOM_KEY]: api_key, ...keys } = await storedKeys(secrets);
  return {
    model: setting("model"),
    base_url: setting("baseUrl"),
    check: setting("check"),
    max_steps: setting<number>("maxSteps"),
    api_key,
    keys,
  };
}
