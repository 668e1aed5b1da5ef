import "@vscode/codicons/dist/codicon.css";
import "./chat.css";
import "./markdown.css";
import type { Panels, ToChat } from "../src/chat/messages";
import { Composer } from "./composer";
import { contextBar, drawContext } from "./contextBar";
import { button, div, fill, h, icon, redraw, span, spinner } from "./dom";
import { host, settle } from "./host";
import { drawProposal, proposalPanel } from "./proposal";
import { drawQuestions, questionsPanel } from "./questions";
import { Transcript } from "./transcript";

const transcript: Transcript = new Transcript(() => composer.editLast());
const composer = new Composer(() => transcript.lastPrompt, toBottom);
const obstaclePanel = h("div", "obstacle", { role: "alert" });
const activity = h("div", "activity remark", { role: "status" });
const key = (keys: string, does: string) => [h("dt", "", {}, h("kbd", "", {}, keys)), h("dd", "", {}, does)];
const welcome = div(
  "welcome",
  icon("git-pull-request-draft"),
  h("h2", "", {}, "What shall we change?"),
  h("p", "", {}, "The agent edits and tests a private draft. Your files change only when you accept."),
  h(
    "dl",
    "",
    {},
    ...key("@", "mention a file or symbol"),
    ...key("Shift+Enter", "new line"),
    ...key("↑", "edit the last prompt"),
  ),
);
const content = div("content", transcript.element, welcome, questionsPanel, activity);
const scroller = h("main", "", {}, content);
document.body.append(
  obstaclePanel,
  scroller,
  h("footer", "", {}, proposalPanel, composer.element, contextBar),
);

// The chat follows its end until the user scrolls up to read.
let following = true;
let lastTop = 0;
scroller.onscroll = () => {
  const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 8;
  if (atEnd || scroller.scrollTop < lastTop) following = atEnd;
  lastTop = scroller.scrollTop;
};
// What the user unfolds should stay where they clicked it.
content.addEventListener(
  "click",
  ({ target }) => void ((target as Element).closest("summary") && (following = false)),
);
const resized = new ResizeObserver(() => following && toBottom());
resized.observe(content);
resized.observe(scroller);

function toBottom() {
  following = true;
  scroller.scrollTop = scroller.scrollHeight;
}

function drawStatus({ status, obstacle }: Panels["status"]) {
  const remedies = obstacle?.actions.map(({ title }, index) =>
    button(index ? "secondary" : "primary", () => host.postMessage({ type: "remedy", index }), title),
  );
  redraw(
    obstaclePanel,
    obstacle && div("remark warning", icon("warning"), span("text", obstacle.text)),
    remedies && div("buttons", ...remedies),
  );
  const doing = status
    ? status.busy && `Working${status.queued ? ` · ${status.queued} queued` : ""}`
    : !obstacle && "Starting";
  if (activity.textContent !== (doing || "")) fill(activity, doing && spinner(), doing);
  // A screen reader gets the answer whole, not word by word.
  transcript.element.ariaBusy = String(!!status?.busy);
  composer.setStatus(status);
  drawContext(status?.context);
}

function receive(message: ToChat) {
  switch (message.type) {
    case "events":
      for (const event of message.events) transcript.add(event);
      if (message.events.some(({ type }) => type === "reset")) composer.reset();
      if (message.events.some(({ type }) => type === "asked")) toBottom();
      return;
    case "status":
      return drawStatus(message.value);
    case "proposal":
      return drawProposal(message.value);
    case "questions":
      drawQuestions(message.value);
      return message.value.length && toBottom();
    case "subject":
      return composer.follow(message.value);
    case "compose":
      return composer.focus(message.subject);
    case "editLast":
      return composer.editLast();
    case "reply":
      return settle(message);
  }
}

window.addEventListener("message", ({ data }) => void receive(data as ToChat));
host.postMessage({ type: "ready" });
