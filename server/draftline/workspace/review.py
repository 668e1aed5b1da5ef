"""Accepting, rejecting and reverting. Only an Editor ever changes the user's files."""

import asyncio
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from draftline.errors import DraftlineError
from draftline.workspace.file_draft import FileDraft
from draftline.workspace.hunk import Hunk, applied
from draftline.workspace.workspace import Workspace

TRIES = 3
REVERTIBLE_TURNS = 20


class Refused(DraftlineError):
    """The editor has surely not made the edit, so it is safe to send it again."""


class Editor(Protocol):
    """Each change returns once it has happened, or raises DraftlineError."""

    async def sync(self, paths: list[Path]) -> None:
        """Report any text of these files that the workspace has not been told of."""

    async def edit(self, file: FileDraft, hunks: list[Hunk]) -> None: ...

    async def move(self, path: Path, to: Path | None) -> None:
        """Rename a file, or with no `to` delete it."""


@dataclass(frozen=True)
class Selection:
    """Everything, narrowed to a file, to one hunk, or to the hunks that the user has seen."""

    path: Path | None = None
    hunk: int | None = None
    shown: Collection[int] | None = None

    def holds(self, file: FileDraft, hunk: Hunk) -> bool:
        if self.hunk is not None:
            return hunk.id == self.hunk
        return self.path in (None, file.path) and (self.shown is None or hunk.id in self.shown)


@dataclass
class Outcome:
    accepted: list[int] = field(default_factory=list)
    skipped: list[int] = field(default_factory=list)
    changed: list[Path] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Taken:
    """What one accept did to one file, so that it can be reverted. None means no file."""

    turn: int
    path: Path
    before: str | None
    after: str | None
    to: Path | None = None


class Review:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.lock = asyncio.Lock()
        self._taken: deque[Taken] = deque()

    def select(self, selection: Selection) -> dict[FileDraft, list[Hunk]]:
        chosen: dict[FileDraft, list[Hunk]] = {}
        for file, hunk in self.workspace.draft.pending():
            if selection.holds(file, hunk):
                chosen.setdefault(file, []).append(hunk)
        return chosen

    def reject(self, selection: Selection) -> int:
        chosen = self.select(selection)
        for file, hunks in chosen.items():
            self.workspace.draft.reject(file, hunks)
        return sum(map(len, chosen.values()))

    async def accept(self, selection: Selection, editor: Editor) -> Outcome:
        # Chosen before any wait: a hunk that the agent makes meanwhile has not been seen.
        chosen = self.select(selection)
        outcome = Outcome()

        async def take(file: FileDraft) -> None:
            hunks = [hunk for hunk in chosen[file] if hunk in file.pending]
            wanted = {hunk for hunk in hunks if not hunk.confirm or hunk.id == selection.hunk}
            try:
                await self._accept_file(file, wanted, editor)
            except DraftlineError as error:
                outcome.problems.append(f"{self.workspace.gate.name(file.path)}: {error}")
            left = set(file.pending)
            outcome.accepted += [hunk.id for hunk in hunks if hunk not in left]
            outcome.skipped += [hunk.id for hunk in hunks if hunk in left]
            if file.exists and not left.issuperset(hunks):
                outcome.changed.append(file.path)

        async with self.lock:
            await editor.sync([file.path for file in chosen if file.exists and file.pending])
            # A move or a delete can free a name for another file. Edits need not wait for each other.
            moving = [file for file in chosen if file.operation]
            for file in moving:
                await take(file)
            await asyncio.gather(*(take(file) for file in chosen if file not in moving))
        if outcome.accepted and self.workspace.draft.files:
            self.workspace.changed(edited=True)
        return outcome

    async def _accept_file(self, file: FileDraft, wanted: set[Hunk], editor: Editor) -> None:
        draft, gate = self.workspace.draft, self.workspace.gate
        if wanted.isdisjoint(file.pending):
            return
        # A folder may have become a link since the hunk was made.
        for path in filter(None, (file.path, file.operation.to if file.operation else None)):
            if gate.resolve(gate.name(path)) != path:
                raise DraftlineError("It now leads to another file. Reject the change and ask again.")
        for tries_left in reversed(range(TRIES)):
            draft.reload(file)
            before = list(file.base)
            try:
                await self._edit(file, [hunk for hunk in file.clean if hunk in wanted], editor)
                break
            except Refused:
                await editor.sync([file.path])
                if file.base == before or not tries_left:
                    raise
        if (operation := file.operation) and operation in wanted and not operation.conflict:
            await self._move(file, operation, editor)

    async def _edit(self, file: FileDraft, hunks: list[Hunk], editor: Editor) -> None:
        if not hunks:
            return
        base, existed = list(file.base), file.exists
        placed = {hunk: replace(hunk) for hunk in hunks}  # The hunks move as their own edit arrives.
        file.expect(hunks)
        try:
            await editor.edit(file, hunks)
        finally:
            file.stop_expecting()
            self.workspace.draft.keep(file, edited=False)
            left = set(file.hunks)
            hunks = [placed[hunk] for hunk in hunks if hunk not in left]
            for turn in {hunk.turn for hunk in hunks}:
                without = "".join(applied(base, (hunk for hunk in hunks if hunk.turn != turn)))
                self._record(
                    Taken(turn, file.path, without if existed else None, "".join(applied(base, hunks)))
                )

    async def _move(self, file: FileDraft, operation: Hunk, editor: Editor) -> None:
        draft, path, text = self.workspace.draft, file.path, "".join(file.base)
        # Out of the draft meanwhile, or the editor closing the old name would look like a loss.
        del draft.files[path]
        try:
            await editor.move(path, operation.to)
        except BaseException:
            draft.keep(file, edited=False)
            draft.reload(file)
            raise
        self._record(Taken(operation.turn, path, text, None, operation.to))
        if operation.to:
            draft.rename(file, operation.to)
        else:
            file.exists = False
            file.land(file.pending)
            draft.keep(file, edited=False)

    def _record(self, taken: Taken) -> None:
        self._taken.append(taken)
        while len({t.turn for t in self._taken}) > REVERTIBLE_TURNS:
            self._taken.popleft()

    def revert(self, turn: int | None = None) -> None:
        """Propose undoing what was accepted of a turn; by default, of the one accepted last."""
        if turn is None and self._taken:
            turn = self._taken[-1].turn
        undone = [taken for taken in reversed(self._taken) if taken.turn == turn]
        if not undone:
            raise DraftlineError("There is no accepted turn to revert.")
        draft = self.workspace.draft
        for taken in undone:
            now = draft.text(taken.to or taken.path)
            if taken.to:
                if now is not None:
                    draft.move(taken.to, taken.path)
            elif taken.before is not None:
                draft.propose_change(taken.path, taken.after, taken.before)
            elif now is not None and now.split() == (taken.after or "").split():
                draft.delete(taken.path)
            elif now is not None:
                # The user has typed in the new file: take back the agent's lines only.
                draft.propose_change(taken.path, taken.after, "")

    def forget(self) -> None:
        self._taken.clear()
