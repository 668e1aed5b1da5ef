// What a hunk's box says.
import { MarkdownString } from "vscode";
import { count, type Hunk } from "../protocol";

/** VS Code silently cuts Markdown at 100,000 characters. */
const MOST_HTML = 90_000;

export function describe(hunk: Hunk) {
  if (hunk.conflict) return "Conflict: you changed these lines";
  if (hunk.kind === "create") return "Create this file";
  if (hunk.kind === "delete") return hunk.confirm ? "A command deleted this file" : "Delete this file";
  if (hunk.kind === "move") return `Move to ${hunk.to?.name}`;
  if (!hunk.new.length) return `Remove ${count(hunk.old.length, "line")}`;
  if (!hunk.old.length) return `Insert ${count(hunk.new.length, "line")}${hunk.start ? "" : " at the top"}`;
  return `Replace ${count(hunk.old.length, "line")}${hunk.new.length === hunk.old.length ? "" : ` with ${hunk.new.length}`}`;
}

const escaped = (text: string) => text.replace(/[^\w ]/gu, (character) => `&#${character.codePointAt(0)};`);
const tinted = (colour: string, html: string) =>
  `<span style="background-color:var(--vscode-diffEditor-${colour});">${html}</span>`;

/** The new lines, with the changed words marked. Every character of the model's is escaped. */
export function newLines(hunk: Hunk, tabSize: number) {
  const spaced = (text: string) => text.replaceAll("\t", " ".repeat(tabSize));
  const width = hunk.new.reduce((most, line) => Math.max(most, Math.min(spaced(line).length, 100)), 1);
  const lines = hunk.new.map((line, index) => {
    const part = (from: number, to?: number) => escaped(spaced(line.slice(from, to)));
    let html = "";
    let column = 0;
    for (const [, from, to] of hunk.newWords.filter(([row]) => row === index)) {
      html += part(column, from) + tinted("insertedTextBackground", part(from, to));
      column = to;
    }
    // Padded, so that the tint is one block.
    return tinted(
      "insertedLineBackground",
      html + part(column) + " ".repeat(Math.max(0, width - spaced(line).length)),
    );
  });
  let size = 0;
  const shown = lines.filter((line) => (size += line.length + 1) <= MOST_HTML);
  const rest = lines.length - shown.length;
  const cut = rest ? `**${count(rest, "more line")} than fit here: use Show Changes in File.**\n\n` : "";
  return Object.assign(new MarkdownString(`${cut}<pre>${shown.join("\n")}</pre>`), { supportHtml: true });
}
