import type { Question } from "../src/protocol";
import { button, div, h, icon, redraw, span } from "./dom";
import { host } from "./host";

export const questionsPanel = h("div", "questions", { ariaLive: "assertive" });

/** A question never takes the keyboard: a space typed for something else must not approve a command. */
function card({ id, kind, title, detail, choices }: Question) {
  const buttons = choices.map((choice, index) =>
    button(
      index ? "secondary" : "primary",
      () => host.postMessage({ type: "answer", question: id, choice }),
      choice,
    ),
  );
  return h(
    "section",
    "question",
    { ariaLabel: "Approval" },
    div("remark", icon(kind === "command" ? "terminal" : "shield"), span("text", title)),
    detail && h("pre", "", {}, detail),
    div("buttons", ...buttons),
  );
}

export const drawQuestions = (questions: Question[]) => redraw(questionsPanel, ...questions.map(card));
