import type { FileSummary, Panels } from "../src/chat/messages";
import { type Check, count } from "../src/protocol";
import { button, div, h, icon, iconButton, redraw, span, spinner } from "./dom";
import { call } from "./host";

export const proposalPanel = h("section", "proposal", { ariaLabel: "Proposal", hidden: true });

const SYMBOLS = {
  passed: "pass-filled",
  failed: "error",
  already_failing: "warning",
  untrusted: "question",
  not_run: "circle-large-outline",
};

const lineCounts = (added: number, removed: number) =>
  span("counts", added > 0 && span("added", `+${added}`), removed > 0 && span("removed", `−${removed}`));

function badge({ state, stale, command, label }: Check) {
  return div(
    `check ${stale ? "stale" : state}`,
    state === "running" ? spinner() : icon(stale ? "history" : SYMBOLS[state]),
    span("label", label),
    h("code", "command", { title: command }, command),
    state !== "running" && iconButton("refresh", "Rerun check", () => call("draftline.ui.check")),
  );
}

function row({ uri, name, note, warning, conflicts, added, removed, shown }: FileSummary) {
  const slash = name.lastIndexOf("/");
  const open = button(
    "open",
    () => call("draftline.ui.revealFile", uri),
    span("name", name.slice(slash + 1)),
    span("folder", name.slice(0, Math.max(0, slash))),
    note && span("tag", note),
    conflicts > 0 && span("tag conflict", count(conflicts, "conflict")),
    lineCounts(added, removed),
  );
  open.title = name;
  return h(
    "li",
    "",
    {},
    div(
      "row",
      open,
      iconButton("diff-single", `Show changes in ${name}`, () => call("draftline.ui.diffFile", uri)),
      iconButton("check", `Accept ${name}`, () => call("draftline.accept", { uri, shown })),
      iconButton("close", `Reject ${name}`, () => call("draftline.reject", { uri, shown })),
    ),
    warning && div("remark warning", icon("warning"), span("text", warning)),
  );
}

const list = h("ul", "files");

export function drawProposal({ check, files }: Panels["proposal"]) {
  const shown = files.flatMap((file) => file.shown);
  const scrolled = list.scrollTop;
  redraw(list, ...files.map(row));
  proposalPanel.hidden = !files.length;
  redraw(
    proposalPanel,
    div(
      "heading",
      span("title", `${count(shown.length, "change")} in ${count(files.length, "file")}`),
      button("link", () => call("draftline.ui.review"), "Review all"),
    ),
    list,
    check && badge(check),
    div(
      "buttons",
      button("primary", () => call("draftline.accept", { shown }), "Accept all"),
      button("secondary", () => call("draftline.accept", { shown, save: true }), "Accept and save"),
      button("secondary", () => call("draftline.reject", { shown }), "Reject all"),
    ),
  );
  list.scrollTop = scrolled;
}
