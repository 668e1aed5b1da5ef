// The editor's and the server's state, cut down to what the chat shows.
import { basename } from "node:path";
import { Uri, window } from "vscode";
import { hunkIds, type Proposal, type ProposedFile, type Subject } from "../protocol";
import type { FileSummary, NamedSubject } from "./messages";

function summary(file: ProposedFile): FileSummary {
  const { uri, name, warning, hunks } = file;
  const notes = hunks.map(
    ({ kind, to }) => ({ edit: "", create: "new", delete: "deleted", move: `→ ${to?.name}` })[kind],
  );
  return {
    uri,
    name,
    warning,
    note: notes.filter(Boolean).join(", "),
    conflicts: hunks.filter((hunk) => hunk.conflict).length,
    added: hunks.reduce((sum, hunk) => sum + hunk.new.length, 0),
    removed: hunks.reduce((sum, hunk) => sum + hunk.old.length, 0),
    shown: hunkIds([file]),
  };
}

export const summarise = ({ check, files }: Proposal) => ({ check, files: files.map(summary) });

export function named(subject: Subject): NamedSubject | undefined {
  if (!subject.uri) return undefined;
  const name = basename(Uri.parse(subject.uri).path);
  const { start, end } = subject.range ?? {};
  if (!start || !end || (start.line === end.line && start.character === end.character))
    return { label: name, subject };
  const last = end.character ? end.line + 1 : end.line;
  return { label: `${name}:${start.line + 1}${last > start.line + 1 ? `-${last}` : ""}`, subject };
}

/** The file and selection that the user is looking at. */
export function currentSubject() {
  const editor = window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file") return undefined;
  const { start, end } = editor.selection;
  const range = {
    start: { line: start.line, character: start.character },
    end: { line: end.line, character: end.character },
  };
  return named({ uri: editor.document.uri.toString(), range });
}
