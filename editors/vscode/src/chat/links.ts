import { isAbsolute } from "node:path";
import { Range, Uri, window, workspace } from "vscode";
import { creates, type Diffs } from "../review/diffs";
import type { Server } from "../server";

const exists = (uri: Uri) =>
  workspace.fs.stat(uri).then(
    () => true,
    () => false,
  );

/** Opens a `path:line` from an answer. The model wrote it, so it leads only to the workspace's files. */
export async function openLink(server: Server, diffs: Diffs, path: string, line: number) {
  const roots = workspace.workspaceFolders ?? [];
  const candidates = isAbsolute(path)
    ? [Uri.joinPath(Uri.file(path))]
    : roots.map(({ uri }) => Uri.joinPath(uri, path));
  const selection = new Range(Math.max(0, line - 1), 0, Math.max(0, line - 1), 0);
  for (const uri of candidates.filter((uri) => workspace.getWorkspaceFolder(uri))) {
    const drafted = server.fileAt(uri);
    if (drafted && creates(drafted)) return diffs.showFile(drafted);
    if (await exists(uri)) return window.showTextDocument(uri, { selection });
  }
  // Models often give a file's name without its folders.
  const found = path.includes("..") ? [] : await workspace.findFiles(`**/${path}`, "**/node_modules/**", 20);
  if (!found.length) throw new Error(`There is no ${path} in this workspace.`);
  const rows = found.map((uri) => ({ uri, label: workspace.asRelativePath(uri) }));
  const row = rows.length > 1 ? await window.showQuickPick(rows) : rows[0];
  if (row) await window.showTextDocument(row.uri, { selection });
}
