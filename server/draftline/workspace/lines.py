"""Text as a list of lines that keep their endings, and the differences between two such lists."""

import io
import operator
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein, Postfix, Prefix

# Indel gives the tidier diff but needs a table of this many cells.
TABLE_LIMIT = 4_000_000


class Change(NamedTuple):
    """Old lines [start, end) became new lines [new_start, new_end)."""

    start: int
    end: int
    new_start: int
    new_end: int

    @property
    def size(self) -> int:
        return max(self.end - self.start, self.new_end - self.new_start)


def split(text: str) -> list[str]:
    """Lines end at LF only, as in editors; str.splitlines also breaks at form feed and U+2028."""
    return io.StringIO(text, newline="\n").readlines()


def bare(line: str) -> str:
    return line.rstrip("\r\n")


def ending(line: str) -> str:
    return line[len(bare(line)) :]


def alike(a: Sequence[str], b: Sequence[str]) -> bool:
    """Equal but for line endings, which editors normalise."""
    return len(a) == len(b) and (a == b or all(map(operator.eq, map(bare, a), map(bare, b))))


def changes(old: Sequence[str], new: Sequence[str]) -> list[Change]:
    head = Prefix.similarity(old, new)
    old, new = old[head:], new[head:]
    tail = Postfix.similarity(old, new)
    old, new = old[: len(old) - tail], new[: len(new) - tail]
    small = len(old) * len(new) <= TABLE_LIMIT
    opcodes = Indel.opcodes(old, new) if small else Levenshtein.opcodes(old, new, score_hint=64)
    joined: list[Change] = []
    for tag, *bounds in opcodes.as_list():
        if tag != "equal":
            _join(joined, Change(*(head + bound for bound in bounds)))
    return joined


def _join(joined: list[Change], change: Change) -> None:
    # A few equal lines between two larger changes are a coincidence, not the same place.
    while joined and change.start - joined[-1].end < min(change.size, joined[-1].size):
        last = joined.pop()
        change = Change(last.start, change.end, last.new_start, change.new_end)
    joined.append(change)
