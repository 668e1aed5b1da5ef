"""How the model's indentation maps to the file's: one uniform shift, and tabs against spaces."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from draftline.errors import DraftlineError

ODD_SPACES = "\u00a0\u2002\u2003\u2007\u2009\u200a\u202f\u3000"
SPACE = " \t\r\f" + ODD_SPACES
TAB_WIDTHS = (4, 2, 8, 3)
# Where both sides indent with tabs, a tab is wider than any run of aligning spaces.
WIDE_TAB = 1000

OPENS = re.compile(r"(?:[:{(\[]|\b(?:then|do))\s*$")
CLOSES = re.compile(r"\s*(?:[})\]]|</|(?:else|elif|elseif|except|finally|end|case)\b)")


@dataclass(frozen=True)
class Shift:
    """`pairs` are the indents seen, as (the model's, the file's)."""

    pairs: list[tuple[str, str]] = field(default_factory=list)
    columns: int = 0
    tab_width: int = TAB_WIDTHS[0]
    tabs: bool = False

    def tuned(self, lines: list[str]) -> "Shift":
        """The same, with the tab width that the model's own lines suggest, where the pairs allow it."""
        indents = {indent_of(line) for line in lines if line.strip(SPACE)}
        if self.tabs and any("\t" in indent for indent in indents):
            width = WIDE_TAB
        else:
            steps = [b - a for a, b in pairwise(sorted({len(indent) for indent in indents}))]
            width = min((step for step in steps if step in TAB_WIDTHS), default=self.tab_width)
        columns = _columns(self.pairs, width)
        if columns is None or (width == WIDE_TAB and columns % width):
            return self
        return Shift(self.pairs, columns, width, self.tabs)

    def apply(self, line: str) -> str:
        if not line.strip(SPACE) or all(quoted == real for quoted, real in self.pairs):
            return line
        indent = indent_of(line)
        seen = next((real for quoted, real in self.pairs if quoted == indent), None)
        if seen is not None:
            return seen + line[len(indent) :]
        width = len(indent.expandtabs(self.tab_width)) + self.columns
        if width < 0:
            raise DraftlineError(
                "old_str is indented more than the file, and new_str does not fit when moved to match. "
                "Give both the file's own indentation."
            )
        tabs, spaces = divmod(width, self.tab_width) if self.tabs else (0, width)
        return "\t" * tabs + " " * spaces + line[len(indent) :]


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(SPACE))]


def shift_between(pairs: list[tuple[str, str]], text: str) -> Shift | None:
    """The one shift that takes each quoted indent to the real one, if there is one."""
    pairs = list(dict.fromkeys(pairs))
    fits = [(columns, width) for width in TAB_WIDTHS if (columns := _columns(pairs, width)) is not None]
    if not fits:
        return None
    columns, width = min(fits, key=lambda fit: fit[0] != 0)
    real = "".join(real for _, real in pairs)
    return Shift(pairs, columns, width, "\t" in real if real or not columns else "\n\t" in text)


def _columns(pairs: list[tuple[str, str]], width: int) -> int | None:
    shifts = {len(real.expandtabs(width)) - len(quoted.expandtabs(width)) for quoted, real in pairs}
    return None if len(shifts) > 1 else max(shifts, default=0)


def place_first_line(indent: str, old: list[str], new: list[str], shift: Shift) -> list[str]:
    """`new` in the file's indentation, when the first line of `old` came without its `indent`."""
    first, *rest = new
    if not shift.pairs and _written_from_margin(indent, new):
        return list(
            map(Shift([("", indent)], len(indent.expandtabs(4)), 4, "\t" in indent).tuned(new).apply, new)
        )
    rest = [shift.apply(line) for line in rest]
    if not first.strip(SPACE):
        return [first, *rest]
    repeats_line = first.strip(SPACE) == old[0].strip(SPACE) and first != old[0]
    if indent_of(first) and indent_of(shift.apply(first)) == indent and not repeats_line:
        return [shift.apply(first), *rest]
    return [indent.removesuffix(indent_of(old[0])) + first, *rest]


def _written_from_margin(indent: str, new: list[str]) -> bool:
    """One quoted line shows no shift, so the second new line tells: could it follow the first as it is?"""
    if len(new) < 2 or indent_of(new[0]) or not new[0] or not new[1].strip(SPACE):
        return False
    first, second = len(indent.expandtabs(4)), len(indent_of(new[1]).expandtabs(4))
    if OPENS.search(new[0][-80:]):
        return second <= first and not (second == first and CLOSES.match(new[1]))
    return second < first and not CLOSES.match(new[1])
