// What the server asks of the editor: buffers, saves, and what other language servers know.
import { setImmediate } from "node:timers/promises";
import {
  commands,
  DiagnosticSeverity,
  languages,
  type Location,
  type LocationLink,
  Position,
  Uri,
  window,
  workspace,
} from "vscode";
import {
  type LanguageClient,
  RenameFile,
  TextDocumentEdit,
  type WorkspaceMiddleware,
} from "vscode-languageclient/node";
import type * as protocol from "./protocol";
import { shownIn, tabs } from "./tabs";
import { toast } from "./toast";

const loaded = (uri: string) => {
  const key = Uri.parse(uri).toString();
  return workspace.textDocuments.find((document) => document.uri.toString() === key);
};

const tabsOf = (uri: string) =>
  tabs().filter((tab) => shownIn(tab)?.toString() === Uri.parse(uri).toString());

async function sync({ uris }: { uris: string[] }) {
  // A file that the proposal creates cannot be loaded yet.
  await Promise.allSettled(uris.map((uri) => workspace.openTextDocument(Uri.parse(uri))));
  await setImmediate(); // Lets the client queue its didOpen ahead of this answer.
  return null;
}

async function save({ uris }: { uris: string[] }) {
  const saving = uris.map(loaded).map(async (document) => {
    if (document?.isDirty && !(await document.save()) && document.isDirty)
      void toast(
        "warning",
        `${workspace.asRelativePath(document.uri)} has the change, but could not be saved.`,
      );
  });
  await Promise.all(saving);
  return null;
}

/** Files that an accept has changed while they had no tab. */
const unseen = new Set<string>();

/** VS Code keeps files loaded with no tab. The server takes those for open, and the user does not. */
export const applyEdit: WorkspaceMiddleware["handleApplyEdit"] = (params, next) => {
  for (const change of params.edit.documentChanges ?? []) {
    const uri = TextDocumentEdit.is(change) && change.textDocument.uri;
    if (uri && !tabsOf(uri).length && !loaded(uri)?.isDirty) unseen.add(uri);
    if (RenameFile.is(change) && unseen.has(change.oldUri)) unseen.add(change.newUri);
  }
  return next(params, undefined as never);
};

/** After an accept: saves those files, and closes the tab that VS Code gives to anything unsaved. */
export async function putAway() {
  const uris = [...unseen];
  unseen.clear();
  await save({ uris });
  const opened = uris.flatMap(tabsOf).filter((tab) => !tab.isDirty);
  if (opened.length) await window.tabGroups.close(opened, true);
}

function diagnostics() {
  return languages
    .getDiagnostics()
    .filter(([uri]) => uri.scheme === "file")
    .flatMap(([uri, found]) =>
      found
        .filter(({ severity }) => severity <= DiagnosticSeverity.Warning)
        .map(({ range, severity, message }) => ({
          uri: uri.toString(),
          line: range.start.line,
          severity: severity === DiagnosticSeverity.Error ? "error" : "warning",
          message,
        })),
    );
}

async function references({ uri, position }: { uri: string; position: protocol.Position }) {
  const document = await workspace.openTextDocument(Uri.parse(uri));
  const places = async (provider: string) => {
    const at = new Position(position.line, position.character);
    const found = await commands.executeCommand<(Location | LocationLink)[]>(provider, document.uri, at);
    return found
      .map((place) =>
        "uri" in place
          ? place
          : { uri: place.targetUri, range: place.targetSelectionRange ?? place.targetRange },
      )
      .filter((place) => place.uri.scheme === "file")
      .map((place) => ({ uri: place.uri.toString(), line: place.range.start.line }));
  };
  return {
    definitions: await places("vscode.executeDefinitionProvider"),
    references: await places("vscode.executeReferenceProvider"),
  };
}

export function relay(client: LanguageClient) {
  client.onRequest("draftline/sync", sync);
  client.onRequest("draftline/save", save);
  client.onRequest("draftline/diagnostics", diagnostics);
  client.onRequest("draftline/references", references);
}
