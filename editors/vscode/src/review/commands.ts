import { Range, TextEditorRevealType, Uri, window } from "vscode";
import { type Hunk, hunkIds, type ProposedFile } from "../protocol";
import type { Server } from "../server";
import { creates, type Diffs } from "./diffs";
import { type InlineHunks, placed } from "./inline";

/** What the server's accept and reject take. */
interface Target {
  uri?: string;
  hunk?: number;
  shown?: number[];
  save?: boolean;
}

export function reviewCommands(server: Server, diffs: Diffs, inline: InlineHunks) {
  const everything = (): Target => ({ shown: hunkIds(diffs.files) });
  const fileOf = (uri?: Uri | string) =>
    server.fileAt(typeof uri === "string" ? Uri.parse(uri) : (uri ?? window.activeTextEditor?.document.uri));
  const reject = (target: Target) => server.run("draftline.reject", target);
  const accept = (target: Target) => server.run("draftline.accept", target);

  async function redo({ hunk }: Target) {
    const comment = await window.showInputBox({
      title: "Redo this change",
      placeHolder: "What should be different? (optional)",
    });
    if (comment !== undefined) await server.run("draftline.redo", { hunk, comment });
  }

  async function reveal(file: ProposedFile, hunk?: Hunk) {
    if (creates(file)) return diffs.showFile(file);
    const line = hunk?.start ?? 0;
    const selection = new Range(line, 0, line, 0);
    const editor = await window.showTextDocument(Uri.parse(file.uri), { selection });
    editor.revealRange(selection, TextEditorRevealType.InCenter);
  }

  function cursor() {
    const editor = window.activeTextEditor;
    const file = fileOf();
    return (
      editor && file && { file, line: editor.selection.active.line, places: placed(file, editor.document) }
    );
  }

  /** Goes to the next or previous hunk, across files and round the end. */
  async function step(by: 1 | -1) {
    const { files } = server.proposal;
    const here = cursor();
    if (here && !creates(here.file)) {
      const near =
        by > 0
          ? here.places.find(({ start }) => start > here.line)
          : here.places.findLast(({ start }) => start < here.line);
      if (near) return reveal(here.file, near.hunk);
    }
    const file = files.at(here ? (files.indexOf(here.file) + by) % files.length : Math.min(by, 0));
    if (file) await reveal(file, file.hunks.at(Math.min(by, 0)));
  }

  /** Acts on a box's hunk, or the one at the cursor. A key never decides a hunk that is out of sight. */
  const onHunk = (action: (target: Target) => Promise<unknown>) => (thread: unknown) => {
    const here = cursor();
    const atCursor = here?.places.find(
      ({ start, end }) => Math.min(start, end - 1) <= here.line && here.line < Math.max(end, start + 1),
    );
    const hunk = thread ? inline.hunkOf(thread) : atCursor?.hunk.id;
    if (hunk !== undefined) return action({ hunk });
    if (!thread) return step(1);
  };

  const onFile = (action: (file: ProposedFile) => Promise<unknown>) => (uri?: Uri | string) => {
    const file = fileOf(uri);
    return file && action(file);
  };

  return {
    review: () => diffs.showAll(),
    diffFile: onFile((file) => diffs.showFile(file)),
    revealFile: onFile((file) => reveal(file, file.hunks[0])),
    next: () => step(1),
    previous: () => step(-1),
    acceptHunk: onHunk(accept),
    rejectHunk: onHunk(reject),
    redoHunk: onHunk(redo),
    acceptFile: onFile((file) => accept({ uri: file.uri, shown: hunkIds([file]) })),
    rejectFile: onFile((file) => reject({ uri: file.uri, shown: hunkIds([file]) })),
    acceptAll: () => accept(everything()),
    acceptAndSave: () => accept({ ...everything(), save: true }),
    rejectAll: () => reject(everything()),
    revert: () => server.run("draftline.revert"),
    check: () => server.run("draftline.check"),
  };
}
