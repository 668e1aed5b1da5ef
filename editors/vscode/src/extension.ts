import { commands, type ExtensionContext, Uri, workspace } from "vscode";
import { Chat } from "./chat/view";
import { explainInstall } from "./install";
import { exportConversation, pickApprovals, pickConversation, pickKey, pickModel } from "./pickers";
import { reviewCommands } from "./review/commands";
import { Diffs } from "./review/diffs";
import { InlineHunks } from "./review/inline";
import { Server } from "./server";
import { showStatus } from "./status";
import { reporting } from "./toast";

let running: Server | undefined;

export function activate(context: ExtensionContext) {
  const server = (running = new Server(context));
  const diffs = new Diffs(server);
  const inline = new InlineHunks(server, Uri.joinPath(context.extensionUri, "media", "hunk.svg"));
  const chat = new Chat(server, diffs, context.extensionUri);

  // The client registers the server's own `draftline.*` commands, so these are `draftline.ui.*`.
  const handlers: Record<string, (argument: never) => unknown> = {
    ...reviewCommands(server, diffs, inline),
    ask: () => chat.compose(),
    editLast: () => chat.editLast(),
    new: () => server.run("draftline.new").then(() => chat.compose()),
    stop: () => server.run("draftline.cancel"),
    history: async () => (await pickConversation(server)) && chat.compose(),
    export: () => exportConversation(server),
    model: () => pickModel(server, context.secrets),
    keys: () => pickKey(server, context.secrets),
    approvals: () => pickApprovals(server),
    settings: () => commands.executeCommand("workbench.action.openSettings", `@ext:${context.extension.id}`),
    install: explainInstall,
    restart: () => server.restart(),
    log: () => server.log.show(),
  };

  context.subscriptions.push(
    diffs,
    inline,
    chat,
    showStatus(server, chat),
    ...Object.entries(handlers).map(([name, handler]) =>
      commands.registerCommand(`draftline.ui.${name}`, (argument) =>
        reporting(() => handler(argument as never)),
      ),
    ),
    workspace.onDidGrantWorkspaceTrust(() => server.restart()),
    workspace.onDidChangeWorkspaceFolders(() => server.restart()),
    context.secrets.onDidChange(() => reporting(() => server.configure())),
    workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("draftline.serverPath")) await server.restart();
      else if (change.affectsConfiguration("draftline")) await reporting(() => server.configure());
    }),
  );
  void server.restart();
}

export const deactivate = () => running?.stop();
