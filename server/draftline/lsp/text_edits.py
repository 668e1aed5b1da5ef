"""Hunks as LSP text edits that every editor applies alike."""

from collections.abc import Sequence

from lsprotocol import types

from draftline.lsp.positions import to_column
from draftline.workspace.hunk import Hunk
from draftline.workspace.lines import bare, ending


def text_edits(base: Sequence[str], hunks: Sequence[Hunk], encoding: str) -> list[types.TextEdit]:
    joined: list[tuple[int, int, str]] = []
    for hunk in hunks:
        start, _, text = joined.pop() if joined and joined[-1][1] == hunk.start else (hunk.start, 0, "")
        joined.append((start, hunk.end, text + "".join(hunk.new)))
    return [_edit(base, start, end, text, encoding) for start, end, text in joined]


def _edit(base: Sequence[str], start: int, end: int, text: str, encoding: str) -> types.TextEdit:
    def end_of(line: int) -> types.Position:
        return types.Position(line, to_column(base[line], len(bare(base[line])), encoding))

    first, last = types.Position(start, 0), types.Position(end, 0)
    # Editors disagree on the position after the last line, so stop before the final line break.
    if base and end == len(base):
        eol = ending(base[-1])
        above = ending(base[start - 1]) if start else ""
        kept = (text or above).endswith(eol) and not (text or above).endswith("\r" + eol)
        if not eol:
            last = end_of(end - 1)
        elif kept and text and start < end:
            last, text = end_of(end - 1), text.removesuffix(eol)
        elif kept:
            first, last, text = end_of(start - 1), end_of(end - 1), (above + text).removesuffix(eol)
    return types.TextEdit(types.Range(first, last), text)
