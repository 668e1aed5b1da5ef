import { window } from "vscode";

/** Notifications turn `[label](command:…)` into a link, and a message may hold a model's text. */
export const unlinked = (text: string) => text.replaceAll("](", "] (");

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

export function toast(level: "info" | "warning" | "error", text: string, ...choices: string[]) {
  const message = unlinked(`Draftline: ${text}`);
  if (level === "error") return window.showErrorMessage(message, ...choices);
  if (level === "warning") return window.showWarningMessage(message, ...choices);
  return window.showInformationMessage(message, ...choices);
}

/** Runs something that the user asked for, and tells them if it fails. */
export async function reporting<T>(action: () => T): Promise<Awaited<T> | undefined> {
  try {
    return await action();
  } catch (error) {
    void toast("error", messageOf(error));
    return undefined;
  }
}
