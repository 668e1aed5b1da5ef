"""The user's folders and open buffers, the draft over them, and the gate before them."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from draftline.errors import DraftlineError
from draftline.workspace import disk
from draftline.workspace.buffer import Buffer, Point
from draftline.workspace.draft import Draft
from draftline.workspace.file_draft import FileDraft
from draftline.workspace.gate import Gate
from draftline.workspace.lines import alike, split


class Workspace:
    def __init__(self, roots: Iterable[Path]) -> None:
        self.gate = Gate(roots)
        self.buffers: dict[Path, Buffer] = {}
        self.draft = Draft(self.buffers, self.changed)
        self.listeners: list[Callable[[], None]] = []
        self._edits = 0

    @property
    def root(self) -> Path | None:
        return self.gate.roots[0] if self.gate.roots else None

    def changed(self, edited: bool) -> None:
        self._edits += edited
        for listener in self.listeners:
            listener()

    def fingerprint(self) -> int:
        """Differs after typing, an edit, a reject or a partial accept; accepting everything keeps it."""
        return self._edits

    def read(self, name: str) -> tuple[Path, str]:
        """A file that the model named, as the agent sees it."""
        path = self.gate.resolve(name)
        text = self.draft.text(path)
        if text is None:
            raise DraftlineError(f"{name} does not exist.")
        return path, text

    def warning(self, file: FileDraft) -> str:
        """What a reviewer must be told of a file, under its present or its proposed name."""
        to = file.operation and file.operation.to
        return self.gate.warning(file.path) or (self.gate.warning(to) if to else "")

    def overlay(self, draft: bool = True) -> dict[Path, bytes | None]:
        """What each open or drafted file would hold if it were saved; None for one that would be gone."""
        self.draft.refresh()
        drafted = set(self.draft.paths() if draft else ())
        files: dict[Path, bytes | None] = {}
        for path in drafted.union(self.buffers):
            if path.is_absolute() and self.gate.allows(path):
                with suppress(DraftlineError):
                    text = self.draft.text(path) if path in drafted else "".join(self.buffers[path].lines)
                    files[path] = None if text is None else disk.encode(path, text)
        return files

    def open(self, buffer: Buffer) -> None:
        self.buffers[buffer.path] = buffer
        self._reload(buffer.path)

    def edit(self, buffer: Buffer, start: Point, end: Point, text: str) -> None:
        """One change by the editor. Call `edited` after the last of a batch."""
        if self.buffers.get(buffer.path) is not buffer:
            self.open(buffer)  # The file is open twice, through a link: the one in use counts.
        splice = buffer.replace(start, end, text)
        if file := self.draft.files.get(buffer.path):
            file.follow(splice)

    def replace(self, buffer: Buffer, text: str) -> None:
        self.edit(buffer, Point(0, 0), Point(len(buffer.lines), 0), text)

    def edited(self, buffer: Buffer) -> None:
        if file := self.draft.files.get(buffer.path):
            typed = file.awaited is None
            file.look_for_awaited()
            self.draft.keep(file, edited=typed)
        else:
            self.changed(edited=True)

    def close(self, buffer: Buffer) -> None:
        if self.buffers.get(buffer.path) is not buffer:
            return
        del self.buffers[buffer.path]
        self._reload(buffer.path)
        with suppress(DraftlineError):
            saved = disk.read_text(buffer.path)
            if saved is not None and not alike(split(saved), buffer.lines):
                self.changed(edited=True)

    def renamed(self, old: Path, new: Path) -> None:
        """The user renamed a file or a folder."""
        for path, file in list(self.draft.files.items()):
            to = new / path.relative_to(old) if path.is_relative_to(old) else None
            if to and os.path.exists(to) and self.gate.allows(to):
                self.draft.rename(file, to)

    def _reload(self, path: Path) -> None:
        if file := self.draft.files.get(path):
            self.draft.reload(file)
        self.changed(edited=False)
