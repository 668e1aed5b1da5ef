import hljs from "highlight.js/lib/common";
import MarkdownIt, { type Token } from "markdown-it";
import { div, iconButton } from "./dom";
import { link } from "./links";

/** A code block that is still growing is highlighted on every draw, so only up to this many characters. */
const GROWING_LIMIT = 4_000;
const HIGHLIGHT_LIMIT = 200_000;
/** Every draw scrolls and repaints the chat, and in a browser the editor shares that thread. */
const PAUSE_MS = 100;

const markdown = new MarkdownIt({ html: false, linkify: true }).disable("reference");
// Otherwise main.py and README.md would pass for web sites.
markdown.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
markdown.renderer.rules.image = (tokens, index) =>
  markdown.utils.escapeHtml(`![${tokens[index]!.content}](${tokens[index]!.attrGet("src")})`);

function render(tokens: Token[], highlightLimit: number) {
  const highlight = (code: string, language: string) =>
    code.length <= highlightLimit && hljs.getLanguage(language)
      ? hljs.highlight(code, { language }).value
      : "";
  const blocks = div("blocks");
  // The one place where a string becomes markup. With `html: false`, markdown-it escapes all of the model's.
  blocks.innerHTML = markdown.renderer.render(tokens, { ...markdown.options, highlight }, {});
  link(blocks);
  for (const pre of blocks.querySelectorAll("pre")) {
    const frame = div(
      "code",
      iconButton("copy", "Copy code", () => navigator.clipboard.writeText(pre.textContent)),
    );
    pre.replaceWith(frame);
    frame.prepend(pre);
  }
  return blocks;
}

/** Markdown that arrives in pieces. Finished blocks are drawn once, so a long answer costs no more per piece. */
export class StreamedMarkdown {
  private open = div("blocks");
  readonly element = div("markdown", this.open);
  private source = "";
  private nextDraw = 0;
  private timer?: number;

  append(text: string) {
    this.source = (this.source + text).replaceAll("\r\n", "\n");
    this.timer ??= setTimeout(() => this.draw(), this.nextDraw - performance.now());
  }

  finish() {
    clearTimeout(this.timer);
    this.open.replaceWith(render(markdown.parse(this.source, {}), HIGHLIGHT_LIMIT));
  }

  private draw() {
    const began = performance.now();
    const tokens = markdown.parse(this.source, {});
    // What follows can still change the last two blocks: "2" becomes "2." and joins the list above.
    const unfinished = tokens.filter((token) => token.level === 0 && token.map).at(-2);
    const finished = unfinished ? tokens.splice(0, tokens.indexOf(unfinished)) : [];
    if (finished.length) {
      this.open.before(render(finished, HIGHLIGHT_LIMIT));
      this.source = this.source.split(/\r|\n/).slice(unfinished!.map![0]).join("\n");
    }
    const open = render(tokens, GROWING_LIMIT);
    this.open.replaceWith(open);
    this.open = open;
    // One huge block cannot be drawn in part, so it is drawn less often. Reading the height counts its layout in.
    void open.offsetHeight;
    this.nextDraw = performance.now() + Math.max(PAUSE_MS, 10 * (performance.now() - began));
    this.timer = undefined;
  }
}
