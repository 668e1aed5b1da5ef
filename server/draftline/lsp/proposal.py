"""The proposal as `draftline/proposal` carries it."""

import itertools
import json
import re
from pathlib import Path
from typing import Any

from rapidfuzz.distance import Indel

from draftline.lsp.documents import Documents
from draftline.lsp.positions import to_column
from draftline.tools.check import Badge
from draftline.workspace.file_draft import FileDraft
from draftline.workspace.hunk import Hunk, Lines
from draftline.workspace.lines import bare

WORD = re.compile(r"\w+|\s+|.")
MOST_CHARACTERS = 4_000

Span = tuple[int, int, int]


class ProposalEncoder:
    """Typing only moves hunks, so the rest of each is encoded once."""

    def __init__(self, documents: Documents) -> None:
        self._documents = documents
        self._fixed: dict[Hunk, tuple[tuple[str, Lines], str]] = {}
        self._heads: dict[tuple[Path, Hunk | None], tuple[str, str]] = {}

    def encode(self, badge: Badge) -> str:
        files = self._documents.workspace.draft.files.values()
        if len(self._fixed) > sum(len(file.pending) for file in files):
            self._fixed = {h: self._fixed[h] for file in files for h in file.pending if h in self._fixed}
            self._heads.clear()
        check = {"state": badge.state, "stale": badge.stale, "command": badge.command, "label": badge.label}
        return f'{{"check":{json.dumps(check)},"files":[{",".join(map(self._file, files))}]}}'

    def _file(self, file: FileDraft) -> str:
        workspace, fixed = self._documents.workspace, self._fixed
        if (key := (file.path, file.operation)) not in self._heads:
            self._heads[key] = workspace.gate.name(file.path), workspace.warning(file)
        name, warning = self._heads[key]
        buffer = workspace.buffers.get(file.path)
        head = {
            "uri": self._documents.uri(file.path),
            "name": name,
            "version": buffer and buffer.version,
            "warning": warning,
        }
        for hunk in file.pending:
            if hunk not in fixed or fixed[hunk][0] != (hunk.kind, hunk.old):
                fixed[hunk] = (hunk.kind, hunk.old), json.dumps(self._content(hunk))[1:]
        hunks = [
            f'{{"start":{h.start},"end":{h.end},"conflict":{"true" if h.conflict else "false"},{fixed[h][1]}'
            for h in file.pending
        ]
        return f'{json.dumps(head)[:-1]},"hunks":[{",".join(hunks)}]}}'

    def _content(self, hunk: Hunk) -> dict[str, Any]:
        documents, old = self._documents, hunk.old if hunk.kind == "edit" else ()
        words = _words(old, hunk.new, documents.encoding) if _comparable(old, hunk.new) else ([], [])
        return {
            "id": hunk.id,
            "kind": hunk.kind,
            "old": list(map(bare, old)),
            "new": list(map(bare, hunk.new)),
            "oldWords": words[0],
            "newWords": words[1],
            "confirm": hunk.confirm,
            "to": hunk.to and {"uri": documents.uri(hunk.to), "name": documents.workspace.gate.name(hunk.to)},
        }


def _comparable(old: Lines, new: Lines) -> bool:
    return bool(old and new) and sum(map(len, old + new)) <= MOST_CHARACTERS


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
