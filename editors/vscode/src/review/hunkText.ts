// What a hunk's box says.
import { MarkdownString } from "vscode";
import { count, type Hunk } from "../protocol";

export function describe(hunk: Hunk) {
  if (hunk.conflict) return "Conflict: you changed these lines";
  if (hunk.kind === "create") return "Create this file";
  if (hunk.kind === "delete") return hunk.confirm ? "A command deleted this file" : "Delete this file";
  if (hunk.kind === "move") return `Move to ${hunk.to?.name}`;
  if (!hunk.new.length) return `Remove ${count(hunk.old.length, "line")}`;
  if (!hunk.old.length) return `Insert ${count(hunk.new.length, "line")}${hunk.start ? "" : " at the top"}`;
  return `Replace ${count(hunk.old.length, "line")}`;
}

const escaped = (text: string) => text.replace(/[^\w ]/gu, (character) => `&#${character.codePointAt(0)};`);
const tinted = (colour: string, html: string) =>
  `<span style="background-color:var(--vscode-diffEditor-${colour});">${html}</span>`;

/** The new lines, with the changed words marked. Every character of the model's is escaped. */
export function newLines(hunk: Hunk) {
  const lines = hunk.new.map((line, index) => {
    let html = "";
    let column = 0;
    for (const [, from, to] of hunk.newWords.filter(([row]) => row === index)) {
      html +=
        escaped(line.slice(column, from)) + tinted("insertedTextBackground", escaped(line.slice(from, to)));
      column = to;
    }
    return tinted("insertedLineBackground", html + escaped(line.slice(column)) || " ");
  });
  return Object.assign(new MarkdownString(`<pre>${lines.join("\n")}</pre>`), { supportHtml: true });
}
