"""The part of a file that a small model rewrites, and whether its rewrite can stand in for it."""

import asyncio
import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

from draftline.agent.context import drafted_line
from draftline.agent.turn import Turn
from draftline.errors import DraftlineError
from draftline.workspace.grammars import language_of
from draftline.workspace.lines import changes, split
from draftline.workspace.matching import rewrite
from draftline.workspace.syntax import enclosing, new_errors, outline

SMALL_FILE = 3_000
REMOVING = re.compile(r"\b(?:remove|delete|drop|simplif|shorte|inline|one.line|condense|strip|move)", re.I)
LAYOUT = re.compile(r"\b(?:blank|format|spac|pep.?8|style|tidy)", re.I)
IMPORT = re.compile(r"\b(?:import|require|use|include)\b")


@dataclass(frozen=True)
class Region:
    """Lines [start, end) of `before`, which is None for a new file."""

    path: Path
    name: str
    before: str | None
    start: int
    end: int

    @property
    def code(self) -> str:
        return "".join(split(self.before or "")[self.start : self.end])

    @property
    def whole(self) -> bool:
        return self.code == (self.before or "")

    @property
    def language(self) -> str:
        return language_of(self.path) or ""

    def replaced(self, block: str, request: str) -> str:
        """The file with `block` in the region's place, at the region's indentation."""
        lines = split(self.before or "")
        if not self.whole:
            block = textwrap.indent(textwrap.dedent(block), _margin(self.code))
        old = lines[self.start : self.end]
        new = split(rewrite(self.code, block.strip("\n") + "\n"))
        if not LAYOUT.search(request):
            # Small models drop and add blank lines as they copy.
            for change in reversed(changes(old, new)):
                was, now = old[change.start : change.end], new[change.new_start : change.new_end]
                new[change.new_start : change.new_end] = _with_blanks_of(was, now)
        return "".join([*lines[: self.start], *new, *lines[self.end :]])


async def region_of(turn: Turn, path: Path, must_fit: bool = True) -> Region:
    """The selection, else a small file whole, else the function at the cursor or named in the prompt."""
    ask, workspace, room = turn.ask, turn.context.workspace, turn.context.room
    name, text = workspace.gate.name(path), workspace.draft.text(path)
    lines = split(text or "")
    spans = []
    line = drafted_line(workspace, path, ask.line) if path == ask.path and ask.line is not None else None
    if line is not None and ask.lines:
        spans.append((line, max(drafted_line(workspace, path, ask.lines.stop), line + 1)))
    elif text and len(text) > SMALL_FILE:
        symbols = await asyncio.to_thread(outline, path, text)
        words = set(re.findall(r"\w+", ask.prompt))
        named = [symbol for symbol in symbols if symbol.name in words]
        at_cursor = enclosing(symbols, line) if line is not None else None
        chosen = named[0] if len(named) == 1 else at_cursor
        spans += [(chosen.start, chosen.end)] if chosen else []
    for start, end in (*spans, (0, len(lines))):
        if sum(map(len, lines[start:end])) <= room:
            return Region(path, name, text, start, end)
    if must_fit:
        raise DraftlineError(
            f"That part of {name} is too large for this small model (over {room:,} characters). "
            "Select the lines to change, or use a larger model."
        )
    start = end = line or 0
    while end < len(lines) and (room := room - len(lines[end])) > 0:
        end += 1
    return Region(path, name, text, start, end)


def refuse_faulty(region: Region, after: str, request: str) -> None:
    """Raise if a rewrite is a fragment, or broken."""
    before = region.before or ""
    if errors := new_errors(region.path, before, after):
        raise DraftlineError(f"It has a syntax error ({errors[0]}).")
    may_shrink = bool(REMOVING.search(request) and after.strip())
    old, new = ({symbol.name for symbol in outline(region.path, text)} for text in (before, after))
    lost = sorted(name for name in old - new if not re.search(rf"\b{re.escape(name)}\b", request))
    if len(lost) > len(new - old) + may_shrink or (len(new) < len(old) and lost and not may_shrink):
        raise DraftlineError(f"It drops {', '.join(lost[:5])}.")
    for name in sorted(old - new):
        uses = re.findall(rf"^.*\b{re.escape(name)}\b.*$", after, re.MULTILINE)
        if any(f"{name}(" in line for line in uses) and not any(map(IMPORT.search, uses)):
            raise DraftlineError(f"It still calls {name}, which it no longer defines.")
    size = _lines(region.code)
    if not may_shrink and size + _lines(after) - _lines(before) < (size / 2 if size > 2 else min(size, 1)):
        raise DraftlineError("It is only a part of the code.")


def _with_blanks_of(was: list[str], now: list[str]) -> list[str]:
    if all(map(str.isspace, was + now)):
        return was
    if all(map(str.isspace, was)) or all(map(str.isspace, now)):
        return now
    above, below = (_blanks(was[::step]) - _blanks(now[::step]) for step in (1, -1))
    return [*was[: max(above, 0)], *now, *was[len(was) - max(below, 0) :]]


def _blanks(lines: list[str]) -> int:
    return next(n for n, line in enumerate(lines) if not line.isspace())


def _lines(text: str) -> int:
    return sum(not line.isspace() for line in split(text))


def _margin(code: str) -> str:
    margins = [line[: len(line) - len(line.lstrip(" \t"))] for line in split(code) if line.strip()]
    return min(margins, key=len, default="")
