import {
  CommentMode,
  comments,
  type CommentThread,
  CommentThreadCollapsibleState,
  Disposable,
  OverviewRulerLane,
  Range,
  type TextDocument,
  type TextEditor,
  ThemeColor,
  type Uri,
  window,
  workspace,
} from "vscode";
import type { Hunk, ProposedFile } from "../protocol";
import type { Server } from "../server";
import { PROPOSED } from "./diffs";
import { describe, newLines } from "./hunkText";

const SETTLE_MS = 40;
/** Boxes are costly, so only hunks within this many lines of the screen have one. */
const MARGIN = 40;

/** A hunk and its lines `[start, end)` in one document. */
export interface Placed {
  hunk: Hunk;
  start: number;
  end: number;
}

/** Where a file's hunks stand in the real file, or in its preview. */
export function placed(file: ProposedFile, document: TextDocument): Placed[] {
  if (document.uri.scheme === "file")
    return file.hunks.map((hunk) => ({ hunk, start: hunk.start, end: hunk.end }));
  if (document.uri.scheme !== PROPOSED) return [];
  let shift = 0;
  return file.hunks.map((hunk) => {
    const start = hunk.start + shift;
    const length = hunk.conflict ? hunk.end - hunk.start : hunk.new.length;
    shift += length - (hunk.end - hunk.start);
    return { hunk, start, end: start + length };
  });
}

const lineStyle = (background: string | undefined, ruler: string) =>
  window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: background && new ThemeColor(background),
    overviewRulerColor: new ThemeColor(ruler),
    overviewRulerLane: OverviewRulerLane.Left,
  });

/** Hunks in the editor: the old lines tinted, and under them a box with the new lines and the buttons. */
export class InlineHunks {
  private readonly controller = comments.createCommentController("draftline", "Draftline");
  private readonly removed = lineStyle(
    "diffEditor.removedLineBackground",
    "editorOverviewRuler.modifiedForeground",
  );
  private readonly inserted = lineStyle(undefined, "editorOverviewRuler.addedForeground");
  private readonly conflicting = lineStyle(
    "merge.commonContentBackground",
    "editorOverviewRuler.warningForeground",
  );
  private readonly words = window.createTextEditorDecorationType({
    backgroundColor: new ThemeColor("diffEditor.removedTextBackground"),
  });
  private readonly boxes = new Map<string, { thread: CommentThread; hunk: number }>();
  private readonly subscriptions: Disposable;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly server: Server,
    private readonly icon: Uri,
  ) {
    this.subscriptions = Disposable.from(
      this.controller,
      this.removed,
      this.inserted,
      this.conflicting,
      this.words,
      server.proposalChanged.event(() => this.drawSoon()),
      workspace.onDidChangeTextDocument(
        ({ document }) => document.uri.scheme === PROPOSED && this.drawSoon(),
      ),
      window.onDidChangeVisibleTextEditors(() => this.drawSoon()),
      window.onDidChangeTextEditorVisibleRanges(
        ({ textEditor }) => server.fileAt(textEditor.document.uri) && this.drawSoon(),
      ),
    );
  }

  /** The id of the hunk whose box this is. */
  hunkOf(thread: unknown) {
    return [...this.boxes.values()].find((box) => box.thread === thread)?.hunk;
  }

  dispose() {
    clearTimeout(this.timer);
    this.subscriptions.dispose();
  }

  private drawSoon() {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.draw();
    }, SETTLE_MS);
  }

  private draw() {
    if (this.server.accepting) return;
    const wanted = new Set<string>();
    for (const editor of window.visibleTextEditors) {
      const { document, visibleRanges } = editor;
      const file = this.server.fileAt(document.uri);
      const real = document.uri.scheme === "file";
      // The user has typed since: VS Code moves what is drawn, and a newer proposal is on its way.
      const behind = real && (file?.version ?? document.version) !== document.version;
      const hunks = file ? placed(file, document) : [];
      if (real && !behind) this.tint(editor, hunks);
      for (const [index, place] of hunks.entries()) {
        if (
          !visibleRanges.some(
            ({ start, end }) => place.end >= start.line - MARGIN && place.start <= end.line + MARGIN,
          )
        )
          continue;
        const key = `${document.uri.toString()} ${place.hunk.id} ${place.hunk.conflict}`;
        wanted.add(key);
        const label = `Change ${index + 1} of ${hunks.length}${file?.warning ? ` · ⚠ ${file.warning}` : ""}`;
        if (!behind) this.box(key, editor, place, label);
      }
    }
    for (const [key, { thread }] of this.boxes) {
      if (wanted.has(key)) continue;
      thread.dispose();
      this.boxes.delete(key);
    }
  }

  private tint(editor: TextEditor, places: Placed[]) {
    const hunks = places.map((place) => place.hunk);
    const lines = ({ kind, start, end }: Hunk) =>
      kind === "delete"
        ? new Range(0, 0, editor.document.lineCount, 0)
        : new Range(start, 0, Math.max(start, end - 1), 0);
    const clean = hunks.filter((hunk) => !hunk.conflict);
    const removes = (hunk: Hunk) => hunk.end > hunk.start || hunk.kind === "delete";
    editor.setDecorations(this.conflicting, hunks.filter((hunk) => hunk.conflict).map(lines));
    editor.setDecorations(this.removed, clean.filter(removes).map(lines));
    editor.setDecorations(this.inserted, clean.filter((hunk) => !removes(hunk)).map(lines));
    editor.setDecorations(
      this.words,
      clean.flatMap(({ start, oldWords }) =>
        oldWords.map(([row, from, to]) => new Range(start + row, from, start + row, to)),
      ),
    );
  }

  private box(key: string, { document, options }: TextEditor, { hunk, end }: Placed, label: string) {
    const line = Math.max(0, end - 1);
    const range = new Range(line, 0, line, 0);
    const known = this.boxes.get(key)?.thread;
    if (known) {
      if (!known.range?.isEqual(range)) known.range = range;
      if (known.label !== label) known.label = label;
      return;
    }
    // A diff shows the new lines itself.
    const showLines = hunk.new.length && (document.uri.scheme === "file" || hunk.conflict);
    const body = showLines ? newLines(hunk, Number(options.tabSize)) : "";
    const author = { name: describe(hunk), iconPath: this.icon };
    const thread = this.controller.createCommentThread(document.uri, range, [
      { body, author, mode: CommentMode.Preview },
    ]);
    thread.canReply = false;
    thread.label = label;
    thread.contextValue = hunk.conflict ? "conflict" : "hunk";
    thread.collapsibleState = CommentThreadCollapsibleState.Expanded;
    this.boxes.set(key, { thread, hunk: hunk.id });
  }
}
