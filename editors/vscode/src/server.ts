import { homedir } from "node:os";
import {
  EventEmitter,
  type ExtensionContext,
  type LogOutputChannel,
  LogLevel,
  Uri,
  window,
  workspace,
} from "vscode";
import {
  CloseAction,
  ErrorAction,
  LanguageClient,
  RevealOutputChannelOn,
  State,
} from "vscode-languageclient/node";
import type { Obstacle } from "./chat/messages";
import { findServer, whyNotFound } from "./install";
import type { ChatEvent, Proposal, Question, Status, Subject } from "./protocol";
import { applyEdit, putAway, relay } from "./relay";
import { serverSettings } from "./settings";
import { messageOf, reporting } from "./toast";

const MAX_CRASHES = 4;
const CRASH_WINDOW_MS = 180_000;

const FAILED: Obstacle = {
  text: "The server does not stay up. Its log says why.",
  actions: [
    { title: "Show log", command: "draftline.ui.log" },
    { title: "Restart", command: "draftline.ui.restart" },
  ],
};

function obstacleToStarting(program: string | undefined): Obstacle | undefined {
  const obstacle = (text: string, title: string, command: string) => ({
    text,
    actions: [{ title, command }],
  });
  if (!workspace.workspaceFolders?.length)
    return obstacle("Open a folder to work on.", "Open folder", "vscode.openFolder");
  if (!workspace.isTrusted)
    return obstacle(
      "The agent starts only in a folder that you trust.",
      "Manage trust",
      "workbench.trust.manage",
    );
  if (!program) return obstacle(whyNotFound(), "Get the server", "draftline.ui.install");
}

/** Protocol traces would put keys in the log, so the client gets a channel that never asks for them. */
const untraced = (log: LogOutputChannel): LogOutputChannel => ({
  ...log,
  logLevel: LogLevel.Off,
  onDidChangeLogLevel: new EventEmitter<LogLevel>().event,
});

/** The `draftline serve` process, and the latest that it has said. */
export class Server {
  readonly log = window.createOutputChannel("Draftline", { log: true });
  readonly events = new EventEmitter<ChatEvent>();
  readonly prompts = new EventEmitter<Subject>();
  readonly proposalChanged = new EventEmitter<void>();
  readonly statusChanged = new EventEmitter<void>();
  proposal: Proposal = { files: [] };
  status?: Status;
  obstacle?: Obstacle;
  /** How many accepts are under way. Each changes the proposal once for every file. */
  accepting = 0;
  onQuestion?: (question: Question) => Promise<string | null>;
  private client?: LanguageClient;
  private started = Promise.resolve();
  private crashes: number[] = [];

  constructor(private readonly context: ExtensionContext) {}

  /** Runs one of the server's commands. A failure's message is fit to show. */
  async run<T = unknown>(command: string, argument?: unknown): Promise<T> {
    await this.started;
    if (!this.client) throw new Error((this.obstacle ?? FAILED).text);
    const params = { command, arguments: argument == null ? [] : [argument] };
    const result = this.client.sendRequest<T>("workspace/executeCommand", params);
    if (command !== "draftline.accept") return result;
    this.accepting++;
    return result.finally(putAway).finally(() => {
      this.accepting--;
      this.proposalChanged.fire();
    });
  }

  async configure() {
    if (this.client) await this.run("draftline.configure", await serverSettings(this.context.secrets));
  }

  /** The proposal's entry for a file, or for a preview of it. */
  fileAt(uri: Uri | undefined) {
    const key = uri?.with({ scheme: "file" }).toString();
    return this.proposal.files.find((file) => file.uri === key);
  }

  restart() {
    return (this.started = this.started.then(async () => {
      const conversation = this.status?.conversation;
      await this.stop();
      await this.start(conversation);
    }));
  }

  async stop() {
    const client = this.client;
    this.client = undefined;
    if (client?.state === State.Running)
      await client.dispose().catch((error) => this.log.warn(messageOf(error)));
    this.status = undefined;
    this.statusChanged.fire();
    this.setProposal({ files: [] });
  }

  private async start(conversation?: Status["conversation"]) {
    const program = findServer();
    this.obstacle = obstacleToStarting(program);
    this.statusChanged.fire();
    if (this.obstacle || !program) return;
    this.events.fire({ type: "reset" });
    this.log.info(`Starting ${program} serve`);
    try {
      const client = this.connect(program, await serverSettings(this.context.secrets));
      await client.start();
      this.client = client;
    } catch (error) {
      this.log.error(messageOf(error));
      return this.giveUp();
    }
    // By itself, the server reopens only a conversation that is unfinished.
    if (conversation != null)
      this.run("draftline.resume", { id: conversation }).catch((error) => this.log.warn(messageOf(error)));
  }

  private connect(program: string, settings: object) {
    const client: LanguageClient = new LanguageClient(
      "draftline",
      "Draftline",
      { command: program, args: ["serve"], options: { cwd: homedir() } },
      {
        documentSelector: [{ scheme: "file" }],
        initializationOptions: { plugin: { name: "vscode", protocol: 1 }, settings },
        outputChannel: this.log,
        traceOutputChannel: untraced(this.log),
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        initializationFailedHandler: () => false,
        errorHandler: {
          error: () => ({ action: ErrorAction.Continue, handled: true }),
          closed: () => {
            if (client === this.client) setImmediate(() => void this.recover());
            return { action: CloseAction.DoNotRestart, handled: true };
          },
        },
        middleware: {
          executeCommand: (command, [argument]) => reporting(() => this.run(command, argument)),
          workspace: { handleApplyEdit: applyEdit },
          // The chat shows progress. As a notification, the model's words in it could be a command link.
          handleWorkDoneProgress: (token, progress, next) =>
            void (progress.kind === "end" && next(token, progress)),
        },
      },
    );
    client.onNotification("draftline/event", (event: ChatEvent) => this.events.fire(event));
    client.onNotification("draftline/prompt", (subject: Subject) => this.prompts.fire(subject));
    client.onNotification("draftline/proposal", (proposal: Proposal) => this.setProposal(proposal));
    client.onNotification("draftline/status", (status: Status) => {
      this.status = status;
      this.statusChanged.fire();
    });
    client.onRequest("draftline/question", (question: Question) => this.onQuestion?.(question) ?? null);
    relay(client);
    return client;
  }

  private async recover() {
    const now = Date.now();
    this.crashes = [...this.crashes.filter((time) => now - time < CRASH_WINDOW_MS), now];
    if (this.crashes.length > MAX_CRASHES) {
      await this.stop();
      return this.giveUp();
    }
    this.log.warn("The server ended unexpectedly.");
    await this.restart();
  }

  private giveUp() {
    this.obstacle = FAILED;
    this.statusChanged.fire();
  }

  private setProposal(proposal: Proposal) {
    // The server percent-encodes the URIs of unopened files in its own way.
    for (const file of proposal.files) file.uri = Uri.parse(file.uri).toString();
    this.proposal = proposal;
    this.proposalChanged.fire();
  }
}
