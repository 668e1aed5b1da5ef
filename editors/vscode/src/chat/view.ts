import { stripVTControlCharacters } from "node:util";
import { commands, Disposable, EventEmitter, Uri, type Webview, type WebviewView, window } from "vscode";
import type { ChatEvent, Question, Subject } from "../protocol";
import type { Diffs } from "../review/diffs";
import type { Server } from "../server";
import { reporting, toast } from "../toast";
import { openLink } from "./links";
import { append, type FromChat, type Panels, type ToChat } from "./messages";
import { currentSubject, named, summarise } from "./panels";

const VIEW = "draftline.chat";
const BATCH_MS = 40;

function page(webview: Webview, dist: Uri) {
  const asset = (name: string) => webview.asWebviewUri(Uri.joinPath(dist, name)).toString();
  const nonce = crypto.randomUUID();
  const policy = `default-src 'none'; script-src 'nonce-${nonce}'; style-src ${webview.cspSource}; font-src ${webview.cspSource}; img-src data:; base-uri 'none'; form-action 'none'`;
  return `<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<link rel="stylesheet" href="${asset("chat.css")}"></head>
<body><script nonce="${nonce}" src="${asset("chat.js")}"></script></body></html>`;
}

/** The sidebar chat. It keeps the events, because VS Code may load the webview late or load it again. */
export class Chat {
  readonly waitingChanged = new EventEmitter<void>();
  private readonly subscriptions: Disposable;
  private readonly events: ChatEvent[] = [];
  private readonly questions = new Map<Question, (choice: string | null) => void>();
  private readonly sent = new Map<keyof Panels, string>();
  private unsent: ChatEvent[] = [];
  private view?: WebviewView;
  private ready = false;
  private busy = false;
  private whenReady?: ToChat;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly server: Server,
    private readonly diffs: Diffs,
    private readonly extension: Uri,
  ) {
    server.onQuestion = (question) => this.ask(question);
    this.subscriptions = Disposable.from(
      window.registerWebviewViewProvider(
        VIEW,
        { resolveWebviewView: (view) => this.attach(view) },
        { webviewOptions: { retainContextWhenHidden: true } },
      ),
      server.events.event((event) => this.receive(event)),
      server.prompts.event((subject) => this.compose(subject)),
      server.proposalChanged.event(() => this.drawSoon()),
      server.statusChanged.event(() => this.followStatus()),
      window.onDidChangeActiveTextEditor(() => this.drawSoon()),
      window.onDidChangeTextEditorSelection(() => this.drawSoon()),
    );
  }

  get waiting() {
    return this.questions.size > 0;
  }

  /** Puts the cursor in the prompt box. */
  compose(subject?: Subject) {
    return this.focus({ type: "compose", subject: subject && named(subject) });
  }

  editLast() {
    return this.focus({ type: "editLast" });
  }

  dispose() {
    clearTimeout(this.timer);
    this.subscriptions.dispose();
  }

  private async focus(message: ToChat) {
    await commands.executeCommand(`${VIEW}.focus`);
    this.draw();
    if (this.ready) this.post(message);
    else this.whenReady = message;
  }

  /** Shows the chat, and leaves the keyboard where it is. */
  private reveal() {
    if (!this.view?.visible) void commands.executeCommand(`${VIEW}.open`, { preserveFocus: true });
  }

  private attach(view: WebviewView) {
    const dist = Uri.joinPath(this.extension, "dist");
    this.view = view;
    view.webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [dist] };
    view.webview.html = page(view.webview, dist);
    view.webview.onDidReceiveMessage((message: FromChat) => reporting(() => this.handle(message)));
    view.onDidDispose(() => {
      this.view = undefined;
      this.ready = false;
    });
  }

  private followStatus() {
    const { status } = this.server;
    if (status?.busy && !this.busy) this.reveal();
    this.busy = !!status?.busy;
    if (!status) this.withdrawQuestions();
    this.drawSoon();
  }

  private receive(event: ChatEvent) {
    if (event.type === "output" || event.type === "result") event.text = stripVTControlCharacters(event.text);
    append(this.events, event);
    if (this.ready) append(this.unsent, event);
    this.drawSoon();
    if (event.type === "ended") this.withdrawQuestions();
    if (event.type === "input") this.reveal();
    if (!this.view?.visible) void reporting(() => this.announce(event));
  }

  private async announce(event: ChatEvent) {
    if (event.type === "notice" && event.level !== "info") await toast(event.level, event.text);
    // A reopened conversation replays old failures, which are no news.
    if (event.type === "ended" && event.outcome === "failed" && this.busy) await toast("error", event.text);
    if (event.type === "offer" && (await toast("info", event.text, event.title)))
      await this.server.run(event.command, event.arguments[0]);
  }

  private ask(question: Question) {
    this.reveal();
    if (question.showDiff) void reporting(() => this.diffs.showAll());
    return new Promise<string | null>((resolve) => {
      this.questions.set(question, resolve);
      this.waitingChanged.fire();
      this.drawSoon();
    });
  }

  private withdrawQuestions() {
    for (const question of this.questions.keys()) this.answer(question.id, null);
    this.drawSoon();
  }

  private answer(id: Question["id"], choice: string | null) {
    for (const [question, resolve] of this.questions) {
      if (question.id !== id) continue;
      this.questions.delete(question);
      resolve(choice);
    }
    this.waitingChanged.fire();
    this.drawSoon();
  }

  private async handle(message: FromChat) {
    switch (message.type) {
      case "ready":
        this.ready = true;
        this.sent.clear();
        this.unsent = this.events.map((event) => ({ ...event }));
        this.draw();
        if (this.whenReady) this.post(this.whenReady);
        this.whenReady = undefined;
        return;
      case "answer":
        return this.answer(message.question, message.choice);
      case "open":
        return openLink(this.server, this.diffs, message.path, message.line);
      case "remedy":
        return commands.executeCommand(
          this.server.obstacle?.actions[message.index]?.command ?? "draftline.ui.log",
        );
      case "call": {
        const { id, command, argument } = message;
        const call = command.startsWith("draftline.ui.")
          ? commands.executeCommand(command, argument)
          : this.server.run(command, argument);
        return call.then(
          (result) => this.post({ type: "reply", id, result }),
          (error) => {
            this.post({ type: "reply", id, failed: true });
            throw error;
          },
        );
      }
    }
  }

  private post(message: ToChat) {
    void this.view?.webview.postMessage(message);
  }

  private drawSoon() {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.draw();
    }, BATCH_MS);
  }

  private draw() {
    if (!this.ready) return;
    if (this.unsent.length) this.post({ type: "events", events: this.unsent });
    this.unsent = [];
    const { status, obstacle, proposal } = this.server;
    const panels: Panels = {
      status: { status, obstacle },
      proposal: summarise(proposal),
      questions: [...this.questions.keys()],
      subject: currentSubject() ?? null,
    };
    for (const type of Object.keys(panels) as (keyof Panels)[]) {
      const json = JSON.stringify(panels[type]);
      if (this.sent.get(type) !== json) this.post({ type, value: panels[type] } as ToChat);
      this.sent.set(type, json);
    }
  }
}
