"""One reviewable change, and how it holds its place while the text around it changes."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from draftline.workspace.lines import alike, bare, ending

Kind = Literal["edit", "create", "delete", "move"]
Lines = tuple[str, ...]

CONTEXT = 2
_ids = itertools.count(1)


@dataclass(slots=True, eq=False)
class Hunk:
    """`new` is to replace base lines [start, end). Unless in conflict, those lines are `old`."""

    start: int
    end: int
    old: Lines
    new: Lines
    turn: int
    kind: Kind = "edit"
    above: Lines = ()
    below: Lines = ()
    conflict: bool = False
    confirm: bool = False
    to: Path | None = None
    id: int = field(default_factory=_ids.__next__)

    @property
    def growth(self) -> int:
        return len(self.new) - len(self.old)


def anchored(base: Sequence[str], start: int, end: int, new: Sequence[str], turn: int) -> Hunk:
    above, below = _around(base, start, end)
    return Hunk(start, end, tuple(base[start:end]), tuple(new), turn, above=above, below=below)


def applied(base: Sequence[str], hunks: Iterable[Hunk]) -> list[str]:
    """`base` with these hunks, which are in order and free of conflict."""
    lines: list[str] = []
    at = 0
    for hunk in hunks:
        lines += base[at : hunk.start]
        lines += hunk.new
        at = hunk.end
    lines += base[at:]
    return lines


def find_again(base: Sequence[str], hunk: Hunk) -> int | None:
    """Where the hunk's old lines stand after the user has changed its span, as after an undo."""
    if hunk.old and alike(base[hunk.start : hunk.end], hunk.old):
        return hunk.start
    places = places_of(base, hunk, hunk.old, range(hunk.start, hunk.end - len(hunk.old) + 1))
    return places[0] if len(places) == 1 else None


def places_of(base: Sequence[str], hunk: Hunk, lines: Lines, among: range) -> list[int]:
    """Where `lines` stand between the hunk's own neighbours."""
    first = next(map(bare, lines + hunk.below), "")
    return [
        at
        for at in among
        if at >= 0
        and (at >= len(base) or base[at].startswith(first))
        and alike(base[at : at + len(lines)], lines)
        and all(map(alike, _around(base, at, at + len(lines)), (hunk.above, hunk.below)))
    ]


def refit(base: Sequence[str], hunk: Hunk) -> None:
    """Take over the line endings that the editor has given the hunk's lines."""
    now = tuple(base[hunk.start : hunk.end])
    near = [eol for eol in map(ending, now or base[max(hunk.start - 1, 0) : hunk.start + 1]) if eol]
    if now == hunk.old and (now or not near or not hunk.new or ending(hunk.new[0]) in near):
        return
    new = [bare(line) + near[0] if near and ending(line) else line for line in hunk.new]
    if now and new and bool(ending(now[-1])) != bool(ending(hunk.old[-1])):
        new[-1] = bare(new[-1]) + ending(now[-1])
    hunk.old, hunk.new = now, tuple(filter(None, new))


def joins_lines(base: Sequence[str], hunk: Hunk) -> bool:
    """Whether applying the hunk would run two lines together for want of a final newline."""
    if not hunk.new:
        return False
    after_open_line = hunk.start > 0 and not base[hunk.start - 1].endswith("\n")
    return after_open_line or (hunk.end < len(base) and not hunk.new[-1].endswith("\n"))


def _around(base: Sequence[str], start: int, end: int) -> tuple[Lines, Lines]:
    return tuple(base[max(start - CONTEXT, 0) : start]), tuple(base[end : end + CONTEXT])
