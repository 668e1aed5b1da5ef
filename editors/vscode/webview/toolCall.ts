import { OUTPUT_TAIL } from "../src/chat/messages";
import { button, div, fill, h, icon, span, spinner } from "./dom";
import { call } from "./host";

/** One tool call: a line that unfolds to its live output, and then to its result. */
export class ToolCall {
  private readonly state = span("state", spinner());
  private readonly output = h("pre", "output", { tabIndex: 0 });
  readonly element: HTMLDetailsElement;
  private input?: HTMLElement;

  constructor(name: string, summary: string) {
    const line = h(
      "summary",
      "",
      { title: summary },
      this.state,
      span("name", name.replaceAll("_", " ")),
      span("subject", summary),
      icon("chevron-right"),
    );
    this.element = h("details", "tool running", {}, line, this.output);
  }

  print(text: string) {
    const { output } = this;
    const following = output.scrollHeight - output.scrollTop - output.clientHeight < 20;
    if (!output.textContent) this.element.open = true;
    output.textContent = (output.textContent + text).slice(-OUTPUT_TAIL);
    if (following) output.scrollTop = output.scrollHeight;
  }

  readInput() {
    const box = h("input", "", { placeholder: "Type input, then Enter", ariaLabel: "Input for the command" });
    const end = async () => (await call("draftline.input")) && this.input?.remove();
    box.onkeydown = (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      void call("draftline.input", { text: `${box.value}\n` });
      box.value = "";
    };
    this.input = div("typed", box, button("secondary", end, "End input"));
    this.element.append(this.input);
    this.element.open = true;
    if (document.hasFocus()) box.focus();
  }

  end(text: string, outcome: "done" | "failed" | "stopped") {
    this.input?.remove();
    this.element.className = `tool ${outcome}`;
    this.element.open &&= outcome !== "done";
    fill(this.state, icon({ done: "check", failed: "error", stopped: "circle-slash" }[outcome]));
    if (text) this.output.textContent = text;
    if (this.element.open) this.output.scrollTop = this.output.scrollHeight;
  }
}
