"""Typing, agent edits, accepts and rejects in any order, through the real LSP conversions.

EXAMPLES=10000 runs it at length.
"""

import asyncio
import itertools
import os
from pathlib import Path

import pytest
from draftline.lsp import editor as lsp_editor
from draftline.lsp.documents import Documents
from draftline.lsp.positions import ENCODINGS, to_column, to_index
from draftline.workspace.lines import bare, split
from draftline.workspace.review import Review, Selection
from draftline.workspace.workspace import Workspace
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from lsprotocol import types

URI = "untitled:scratch"
PATH = Path(URI)
NUMBER = st.integers(0, 200)
# None is a line like no other. The rest repeat, as lines of code do.
LINES = st.lists(st.sampled_from([None, None, None, "", "}", "\t😀\f\u2028"]), max_size=8)


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(lsp_editor, "OPEN_SECONDS", 0)


class Interleaving(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.loop = asyncio.new_event_loop()
        self.numbers = itertools.count()
        self.typed = {}  # each typed character that is still there -> the hunks that were made before it
        self.first_shown = {}  # hunk id -> its lines then, and the unique lines above and below it
        self.version = 0

    def teardown(self):
        self.loop.close()

    @initialize(
        lines=LINES,
        eol=st.sampled_from(["\n", "\r\n"]),
        final=st.booleans(),
        encoding=st.sampled_from(list(ENCODINGS)),
    )
    def open(self, lines, eol, final, encoding):
        self.eol, self.encoding = eol, encoding
        self.text = "".join(self.lines(lines)).removesuffix("" if final else eol)
        self.workspace = Workspace([])
        self.workspace.gate.admit(PATH)
        self.documents = Documents(self.workspace, encoding)
        self.review = Review(self.workspace)
        self.editor = lsp_editor.LspEditor(self, self.documents, "", plugin=False)
        document = types.TextDocumentItem(URI, "", 0, self.text)
        self.documents.did_open(types.DidOpenTextDocumentParams(document))

    def lines(self, kinds):
        return [(f"line {next(self.numbers)};" if kind is None else kind) + self.eol for kind in kinds]

    @property
    def hunks(self):
        return [hunk for _, hunk in self.workspace.draft.pending()]

    # The editor.

    def position(self, offset):
        line = self.text[self.text.rfind("\n", 0, offset) + 1 : offset]
        return types.Position(self.text.count("\n", 0, offset), to_column(line, len(line), self.encoding))

    def offset(self, position):
        lines = [*split(self.text), ""]
        line = lines[position.line]
        return sum(map(len, lines[: position.line])) + to_index(line, position.character, self.encoding)

    def change(self, edits, whole=False):
        changes = []
        for start, end, text in edits:
            span = types.Range(self.position(start), self.position(end))
            changes.append(types.TextDocumentContentChangePartial(span, text))
            self.text = self.text[:start] + text + self.text[end:]
        self.version += 1
        changes = [types.TextDocumentContentChangeWholeDocument(self.text)] if whole else changes
        document = types.VersionedTextDocumentIdentifier(self.version, URI)
        self.documents.did_change(types.DidChangeTextDocumentParams(document, changes))

    async def request(self, method, params, seconds):
        (change,) = params.edit.document_changes
        if self.behaviour == "types first":
            self.behaviour = "applies"
            self.type(self.race, 0, "char", False)
        if change.text_document.version != self.version or self.behaviour == "lies":
            return {"applied": self.behaviour == "lies"}
        file = self.workspace.draft.files[PATH]
        self.sent = list(file.awaited.hunks)
        expected = split(self.text)
        for hunk in reversed(self.sent):
            expected[hunk.start : hunk.end] = hunk.new
        edits = [(self.offset(e.range.start), self.offset(e.range.end), e.new_text) for e in change.edits]
        self.change(edits[::-1], whole=self.behaviour == "reports whole")
        assert self.text == "".join(expected)
        return {"applied": True}

    # What happens.

    @rule(
        at=NUMBER,
        erase=st.sampled_from([0, 0, 0, 1, 3, 20]),
        key=st.sampled_from(["char", "char", "enter", "line", "none"]),
        whole=st.booleans(),
    )
    def type(self, at, erase, key, whole):
        places = [n for n in range(len(self.text) + 1) if self.text[n - 1 : n + 1] != "\r\n"]
        first = at % len(places)
        start, end = places[first], places[min(first + erase, len(places) - 1)]
        char = chr(0x20000 + next(self.numbers))
        self.change(
            [(start, end, {"char": char, "enter": self.eol, "line": char + self.eol, "none": ""}[key])], whole
        )
        self.typed[char] = {hunk.id for hunk in self.hunks}
        self.typed = {char: older for char, older in self.typed.items() if char in self.text}

    @rule(at=NUMBER, size=st.integers(0, 3), new=LINES.map(lambda lines: lines[:3]))
    def agent_edits(self, at, size, new):
        lines = split(self.workspace.draft.text(PATH))
        start = at % (len(lines) + 1)
        lines[start : start + size] = self.lines(new)
        text = "".join(bare(line) + self.eol for line in lines)
        text = text if self.text.endswith("\n") else text.removesuffix(self.eol)
        self.workspace.draft.propose(PATH, text)
        assert self.workspace.draft.text(PATH) == text
        now = [bare(line) for line in split(self.text)]
        for hunk in self.hunks:
            sides = now[: hunk.start], now[hunk.end :]
            around = [
                {line for line in side if line.startswith("line") and line.endswith(";")} for side in sides
            ]
            self.first_shown.setdefault(
                hunk.id, (list(map(bare, hunk.old)), list(map(bare, hunk.new)), *around)
            )

    @precondition(lambda self: self.hunks)
    @rule(
        which=st.none() | NUMBER,
        behaviour=st.sampled_from(["applies", "applies", "reports whole", "types first", "lies"]),
        race=NUMBER,
    )
    def accept(self, which, behaviour, race):
        self.behaviour, self.race, self.sent = behaviour, race, []
        chosen = self.hunks if which is None else [self.hunks[which % len(self.hunks)]]
        selection, before = Selection(shown=[hunk.id for hunk in chosen]), self.text
        clean = [hunk for hunk in chosen if not hunk.conflict]
        others = {hunk: hunk.conflict for hunk in self.hunks if hunk not in clean}
        self.loop.run_until_complete(self.review.accept(selection, self.editor))
        assert set(self.sent) <= set(chosen) and set(self.sent).isdisjoint(self.hunks)
        for char, older in list(self.typed.items()):
            if char not in self.text:
                # Only a hunk that was made after a character, and showed it, may take it away.
                assert any(char in "".join(hunk.old) and hunk.id not in older for hunk in self.sent)
                del self.typed[char]
        if behaviour == "lies":
            assert self.text == before and set(clean) <= set(self.hunks)
        elif behaviour != "types first":
            assert self.sent == clean
            assert {hunk for hunk, conflict in others.items() if not conflict} <= set(self.hunks)
            once = self.text
            self.loop.run_until_complete(
                self.review.accept(Selection(shown=[h.id for h in clean]), self.editor)
            )
            assert self.text == once

    @precondition(lambda self: self.hunks)
    @rule(which=NUMBER)
    def reject(self, which):
        hunks = self.hunks
        gone = hunks.pop(which % len(hunks))
        self.review.reject(Selection(hunk=gone.id))
        assert self.hunks == hunks

    # What always holds.

    @invariant()
    def the_server_has_the_editors_text(self):
        assert self.workspace.buffers[PATH].lines == split(self.text)

    @invariant()
    def a_hunk_stays_what_was_shown_where_it_was_shown(self):
        lines, end = split(self.text), 0
        now = list(map(bare, lines))
        for hunk in self.hunks:
            assert 0 <= hunk.start <= hunk.end <= len(lines)
            if hunk.conflict:
                continue
            old, new, above, below = self.first_shown[hunk.id]
            assert end <= hunk.start
            assert tuple(lines[hunk.start : hunk.end]) == hunk.old
            assert now[hunk.start : hunk.end] == old
            assert "\n".join(map(bare, hunk.new)).rstrip("\n") == "\n".join(new).rstrip("\n")
            once = {line for line in now if now.count(line) == 1}
            assert not once & (above - below) & set(now[hunk.end :])
            assert not once & (below - above) & set(now[: hunk.start])
            end = hunk.end

    @invariant()
    def the_draft_never_runs_two_lines_together(self):
        if file := self.workspace.draft.files.get(PATH):
            assert file.view() == split("".join(file.view()))


TestInterleaving = Interleaving.TestCase
TestInterleaving.settings = settings(
    max_examples=int(os.environ.get("EXAMPLES", 150)),
    stateful_step_count=25,
    derandomize="EXAMPLES" not in os.environ,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
