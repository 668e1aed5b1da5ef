// Lists to pick from: conversations, models, keys and remembered approvals.
import {
  type QuickInputButton,
  type QuickPickItem,
  type SecretStorage,
  ThemeIcon,
  window,
  workspace,
} from "vscode";
import { count } from "./protocol";
import type { Server } from "./server";
import { CUSTOM_KEY, saveSetting, storedKeys, storeKey } from "./settings";
import { toast } from "./toast";

interface Conversation {
  id: string;
  title: string;
  updated: number;
  pending: number;
}

interface Model {
  name: string;
  keyName: string | null;
  ready: boolean;
}

const EXPORT = { iconPath: new ThemeIcon("export"), tooltip: "Export" };
const DELETE = { iconPath: new ThemeIcon("trash"), tooltip: "Delete" };

/** Like showQuickPick, but a row's buttons count as picks too. */
function pickRow<T extends QuickPickItem>(items: T[], placeholder: string) {
  const picker = Object.assign(window.createQuickPick<T>(), { items, placeholder });
  return new Promise<{ item?: T; button?: QuickInputButton }>((resolve) => {
    picker.onDidAccept(() => resolve({ item: picker.selectedItems[0] }));
    picker.onDidTriggerItemButton(resolve);
    picker.onDidHide(() => resolve({}));
    picker.show();
  }).finally(() => void picker.dispose());
}

/** Resolves to true if a conversation was reopened. */
export async function pickConversation(server: Server): Promise<boolean> {
  const rows = (await server.run<Conversation[]>("draftline.history")).map((conversation) => ({
    ...conversation,
    label: conversation.title,
    description: [
      new Date(conversation.updated * 1000).toLocaleString(undefined, {
        dateStyle: "medium",
        timeStyle: "short",
      }),
      conversation.pending && count(conversation.pending, "pending change"),
    ]
      .filter(Boolean)
      .join(" · "),
    buttons: [EXPORT, DELETE],
  }));
  const { item, button } = await pickRow(
    rows,
    rows.length ? "Reopen a conversation" : "No conversations in this project yet",
  );
  if (!item) return false;
  if (button === EXPORT) await exportConversation(server, item.id);
  else if (button === DELETE) {
    if (
      await window.showWarningMessage(
        "Delete this conversation for good?",
        { modal: true, detail: item.title },
        "Delete",
      )
    )
      await server.run("draftline.forget", { id: item.id });
    return pickConversation(server);
  } else await server.run("draftline.resume", { id: item.id });
  return !button;
}

export async function exportConversation(server: Server, id?: Conversation["id"]) {
  const formats = [
    { label: "Markdown", format: "markdown" },
    { label: "JSON Lines", format: "jsonl" },
  ];
  const { format } = (await window.showQuickPick(formats, { placeHolder: "Export as" })) ?? {};
  if (!format) return;
  const content = await server.run<string>("draftline.export", { id, format });
  await window.showTextDocument(await workspace.openTextDocument({ content, language: format }));
}

async function askForKey(server: Server, secrets: SecretStorage, name: string) {
  const prompt = "Kept in VS Code's secret storage. Leave it empty to remove the key.";
  const value = (
    await window.showInputBox({ title: name, prompt, password: true, ignoreFocusOut: true })
  )?.trim();
  if (value === undefined) return false;
  await storeKey(secrets, name, value);
  await server.configure();
  return value !== "";
}

export async function pickKey(server: Server, secrets: SecretStorage) {
  const [models, stored] = await Promise.all([server.run<Model[]>("draftline.models"), storedKeys(secrets)]);
  const names = new Set([
    ...models.flatMap((model) => model.keyName ?? []),
    ...Object.keys(stored),
    CUSTOM_KEY,
  ]);
  const rows = [...names].map((label) => ({
    label,
    description: [label === CUSTOM_KEY && "for your own endpoint", stored[label] && "stored"]
      .filter(Boolean)
      .join(" · "),
  }));
  const row = await window.showQuickPick(rows, { placeHolder: "Which key?" });
  if (row) await askForKey(server, secrets, row.label);
}

export async function pickModel(server: Server, secrets: SecretStorage) {
  const rows: (QuickPickItem & Partial<Model>)[] = (await server.run<Model[]>("draftline.models")).map(
    (model) => ({
      ...model,
      label: model.name,
      description:
        model.name === server.status?.model ? "in use" : model.ready ? "" : `needs ${model.keyName}`,
    }),
  );
  rows.push({ label: "Another model…", alwaysShow: true });
  const row = await window.showQuickPick(rows, { placeHolder: `Switch from ${server.status?.model}` });
  if (!row || (row.keyName && !row.ready && !(await askForKey(server, secrets, row.keyName)))) return;
  const model =
    row.name ?? (await window.showInputBox({ title: "Model", placeHolder: "provider/model" }))?.trim();
  if (!model) return;
  await server.run("draftline.useModel", { model });
  await saveSetting("model", model);
}

export async function pickApprovals(server: Server) {
  const grants = await server.run<{ id: number; kind: string; subject: string }[]>("draftline.grants");
  if (!grants.length) return void toast("info", "No approvals are remembered in this project.");
  const rows = grants.map(({ id, kind, subject }) => ({ id, label: subject, description: kind }));
  const picked = await window.showQuickPick(rows, {
    title: "Remembered approvals",
    placeHolder: "Tick the ones to revoke",
    canPickMany: true,
  });
  for (const { id } of picked ?? []) await server.run("draftline.revoke", { id });
}
