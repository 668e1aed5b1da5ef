import type { NamedSubject } from "../src/chat/messages";
import type { Status } from "../src/protocol";
import { button, div, fill, h, icon, iconButton, span } from "./dom";
import { call, host } from "./host";
import { Mentions } from "./mentions";

const chip = (symbol: Node, label: string, remove: () => void) =>
  span("chip", symbol, span("label", label), iconButton("close", `Remove ${label}`, remove));

/** The prompt box, and what goes with a prompt: the file at hand, images and the mode. */
export class Composer {
  private readonly box = h("textarea", "", {
    rows: 2,
    ariaLabel: "Prompt",
    value: host.getState()?.prompt ?? "",
  });
  private readonly mentions = new Mentions(this.box);
  private readonly chips = div("chips");
  private readonly picker = h("input", "", { type: "file", accept: "image/*", multiple: true, hidden: true });
  private readonly mode = button("quiet mode", () => this.toggleMode());
  private readonly model = button("quiet model", () => call("draftline.ui.model"));
  private readonly stop = iconButton("debug-stop", "Stop", () => call("draftline.cancel"));
  private readonly sender = iconButton("send", "Send", () => this.send());
  readonly element = div(
    "composer",
    this.mentions.element,
    this.chips,
    this.box,
    div(
      "toolbar",
      this.mode,
      this.model,
      iconButton("attach", "Attach an image", () => this.picker.click()),
      this.stop,
      this.sender,
      this.picker,
    ),
  );
  /** The editor's file and selection. */
  private current: NamedSubject | null = null;
  /** What a code action named, or null once the user has removed the chip. */
  private pinned?: NamedSubject | null;
  private images: { name: string; uri: string }[] = [];
  private readOnly = false;
  private resend = false;
  private sending = false;
  private status?: Status;

  constructor(
    private readonly lastPrompt: () => string | undefined,
    private readonly sent: () => void,
  ) {
    this.box.onkeydown = (event) => void (!event.isComposing && this.press(event) && event.preventDefault());
    this.box.oninput = () => this.setText(this.box.value);
    this.box.onpaste = (event) => this.attach(event.clipboardData?.files);
    this.picker.onchange = () => {
      this.attach(this.picker.files);
      this.picker.value = "";
    };
    this.element.ondragover = (event) => event.preventDefault();
    this.element.ondrop = (event) => {
      if (event.dataTransfer?.files.length) event.preventDefault();
      this.attach(event.dataTransfer?.files);
    };
    this.draw();
  }

  focus(subject?: NamedSubject) {
    this.pinned = subject;
    this.draw();
    this.box.focus();
  }

  follow(subject: NamedSubject | null) {
    if (
      this.pinned !== undefined &&
      subject?.label !== this.current?.label &&
      !this.box.value &&
      !document.hasFocus()
    )
      this.pinned = undefined;
    this.current = subject;
    this.draw();
  }

  setStatus(status: Status | undefined) {
    this.status = status;
    this.draw();
  }

  editLast() {
    const prompt = this.lastPrompt();
    if (prompt === undefined) return;
    this.resend = true;
    this.box.focus();
    this.box.select();
    // Unlike setting the value, this lets Undo bring back what was being typed.
    document.execCommand("insertText", false, prompt);
    this.draw();
  }

  /** There is no last prompt any more. */
  reset() {
    this.resend = false;
    this.draw();
  }

  private get subject() {
    return this.pinned === undefined ? this.current : this.pinned;
  }

  private press(event: KeyboardEvent) {
    if (this.mentions.press(event)) return true;
    if (event.key === "Enter" && !event.shiftKey) void this.send();
    else if (event.key === "ArrowUp" && !this.box.value) this.editLast();
    else if (event.key === "Escape" && this.resend) this.reset();
    else if (event.key === "Escape" && this.status?.busy) void call("draftline.cancel");
    else return false;
    return true;
  }

  private async send() {
    const prompt = this.box.value;
    if (!prompt.trim() || this.sending) return;
    const { readOnly, resend } = this;
    this.sending = true;
    const taken = await call("draftline.ask", {
      ...this.subject?.subject,
      prompt,
      readOnly,
      resend,
      images: this.images.map(({ uri }) => uri),
    });
    this.sending = false;
    // A prompt that was refused stays in the box.
    if (!taken) return;
    this.images = [];
    this.pinned = undefined;
    this.setText(this.box.value.replace(prompt, ""));
    this.reset();
    this.sent();
  }

  private setText(prompt: string) {
    if (this.box.value !== prompt) this.box.value = prompt;
    this.sender.disabled = !prompt.trim();
    host.setState({ version: 1, prompt });
  }

  private toggleMode() {
    this.readOnly = !this.readOnly;
    this.draw();
  }

  private attach(files: FileList | null | undefined) {
    for (const file of [...(files ?? [])].filter(({ type }) => type.startsWith("image/"))) {
      const reader = new FileReader();
      reader.onload = () => {
        this.images.push({ name: file.name, uri: reader.result as string });
        this.draw();
      };
      reader.readAsDataURL(file);
    }
  }

  private draw() {
    const { subject, status, readOnly } = this;
    const after = (change: () => unknown) => () => {
      change();
      this.draw();
      this.box.focus();
    };
    fill(
      this.chips,
      this.resend &&
        chip(
          icon("edit"),
          "Replaces the last turn",
          after(() => (this.resend = false)),
        ),
      !!subject &&
        chip(
          icon("file"),
          subject.label,
          after(() => (this.pinned = null)),
        ),
      ...this.images.map((image, index) =>
        chip(
          h("img", "", { src: image.uri, alt: "" }),
          image.name,
          after(() => this.images.splice(index, 1)),
        ),
      ),
    );
    fill(this.mode, icon(readOnly ? "eye" : "edit"), readOnly ? "Read-only" : "Edit");
    this.mode.title = readOnly
      ? "The agent answers and plans, and proposes nothing. Click to let it edit."
      : "The agent may propose edits. Click for read-only.";
    fill(this.model, span("label", status?.model), icon("chevron-down"));
    this.model.title = `Switch from ${status?.model}`;
    this.model.style.visibility = status ? "" : "hidden";
    this.stop.hidden = !status?.busy;
    this.sender.disabled = !this.box.value.trim();
    this.box.placeholder = status?.busy
      ? "Queue a follow-up, or Esc to stop"
      : readOnly
        ? "Ask a question, @ to mention"
        : "Ask for a change, @ to mention";
  }
}
