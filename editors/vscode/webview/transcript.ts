import type { ChatEvent } from "../src/protocol";
import { button, div, h, icon, iconButton, span } from "./dom";
import { call } from "./host";
import { StreamedMarkdown } from "./markdown";
import { ToolCall } from "./toolCall";

const remark = (level: string, symbol: string, text: string, ...more: Node[]) =>
  div(`remark ${level}`, icon(symbol), span("text", text), ...more);

/** The conversation, drawn one event at a time. */
export class Transcript {
  readonly element = h("div", "transcript", { role: "log", ariaLabel: "Conversation" });
  lastPrompt?: string;
  private readonly running = new Map<string, ToolCall>();
  private answer?: StreamedMarkdown;
  private reasoning?: HTMLElement;
  /** The text and reasoning since the last other event, which a retry takes back. */
  private attempt: HTMLElement[] = [];
  private preparing?: HTMLElement;

  constructor(private readonly editLast: () => void) {}

  add(event: ChatEvent) {
    this.preparing?.remove();
    if (event.type !== "text") {
      this.answer?.finish();
      this.answer = undefined;
    }
    if (event.type !== "reasoning") this.reasoning = undefined;
    if (event.type === "retry") for (const element of this.attempt) element.remove();
    if (event.type !== "text" && event.type !== "reasoning") this.attempt = [];
    const element = this.draw(event);
    if (element) this.element.append(element);
  }

  private draw(event: ChatEvent): HTMLElement | void {
    switch (event.type) {
      case "reset":
        this.lastPrompt = undefined;
        this.running.clear();
        return this.element.replaceChildren();
      case "asked":
        return this.prompt(event.turn, event.prompt);
      case "text":
        return this.say(event.text);
      case "reasoning":
        return this.think(event.text);
      case "retry":
        return remark("warning", "sync", event.text);
      case "tool": {
        const tool = new ToolCall(event.name, event.summary);
        this.running.set(event.id, tool);
        return tool.element;
      }
      case "output":
        return this.running.get(event.id)?.print(event.text);
      case "input":
        return this.running.get(event.id)?.readInput();
      case "result":
        this.running.get(event.id)?.end(event.text, event.failed ? "failed" : "done");
        return void this.running.delete(event.id);
      case "preparing": {
        const bar = h("progress", "", event.fraction === null ? {} : { value: event.fraction });
        return (this.preparing = div("preparing", event.text, bar));
      }
      case "notice":
        return remark(event.level, event.level, event.text);
      case "offer":
        return remark(
          "offer",
          "lightbulb",
          event.text,
          button("secondary", () => call(event.command, event.arguments[0]), event.title),
        );
      case "ended":
        for (const tool of this.running.values()) tool.end("", "stopped");
        this.running.clear();
        if (event.outcome === "failed") return remark("error", "error", event.text);
        if (event.outcome === "stopped") return remark("info", "debug-stop", event.text || "Stopped.");
        if (event.text) return remark("info", "info", event.text);
    }
  }

  private prompt(turn: number, text: string) {
    this.lastPrompt = text;
    this.element.querySelector(".edit")?.remove();
    const edit = iconButton("edit", "Edit and resend", this.editLast);
    edit.classList.add("edit");
    const revert = iconButton("discard", "Propose reverting what was accepted of this turn", () =>
      call("draftline.revert", { turn }),
    );
    return div("prompt", span("text", text), div("actions", edit, revert));
  }

  private say(text: string) {
    if (this.answer) return this.answer.append(text);
    this.answer = new StreamedMarkdown();
    this.answer.append(text);
    this.attempt.push(this.answer.element);
    return this.answer.element;
  }

  private think(text: string) {
    if (this.reasoning) return this.reasoning.append(text);
    this.reasoning = div("thought", text);
    const line = h("summary", "", {}, icon("thinking"), span("name", "Reasoning"), icon("chevron-right"));
    const folded = h("details", "reasoning", {}, line, this.reasoning);
    this.attempt.push(folded);
    return folded;
  }
}
