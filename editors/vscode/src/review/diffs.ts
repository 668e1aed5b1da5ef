import { basename } from "node:path";
import {
  commands,
  Disposable,
  EventEmitter,
  type Tab,
  TabInputText,
  type TextDocument,
  Uri,
  window,
  workspace,
} from "vscode";
import type { ProposedFile } from "../protocol";
import type { Server } from "../server";
import { shownIn, tabs } from "../tabs";

export const BASE = "draftline-base";
export const PROPOSED = "draftline-proposed";
const TITLE = "Draftline proposal";
const SETTLE_MS = 80;

const side = (file: ProposedFile, scheme: string) => Uri.parse(file.uri).with({ scheme });
const isPreview = (uri: Uri) => uri.scheme === BASE || uri.scheme === PROPOSED;
// The stable API has no type for a multi-file diff's tab.
const isReview = (tab?: Tab) => !!tab?.label.startsWith(TITLE) && !(tab.input instanceof TabInputText);

export const creates = (file: ProposedFile) => file.hunks.some((hunk) => hunk.kind === "create");

const reviewing = () => isReview(window.tabGroups.activeTabGroup.activeTab);

/** The proposal as diffs between virtual documents: nothing here touches the disk. */
export class Diffs {
  private readonly changed = new EventEmitter<Uri>();
  private readonly subscriptions: Disposable;
  /** What each preview was made from. */
  private readonly sources = new WeakMap<TextDocument, string>();
  private timer?: NodeJS.Timeout;
  /** The files in the multi-file diff, which VS Code cannot change once it is open. */
  private listed: string[] = [];

  constructor(private readonly server: Server) {
    const provider = {
      onDidChange: this.changed.event,
      provideTextDocumentContent: (uri: Uri) => this.text(uri),
    };
    this.subscriptions = Disposable.from(
      workspace.registerTextDocumentContentProvider(BASE, provider),
      workspace.registerTextDocumentContentProvider(PROPOSED, provider),
      server.proposalChanged.event(() => this.refreshSoon()),
      server.statusChanged.event(() => this.refreshSoon()),
      window.tabGroups.onDidChangeTabs(() => this.refreshSoon()),
      window.tabGroups.onDidChangeTabGroups(() => this.refreshSoon()),
    );
  }

  /** What "all" means: in the multi-file diff, only the files that it lists. */
  get files() {
    return this.server.proposal.files.filter(({ uri }) => !reviewing() || this.listed.includes(uri));
  }

  async showAll() {
    const { files } = this.server.proposal;
    const uris = files.map((file) => file.uri);
    if (!files.length || (reviewing() && this.listed.join() === uris.join())) return;
    this.listed = uris;
    await window.tabGroups.close(tabs().filter(isReview), true);
    const rows = files.map((file) => [Uri.parse(file.uri), side(file, BASE), side(file, PROPOSED)]);
    await commands.executeCommand("vscode.changes", TITLE, rows);
  }

  async showFile(file: ProposedFile) {
    const title = `${basename(file.name)} (${creates(file) ? "new file" : "proposed"})`;
    await commands.executeCommand("vscode.diff", side(file, BASE), side(file, PROPOSED), title);
  }

  dispose() {
    clearTimeout(this.timer);
    this.subscriptions.dispose();
  }

  private async text(uri: Uri) {
    const file = this.server.fileAt(uri);
    // A decided file keeps its row, since opening the diff again would lose the user's place in it.
    if (!file) return "✓ Decided";
    const { base, proposed } = await this.server.run<{ base: string; proposed: string }>(
      "draftline.preview",
      { uri: file.uri },
    );
    return uri.scheme === BASE ? base : proposed;
  }

  private refreshSoon() {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.refresh(), SETTLE_MS);
  }

  private async refresh() {
    if (this.server.accepting) return;
    const { proposal, status } = this.server;
    const decided = tabs().filter((tab) => {
      if (isReview(tab)) return !proposal.files.length;
      const uri = shownIn(tab);
      return uri && isPreview(uri) && !this.server.fileAt(uri);
    });
    if (decided.length) await window.tabGroups.close(decided, true);
    for (const document of workspace.textDocuments.filter(({ uri }) => isPreview(uri))) {
      const source = JSON.stringify(this.server.fileAt(document.uri) ?? null);
      if (this.sources.get(document) !== source) this.changed.fire(document.uri);
      this.sources.set(document, source);
    }

    void commands.executeCommand("setContext", "draftline.reviewing", reviewing());
    if (!status?.busy && this.files.length < this.server.proposal.files.length) await this.showAll();
  }
}
