"""The agent's edits, laid over the open buffers, laid over the disk."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from draftline.errors import DraftlineError
from draftline.workspace import disk
from draftline.workspace.buffer import Buffer
from draftline.workspace.file_draft import FileDraft
from draftline.workspace.hunk import Hunk
from draftline.workspace.lines import split

LONE_CR = re.compile(r"\r(?!\n)")


def refuse_lone_cr(path: Path, text: str) -> None:
    if "\r" in text and LONE_CR.search(text):
        raise DraftlineError(
            f"{path.name} has a carriage return inside a line, where editors disagree on line numbers. "
            "Convert it to LF or CRLF line endings."
        )


@dataclass(frozen=True)
class Decision:
    path: Path
    hunk: Hunk
    verdict: Literal["accepted", "rejected"]


class Draft:
    """`changed(True)` reports a change to the text that the agent sees; `changed(False)` any other."""

    def __init__(self, buffers: dict[Path, Buffer], changed: Callable[[bool], None]) -> None:
        self.files: dict[Path, FileDraft] = {}
        self.decisions: list[Decision] = []  # those that the model has yet to hear of
        self.turn = 0
        self._buffers = buffers
        self._changed = changed
        self._stamps: dict[Path, disk.Stamp] = {}

    def user_lines(self, path: Path) -> list[str] | None:
        if buffer := self._buffers.get(path):
            return buffer.lines
        text = disk.read_text(path) if path.is_absolute() else None
        return None if text is None else split(text)

    def text(self, path: Path) -> str | None:
        """The file as the agent sees it. None if it is missing, deleted or moved away."""
        file = self._behind(path)
        lines = None if self._going(file) and file.path == path else file.view()
        return None if lines is None else "".join(lines)

    def pending(self) -> list[tuple[FileDraft, Hunk]]:
        return [(file, hunk) for file in self.files.values() for hunk in file.pending]

    def paths(self) -> list[Path]:
        """Every path at which the draft differs from the user's text."""
        moves = [file.operation.to for file in self.files.values() if file.operation]
        return [*self.files, *filter(None, moves)]

    def propose(self, path: Path, text: str) -> None:
        file = self._behind(path)
        refuse_lone_cr(path, text)
        refuse_lone_cr(path, "".join(file.base[:1]))
        if file.operation and file.path == path:
            # The old name is in use again, so what was moved from it becomes a new file.
            operation, file.operation = file.operation, None
            if operation.to and not operation.conflict:
                self.propose(operation.to, "".join(file.view() or ()))
        file.propose(split(text), self.turn)
        self.keep(file, edited=True)

    def propose_change(self, path: Path, before: str | None, after: str) -> None:
        """Carry a change made to an older text over to the present one; what no longer fits conflicts."""
        now = self.text(path)
        if now == before:
            return self.propose(path, after)
        carried = FileDraft(path, split(before or ""), before is not None)
        carried.propose(split(after), self.turn)
        carried.rebase(None if now is None else split(now))
        file = self._behind(path)
        self.keep(file, edited=True, conflicts=[hunk for hunk in carried.hunks if hunk.conflict])
        kept = [hunk for hunk in file.hunks if hunk.conflict and hunk in carried.hunks]
        if carried.clean:
            self.propose(path, "".join(carried.view() or ()))
            file.hunks += [hunk for hunk in kept if hunk not in file.hunks]
        return None

    def delete(self, path: Path, confirm: bool = False) -> None:
        file = self._existing(path)
        if not (confirm and file.exists):
            file.hunks = []
        if file.exists:
            file.operation = Hunk(0, 0, tuple(file.base), (), self.turn, "delete", confirm=confirm)
        self.keep(file, edited=True)

    def move(self, path: Path, to: Path) -> None:
        file = self._existing(path)
        if to != file.path and (self._taken(to) or self.text(to) is not None):
            raise DraftlineError(f"{to.name} already exists. Choose another name.")
        if file.exists:
            file.operation = Hunk(0, 0, (), (), self.turn, "move", to=to) if to != file.path else None
        else:
            self.propose(to, "".join(file.view() or ()))
            file.hunks = []
        self.keep(file, edited=True)

    def reject(self, file: FileDraft, hunks: list[Hunk]) -> None:
        self.decisions += [Decision(file.path, hunk, "rejected") for hunk in hunks]
        file.drop(hunks)
        self.keep(file, edited=True)

    def keep(self, file: FileDraft, *, edited: bool, conflicts: list[Hunk] | None = None) -> None:
        """Take note of a change to one file of the draft."""
        for hunk in conflicts or ():
            file.add_conflict(hunk)
        self.decisions += [Decision(file.path, hunk, "accepted") for hunk in file.landed]
        file.landed.clear()
        if file.pending:
            self.files[file.path] = file
        else:
            self.files.pop(file.path, None)
            self._stamps.pop(file.path, None)
        self._changed(edited)

    def reload(self, file: FileDraft) -> None:
        """Follow the user's text as it is now."""
        before = (file.base, file.exists, [hunk.conflict for hunk in file.pending])
        accepting = file.awaited is not None
        self._stamps[file.path] = disk.stamp(file.path)
        try:
            file.rebase(self.user_lines(file.path))
        except DraftlineError:
            file.rebase(None)
        if (operation := file.operation) and operation.to:
            operation.conflict = not file.exists or self._taken(operation.to)
        elif operation and not file.exists and not os.path.lexists(file.path):
            file.land(file.pending)
        if file.landed or before != (file.base, file.exists, [hunk.conflict for hunk in file.pending]):
            self.keep(file, edited=not accepting and before[0] != file.base)

    def refresh(self) -> None:
        """Follow closed files that have changed on disk."""
        for file in list(self.files.values()):
            self._refresh(file)

    def _refresh(self, file: FileDraft) -> None:
        closed = file.path not in self._buffers
        if file.operation or (closed and self._stamps.get(file.path) != disk.stamp(file.path)):
            self.reload(file)

    def rename(self, file: FileDraft, to: Path) -> None:
        """The user's file has a new name; its hunks go with it."""
        self.files.pop(file.path, None)
        if file.operation and file.operation.to == to:
            file.land([file.operation])
        self.keep(FileDraft(file.path, [], False, landed=file.landed), edited=False)
        file.path = to
        self.reload(file)
        self.keep(file, edited=False)

    def _behind(self, path: Path) -> FileDraft:
        """The user's file that the agent knows as `path`: itself, or one that is moving there."""
        for file in list(self.files.values()):
            if file.path == path or (file.operation and file.operation.to == path):
                self._refresh(file)
                if file.path == path or self._going(file):
                    return file
        lines = self.user_lines(path)
        return FileDraft(path, lines if lines is not None else [], lines is not None)

    def _existing(self, path: Path) -> FileDraft:
        if self.text(path) is None:
            raise DraftlineError(f"{path.name} does not exist.")
        if not path.is_absolute():
            raise DraftlineError(f"{path.name} is an untitled buffer, which cannot be moved or deleted.")
        return self._behind(path)

    def _taken(self, path: Path) -> bool:
        return path in self._buffers or os.path.lexists(path)

    @staticmethod
    def _going(file: FileDraft) -> bool:
        return file.operation is not None and not file.operation.conflict
