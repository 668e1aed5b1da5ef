"""An open file's text as the editor holds it, unsaved changes included."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from draftline.workspace.lines import split


class Point(NamedTuple):
    """A line, and a string index into it."""

    line: int
    at: int


class Splice(NamedTuple):
    """At line `start`, `old` became `new`."""

    start: int
    old: list[str]
    new: list[str]


@dataclass(eq=False)
class Buffer:
    path: Path
    lines: list[str]
    version: int = 0

    def line(self, number: int) -> str:
        return self.lines[number] if 0 <= number < len(self.lines) else ""

    def replace(self, start: Point, end: Point, text: str) -> Splice:
        start, end = self._clamp(start), self._clamp(end)
        text = self.line(start.line)[: start.at] + text
        stop = end.line
        # An edit of whole lines leaves the next line alone, and so any hunk on it.
        if end.at or (text and not text.endswith("\n")):
            text, stop = text + self.line(end.line)[end.at :], stop + 1
        splice = Splice(start.line, self.lines[start.line : stop], split(text))
        self.lines[start.line : stop] = splice.new
        return splice

    def _clamp(self, point: Point) -> Point:
        if point.line < len(self.lines):
            return point
        if self.lines and not self.lines[-1].endswith("\n"):
            return Point(len(self.lines) - 1, len(self.lines[-1]))
        return Point(len(self.lines), 0)
