"""The proposal as `draftline/proposal` carries it."""

import itertools
import re
from functools import lru_cache
from typing import Any

from rapidfuzz.distance import Indel

from draftline.lsp.documents import Documents
from draftline.lsp.positions import to_column
from draftline.tools.check import Badge
from draftline.workspace.hunk import Hunk, Lines
from draftline.workspace.lines import bare

WORD = re.compile(r"\w+|\s+|.")
MOST_CHARACTERS = 4_000

Span = tuple[int, int, int]


def proposal_json(documents: Documents, badge: Badge) -> dict[str, Any]:
    workspace = documents.workspace
    files = [
        {
            "uri": documents.uri(path),
            "name": workspace.gate.name(path),
            "version": buffer.version if (buffer := workspace.buffers.get(path)) else None,
            "warning": workspace.warning(file),
            "hunks": [_hunk(documents, hunk) for hunk in file.pending],
        }
        for path, file in workspace.draft.files.items()
    ]
    check = {"state": badge.state, "stale": badge.stale, "command": badge.command, "label": badge.label}
    return {"check": check, "files": files}


def _hunk(documents: Documents, hunk: Hunk) -> dict[str, Any]:
    old = hunk.old if hunk.kind == "edit" else ()
    old_words, new_words = (
        _words(old, hunk.new, documents.encoding) if _comparable(old, hunk.new) else ((), ())
    )
    to = hunk.to and {"uri": documents.uri(hunk.to), "name": documents.workspace.gate.name(hunk.to)}
    return {
        "id": hunk.id,
        "kind": hunk.kind,
        "start": hunk.start,
        "end": hunk.end,
        "old": list(map(bare, old)),
        "new": list(map(bare, hunk.new)),
        "oldWords": old_words,
        "newWords": new_words,
        "conflict": hunk.conflict,
        "confirm": hunk.confirm,
        "to": to,
    }


def _comparable(old: Lines, new: Lines) -> bool:
    return bool(old and new) and sum(map(len, old + new)) <= MOST_CHARACTERS


@lru_cache(maxsize=1024)
def _words(old: Lines, new: Lines, encoding: str) -> tuple[list[Span], list[Span]]:
    """The changed words on each side; none where so much differs that marking them would not help."""
    before, after = (
        [(row, word) for row, line in enumerate(lines) for word in WORD.finditer(bare(line))]
        for lines in (old, new)
    )
    texts = [[word[0] for _, word in side] for side in (before, after)]
    if Indel.normalized_similarity(*texts) < 0.4:
        return [], []
    changed = [op for op in Indel.opcodes(*texts) if op.tag != "equal"]
    return (
        [span for op in changed for span in _spans(old, before[op.src_start : op.src_end], encoding)],
        [span for op in changed for span in _spans(new, after[op.dest_start : op.dest_end], encoding)],
    )


def _spans(lines: Lines, words: list[tuple[int, re.Match[str]]], encoding: str) -> list[Span]:
    spans = []
    for row, group in itertools.groupby(words, key=lambda word: word[0]):
        run = [word for _, word in group]
        first, last = (to_column(lines[row], at, encoding) for at in (run[0].start(), run[-1].end()))
        spans.append((row, first, last))
    return spans
