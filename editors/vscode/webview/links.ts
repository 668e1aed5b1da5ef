// Which parts of an answer lead somewhere: files of the workspace and web pages, nothing else.
import { h } from "./dom";
import { host } from "./host";

const PATH = String.raw`[\p{L}\p{N}_@./\\-]*[\p{L}\p{N}_]\.[a-zA-Z]\w{0,9}`;
const LINE = String.raw`(?::|#L)(\d+)(?:[-:]L?\d+)?`;
const IN_PROSE = new RegExp(String.raw`(?<![\p{L}\p{N}_@./\\:-])(${PATH})${LINE}`, "gu");
const WHOLE = new RegExp(`^(${PATH})(?:${LINE})?$`, "u");
/** With no line, `a.b` in backticks is more often an attribute than a file. */
const SURELY_A_FILE = /\/|\.(py|[jt]sx?|rs|go|java|rb|cpp|md|toml|ya?ml|html|css|lua|sh|txt)$/;

function fileLink(path: string, line: string | undefined, ...label: (Node | string)[]) {
  const open = (event: Event) => {
    event.preventDefault();
    event.stopPropagation();
    host.postMessage({ type: "open", path, line: Number(line ?? 1) });
  };
  return h("a", "file", { href: "#", title: `Open ${path}`, onclick: open }, ...label);
}

function linkProse(node: Text) {
  for (const found of [...node.data.matchAll(IN_PROSE)].reverse()) {
    const mention = node.splitText(found.index);
    mention.splitText(found[0].length);
    mention.replaceWith(fileLink(found[1]!, found[2], found[0]));
  }
}

export function link(root: Element) {
  for (const anchor of root.querySelectorAll("a")) {
    const target = anchor.getAttribute("href") ?? "";
    const [, path, line] = WHOLE.exec(target) ?? [];
    // The tooltip is the real address, whatever the label says.
    if (/^https?:\/\//i.test(target)) anchor.title = target;
    else if (path) anchor.replaceWith(fileLink(path, line, ...anchor.childNodes));
    else anchor.replaceWith(...anchor.childNodes);
  }
  for (const code of root.querySelectorAll("code:not(pre *, a *)")) {
    const [, path, line] = WHOLE.exec(code.textContent) ?? [];
    if (path && (line || SURELY_A_FILE.test(path)))
      code.replaceWith(fileLink(path, line, code.cloneNode(true)));
  }
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const prose: Text[] = [];
  while (walker.nextNode())
    if (!walker.currentNode.parentElement?.closest("a, pre")) prose.push(walker.currentNode as Text);
  prose.forEach(linkProse);
}
