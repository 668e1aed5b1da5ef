"""HTML as text that a model can read: headings, lists, code and links stay; scripts and menus go."""

import re
from contextlib import suppress
from html.parser import HTMLParser
from urllib.parse import urljoin

HIDDEN = {"script", "style", "noscript", "template", "svg", "nav", "footer"}
BLOCKS = {"p", "div", "section", "article", "main", "title", "table", "ul", "ol", "dl", "blockquote"}
MARKS = {"br": "\n", "li": "\n- ", "tr": "\n", "td": " | ", "th": " | ", "dt": "\n", "dd": "\n"}
MARKS |= {f"h{level}": f"\n\n{'#' * level} " for level in range(1, 7)}


class _Reader(HTMLParser):
    def __init__(self, url: str) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._url, self._link = url, ""
        self._hidden = self._code = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._hidden += tag in HIDDEN
        self._code += tag == "pre"
        if tag == "a":
            self._link = dict(attrs).get("href") or ""
        self._add("\n\n```\n" if tag == "pre" else "\n\n" if tag in BLOCKS else MARKS.get(tag, ""))

    def handle_endtag(self, tag: str) -> None:
        if tag == "pre" and self._code:
            self._code -= 1
            self._add("\n```\n\n")
        elif tag == "a" and self._link and not self._link.startswith("#") and not self._code:
            with suppress(ValueError):
                if (link := urljoin(self._url, self._link)).startswith("http"):
                    self._add(f" <{link}>")
        elif tag in BLOCKS or MARKS.get(tag, "").endswith("# "):
            self._add("\n\n")
        self._hidden = max(self._hidden - (tag in HIDDEN), 0)

    def handle_data(self, data: str) -> None:
        if not self._code:
            data = re.sub(r"\s+", " ", data)
            if not self.parts or self.parts[-1][-1].isspace():
                data = data.lstrip()
        self._add(data)

    def _add(self, text: str) -> None:
        if text and not self._hidden:
            self.parts.append(text)


def page_text(html: str, url: str) -> str:
    reader = _Reader(url)
    with suppress(AssertionError):  # how html.parser gives up on a broken declaration
        reader.feed(html)
        reader.close()
    lines = (line.rstrip() for line in "".join(reader.parts).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
