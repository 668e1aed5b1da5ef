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
from draftline.workspace.lines import split
from draftline.workspace.matching import rewrite
from draftline.workspace.syntax import enclosing, new_errors, outline

SMALL_FILE = 3_000
REMOVING = re.compile(r"\b(?:remove|delete|drop|simplif|shorte|inline|one.line|condense|strip|move)", re.I)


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

    def replaced(self, block: str) -> str:
        """The file with `block` in the region's place, at the region's indentation."""
        lines = split(self.before or "")
        if not self.whole:
            block = textwrap.indent(textwrap.dedent(block), _margin(self.code))
        body = self.code.strip("\r\n")
        above, _, below = self.code.partition(body) if body else ("", "", "")
        text = rewrite(body + below[: below.find("\n") + 1], block.strip("\n") + "\n") if body else block
        return "".join([*lines[: self.start], above, text, below.partition("\n")[2], *lines[self.end :]])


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


def fault_in(region: Region, after: str, request: str) -> str:
    """Why a rewrite is a fragment, or broken; empty if it is neither."""
    before = region.before or ""
    if errors := new_errors(region.path, before, after):
        return f"It must have no syntax error ({errors[0]})."
    floor = 0.0 if REMOVING.search(request) and after.strip() else 0.5
    old, new = ({symbol.name for symbol in outline(region.path, text)} for text in (before, after))
    lost = sorted(name for name in old - new if not re.search(rf"\b{re.escape(name)}\b", request))
    if len(lost) > len(new - old) and (floor or len(lost) > 1):
        return f"It must keep {', '.join(lost[:5])}."
    size = _lines(region.code)
    if size > 2 and size + _lines(after) - _lines(before) < floor * size:
        return "It must be the whole code, not a part."
    return ""


def _lines(text: str) -> int:
    return sum(not line.isspace() for line in split(text))


def _margin(code: str) -> str:
    margins = [line[: len(line) - len(line.lstrip(" \t"))] for line in split(code) if line.strip()]
    return min(margins, key=len, default="")
