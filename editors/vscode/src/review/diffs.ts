import { basename } from "node:path";
import {
  commands,
  Disposable,
  EventEmitter,
  type Tab,
  TabInputText,
  TabInputTextDiff,
  Uri,
  window,
  workspace,
} from "vscode";
import type { ProposedFile } from "../protocol";
import type { Server } from "../server";

export const BASE = "draftline-base";
export const PROPOSED = "draftline-proposed";
const TITLE = "Draftline proposal";
const SETTLE_MS = 80;

const side = (file: ProposedFile, scheme: string) => Uri.parse(file.uri).with({ scheme });
const isPreview = (uri: Uri) => uri.scheme === BASE || uri.scheme === PROPOSED;
const tabs = () => window.tabGroups.all.flatMap((group) => group.tabs);
// The stable API has no type for a multi-file diff's tab.
const isReview = (tab?: Tab) => !!tab?.label.startsWith(TITLE) && !(tab.input instanceof TabInputText);

export const creates = (file: ProposedFile) => file.hunks.some((hunk) => hunk.kind === "create");

/** The proposal as diffs between virtual documents: nothing here touches the disk. */
export class Diffs {
  private readonly changed = new EventEmitter<Uri>();
  private readonly subscriptions: Disposable;
  private timer?: NodeJS.Timeout;
  /** The files in the multi-file diff, which VS Code cannot change once it is open. */
  private listed = "";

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

  async showAll() {
    const { files } = this.server.proposal;
    if (!files.length) return;
    const outdated = this.listed !== this.listing();
    this.listed = this.listing();
    if (outdated || !isReview(window.tabGroups.activeTabGroup.activeTab)) {
      await window.tabGroups.close(tabs().filter(isReview), true);
      const rows = files.map((file) => [
        Uri.parse(file.uri),
        creates(file) ? undefined : side(file, BASE),
        side(file, PROPOSED),
      ]);
      await commands.executeCommand("vscode.changes", TITLE, rows);
    }
  }

  async showFile(file: ProposedFile) {
    const title = `${basename(file.name)} (${creates(file) ? "new file" : "proposed"})`;
    await commands.executeCommand("vscode.diff", side(file, BASE), side(file, PROPOSED), title);
  }

  dispose() {
    clearTimeout(this.timer);
    this.subscriptions.dispose();
  }

  private listing() {
    return this.server.proposal.files.map((file) => file.uri).join();
  }

  private async text(uri: Uri) {
    const file = this.server.fileAt(uri);
    if (!file) return "";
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
    const decided = tabs().filter((tab) => {
      if (isReview(tab)) return !this.server.proposal.files.length;
      const uri =
        tab.input instanceof TabInputTextDiff
          ? tab.input.modified
          : tab.input instanceof TabInputText && tab.input.uri;
      return uri && isPreview(uri) && !this.server.fileAt(uri);
    });
    if (decided.length) await window.tabGroups.close(decided, true);
    for (const { uri } of workspace.textDocuments) if (isPreview(uri)) this.changed.fire(uri);

    const reviewing = isReview(window.tabGroups.activeTabGroup.activeTab);
    void commands.executeCommand("setContext", "draftline.reviewing", reviewing);
    if (reviewing) await this.showAll();
  }
}
