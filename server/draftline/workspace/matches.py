"""Find quoted text by its normal form, and map a replacement back to the file's own form.

The normal form of a text is its non-blank lines, stripped, with look-alike characters made one.
It is compiled to a pattern, so the file is scanned once and never copied.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rapidfuzz.distance import Indel, Levenshtein, Prefix

from draftline.workspace.indents import ODD_SPACES, SPACE, Shift, indent_of, place_first_line, shift_between

ALIKE = {char: f"[{group}]" for group in ("'‘’‚‛", '"“”„‟', " " + ODD_SPACES) for char in group}
# Only scripts that put spaces between words have a middle of a word.
WORD = "[0-9A-Za-z_À-ÖØ-öø-˿Ͱ-ԯ]"
INSIDE_WORD = re.compile(f"(?<={WORD}){WORD}")
BREAK = f"[{SPACE}]*+\n[{SPACE}\n]*+"
SHORTEST_KEPT = 4


@dataclass(frozen=True)
class Match:
    """`text[start:end]` is what `old` quotes; `core` is the same without the white space round it."""

    text: str
    old: str
    start: int
    end: int
    core: tuple[int, int]
    starts_line: bool
    shift: Shift

    def replacement(self, new: str) -> str:
        """What `text[start:end]` becomes."""
        real = self.text[self.start : self.end]
        if real == self.old and "\n" not in real and "\n" not in new:
            return new
        ending = ending_at(self.text, self.start)
        lines = [line + "\n" for line in (real + ending).split("\n")[:-1]]
        before, after = self.old.split("\n"), new.split("\n")
        sources = _sources(before, lines)
        before, after = self._indented(before, after, lines)
        return "".join(keep_unchanged(sources, before, after, ending))[:-1].removesuffix("\r")

    def _indented(self, old: list[str], new: list[str], lines: list[str]) -> tuple[list[str], list[str]]:
        shift = self.shift.tuned(old + new)
        before, after = [shift.apply(line) for line in old], [shift.apply(line) for line in new]
        if not self.starts_line:
            return [old[0], *before[1:]], [new[0], *after[1:]]
        if old[0].strip(SPACE) and indent_of(before[0]) != indent_of(lines[0]):
            before[0] = indent_of(lines[0]) + old[0].lstrip(SPACE)
            after = place_first_line(indent_of(lines[0]), old, new, shift)
        return before, after


def find(text: str, old: str, exact: bool) -> Iterator[Match]:
    """Every place that `old` may mean, overlapping ones too. Exact still leaves line endings free."""
    core = old.strip(SPACE + "\n")
    lead, trail = old[: old.index(core)], old[old.index(core) + len(core) :]
    if exact:
        pattern = re.compile(r"\r?\n".join(map(re.escape, core.split("\n"))))
    else:
        lines = filter(None, (line.strip(SPACE) for line in core.split("\n")))
        pattern = re.compile(
            BREAK.join("".join(ALIKE.get(c) or re.escape(c) for c in line) for line in lines)
        )
    position = 0
    while found := pattern.search(text, position):
        position = found.start() + 1
        if INSIDE_WORD.match(text, found.start()) or INSIDE_WORD.match(text, found.end()):
            continue
        match = _fit(text, old, found.span(), lead, trail)
        if match and (not exact or old in text[match.start : match.end].replace("\r\n", "\n")):
            yield match


def _fit(text: str, old: str, core: tuple[int, int], lead: str, trail: str) -> Match | None:
    """Widen a match over the white space that `old` has round it, if its indentation agrees."""
    start, end = _skip_back(text, core[0]), _skip(text, core[1])
    starts_line = start == 0 or text[start - 1] == "\n"
    ends_line = end == len(text) or text[end] == "\n"
    if not starts_line and not text.endswith(lead, 0, core[0]):
        return None
    if not ends_line and not text.startswith(trail, core[1]):
        return None

    real, quoted = (
        [indent_of(line) for line in part.split("\n") if line.strip(SPACE)]
        for part in (text[start : core[1]], old)
    )
    pairs = list(zip(quoted, real, strict=True))
    shift = shift_between(pairs, text) if starts_line and (quoted[0] or len(pairs) > 1) else None
    if not shift:
        # The first line may lack its indent, or start in the middle of a line.
        shift = shift_between(pairs[1:], text)
        if not shift or (shift.columns and not starts_line):
            return None
        if starts_line and quoted[0] and (shift.columns or not real[0].endswith(quoted[0])):
            return None

    if not starts_line:
        start = core[0] - len(lead)
    for piece in reversed(lead.split("\n")[:-1]):
        if start and text[start - 1] == "\n":
            stop = start - 1 - text.endswith("\r", 0, start - 1)
            blank = _skip_back(text, stop)
            start = blank if text[blank - 1 : blank] == "\n" else max(blank, stop - len(piece))
    *whole, last = trail.split("\n")
    end = core[1]
    for _ in whole:
        if not text.startswith("\n", _skip(text, end)):
            last = ""
            break
        end = _skip(text, end) + 1
    end += Prefix.similarity(last, text[end : end + len(last)])
    return Match(text, old, start, end, core, starts_line, shift)


def _skip(text: str, offset: int) -> int:
    while offset < len(text) and text[offset] in SPACE:
        offset += 1
    return offset


def _skip_back(text: str, offset: int) -> int:
    while offset and text[offset - 1] in SPACE:
        offset -= 1
    return offset


def _sources(quoted: list[str], lines: list[str]) -> list[str]:
    """The file's text for each quoted line. An invented blank has none; dropped blanks go with the next."""
    sources = []
    at = 0
    for line in quoted:
        start = at
        if line.strip(SPACE):
            while not lines[at].strip(SPACE + "\n"):
                at += 1
            at += 1
        elif at < len(lines) and not lines[at].strip(SPACE + "\n"):
            at += 1
        sources.append("".join(lines[start:at]))
    return sources


def keep_unchanged(sources: list[str], before: list[str], after: list[str], ending: str) -> Iterator[str]:
    """The lines of `after`, with endings. One that is also in `before` comes from `sources`."""
    numbers: dict[str, int] = {}
    old, new = ([numbers.setdefault(line, len(numbers)) for line in side] for side in (before, after))
    for tag, i, i_end, j, j_end in Levenshtein.opcodes(old, new, score_hint=32).as_list():
        if tag == "equal":
            kept = sources[i:i_end]
            if j and not after[j - 1].strip(SPACE) and kept[0].count("\n") > 1:
                kept[0] = kept[0][kept[0].rindex("\n", 0, -1) + 1 :]  # the model put the blank back itself
            yield from kept
        elif tag == "replace":
            for source, quoted, line in zip(sources[i:i_end], before[i:i_end], after[j:j_end], strict=True):
                blanks, newline, real = source[:-1].rpartition("\n")
                own_ending = "\r\n" if real.endswith("\r") else "\n" if source else ending
                yield blanks + newline + _with_real_characters(real, quoted, line) + own_ending
        else:
            yield from (line + ending for line in after[j:j_end])


def _with_real_characters(real: str, quoted: str, line: str) -> str:
    """A changed line, with the file's own look-alikes and trailing space where those did not change."""
    real = real.removesuffix("\r")
    (real, real_space), (quoted, quoted_space), (line, space) = map(_split_trailing, (real, quoted, line))
    if real != quoted and len(real) == len(quoted):
        line = "".join(
            real[i:i_end] if tag == "equal" and i_end - i >= SHORTEST_KEPT else line[j:j_end]
            for tag, i, i_end, j, j_end in Indel.opcodes(quoted, line).as_list()
        )
    return line + (real_space if line and space == quoted_space else space)


def _split_trailing(line: str) -> tuple[str, str]:
    body = line.rstrip(SPACE)
    return body, line[len(body) :]


def ending_at(text: str, offset: int) -> str:
    """The ending of the line at `offset`, or of the one before if it has none."""
    newline = text.find("\n", offset)
    if newline < 0:
        newline = text.rfind("\n")
    return "\r\n" if newline > 0 and text[newline - 1] == "\r" else "\n"
