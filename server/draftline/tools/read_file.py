"""The read_file tool, and the excerpts that the first message shares with it."""

import asyncio
from pathlib import Path

from draftline.errors import DraftlineError
from draftline.tools.tool import Context, tool
from draftline.workspace.lines import bare, split
from draftline.workspace.matching import TRUNCATED
from draftline.workspace.syntax import outline

LONGEST_LINE = 2_000
UNCHANGED = "(unchanged since you last saw it)"


@tool()
async def read_file(context: Context, path: str, offset: int | None = None, limit: int | None = None) -> str:
    """Read a file, or `limit` lines from line `offset`."""
    file, text = context.workspace.read(path)
    if offset is None and limit is None:
        return await overview(context, file, text, 0, context.room)
    lines = split(text)
    start = max(offset or 1, 1) - 1
    if start >= max(len(lines), 1):
        raise DraftlineError(f"{path} has only {len(lines)} lines.")
    return excerpt(context, file, lines, start, start + limit if limit and limit > 0 else len(lines))


async def overview(context: Context, path: Path, text: str, around: int, room: int) -> str:
    """A small file whole; a large one as its outline and the part round a line."""
    lines = split(text)
    if len(text) <= room:
        return excerpt(context, path, lines, 0, len(lines))
    symbols = await asyncio.to_thread(outline, path, text)
    rows, used = [], 0
    for symbol in sorted(symbols, key=lambda symbol: (symbol.depth, abs(symbol.start - around))):
        if (used := used + len(symbol.header) + 10) > room // 3:
            break
        rows.append(symbol)
    listing = "".join(
        f"{s.start + 1}: {' ' * s.depth}{s.header}\n" for s in sorted(rows, key=lambda s: s.start)
    )
    more = f", {len(rows)} of {len(symbols)} definitions" if len(rows) < len(symbols) else ""
    top = f"[outline{more}]\n{_once(context, path, listing)}\n" if rows else ""
    start = min(around, len(lines) - 1)
    above = _size(lines, start, around)
    while start and (above := above + len(lines[start - 1])) < room // 8:
        start -= 1
    return top + excerpt(context, path, lines, start, len(lines), room // 3)


def excerpt(context: Context, path: Path, lines: list[str], start: int, end: int, room: int = 0) -> str:
    """Lines [start, end), as many as fit. Text that the model already has is not sent again."""
    wanted = end = min(end, len(lines))
    whole = hash("".join(lines)) if (start, end) == (0, len(lines)) else None
    if whole is not None and context.seen.get(path) == whole:
        return UNCHANGED
    room = room or context.room
    fits = _size(lines, start, min(end, start + room)) <= room
    shown: list[str] = []
    for line in map(bare, lines[start : min(end, start + room)]):
        if not fits and len(line) > LONGEST_LINE:
            line = f"{line[:LONGEST_LINE]}{TRUNCATED} line]"
        if (room := room - len(line) - 1) < 0 and shown and not fits:
            break
        shown.append(line)
    end = start + len(shown)
    if fits and whole is not None:
        context.seen[path] = whole
        return "\n".join(shown) or "(empty)"
    body = _once(context, path, f"[lines {start + 1}-{end} of {len(lines)}]\n" + "\n".join(shown))
    return body + (f"\n{TRUNCATED}; read on with offset={end + 1}]" if end < wanted else "")


def _size(lines: list[str], start: int, end: int) -> int:
    return sum(map(len, lines[start:end]))


def _once(context: Context, path: Path, text: str) -> str:
    key = hash((path, text))
    if len(text) > 200 and key in context.sent:
        return UNCHANGED
    context.sent.add(key)
    return text
