import { commands, Disposable, StatusBarAlignment, ThemeColor, Uri, window } from "vscode";
import type { Chat } from "./chat/view";
import { count, hunkIds } from "./protocol";
import type { Server } from "./server";

/** The status item, and the context keys that menus and key bindings test. */
export function showStatus(server: Server, chat: Chat): Disposable {
  const item = window.createStatusBarItem("draftline", StatusBarAlignment.Right, 100);
  item.name = "Draftline";
  let paths = "";

  function draw() {
    const { status, obstacle, proposal } = server;
    const pending = hunkIds(proposal.files).length;
    const icon = obstacle
      ? "warning"
      : chat.waiting
        ? "question"
        : !status || status.busy
          ? "loading~spin"
          : "sparkle";
    const state = chat.waiting ? "needs your answer" : pending ? count(pending, "change") : status?.model;
    item.text = `$(${icon}) Draftline${state ? `: ${state}` : ""}`;
    item.tooltip =
      obstacle?.text ??
      [status?.model, status?.context.label, pending && proposal.check?.label].filter(Boolean).join("\n");
    item.backgroundColor = chat.waiting ? new ThemeColor("statusBarItem.warningBackground") : undefined;
    item.command =
      obstacle?.actions[0]?.command ??
      (pending && !chat.waiting ? "draftline.ui.review" : "draftline.ui.ask");

    const files = proposal.files.map((file) => Uri.parse(file.uri)).flatMap((uri) => [uri.fsPath, uri.path]);
    if (paths === files.join()) return;
    paths = files.join();
    void commands.executeCommand("setContext", "draftline.files", files);
    void commands.executeCommand("setContext", "draftline.pending", pending > 0);
  }

  draw();
  item.show();
  return Disposable.from(
    item,
    server.statusChanged.event(draw),
    server.proposalChanged.event(draw),
    chat.waitingChanged.event(draw),
  );
}
