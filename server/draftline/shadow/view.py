"""One workspace folder as a command sees it: the disk, with buffers and draft laid over it."""

import os
import stat
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path

from draftline.shadow.store import remove

# Contents by real path. None is a deleted file.
Files = dict[Path, bytes | None]
# What a command touched, by real path: where the new version is, or None if it was deleted.
Touched = dict[Path, Path | None]

SECOND_NS = 1_000_000_000


class View(ABC):
    """Source is laid afresh for each run. Build outputs last until an edit is taken back."""

    def __init__(self, root: Path, tree: Path) -> None:
        self.root = root
        self.tree = tree  # the private folder that takes the command's writes
        self.stale = False  # the outputs may come from text that is gone
        self._edited: Files = {}

    def lay(self, files: Files, secrets: list[Path]) -> None:
        """Make the view ready for a run. Secret files are there, but empty."""
        files = {path: data for path, data in files.items() if path.is_relative_to(self.root)}
        edited = {path: data for path, data in files.items() if data != read(path)}
        undone = any(path not in edited and data != read(path) for path, data in self._edited.items())
        self.tree.mkdir(parents=True, exist_ok=True)
        self._refresh(keep_outputs=not (undone or self.stale), secrets=secrets)
        self.stale, self._edited = False, edited
        blanks = {path: b"" for path in secrets if path.is_relative_to(self.root)}
        for path, data in (files | blanks).items():
            place = self._clear(path)
            if data is None:
                self._delete(place)
            else:
                _write(place, data, path, edited=path in edited)
            self._laid(place)

    def probe(self) -> None:
        """Make an empty view, and raise OSError if it could not hold a deleted file."""
        self.tree.mkdir(parents=True, exist_ok=True)
        self._delete(self.tree / ".probe")

    def note(self, changes: Files) -> None:
        """Outputs may now come from a command's own edits too."""
        self._edited |= {path: data for path, data in changes.items() if os.path.lexists(path)}

    def place(self, path: Path) -> Path:
        return self.tree / path.relative_to(self.root)

    def _clear(self, path: Path) -> Path:
        """Make room for a file. A link left by a command must not lead our writes out of the view."""
        place = self.tree
        for name in path.relative_to(self.root).parts[:-1]:
            place /= name
            if place.is_symlink() or not place.is_dir():
                remove(place)
                place.mkdir()
        remove(place / path.name)
        return place / path.name

    @abstractmethod
    def touched(self) -> Touched:
        """Source files that the last run may have changed."""

    @abstractmethod
    def mount(self) -> list[str]:
        """The bubblewrap arguments that put the view at the project's own path."""

    @abstractmethod
    def _refresh(self, keep_outputs: bool, secrets: list[Path]) -> None:
        """Make the view show the disk again."""

    @abstractmethod
    def _delete(self, place: Path) -> None: ...

    @abstractmethod
    def _laid(self, place: Path) -> None: ...


def read(path: Path) -> bytes | None:
    return path.read_bytes() if os.path.isfile(path) else None


def _write(place: Path, data: bytes, original: Path, edited: bool) -> None:
    place.write_bytes(data)
    # Builds trust timestamps, so an edited file is newer than any output, the user's own included.
    modified = time.time_ns()
    with suppress(FileNotFoundError, NotADirectoryError):
        status = original.stat()
        place.chmod(stat.S_IMODE(status.st_mode) | stat.S_IWUSR)
        if not edited:
            modified = status.st_mtime_ns
        elif original.suffix == ".py" and modified // SECOND_NS == status.st_mtime_ns // SECOND_NS:
            modified += SECOND_NS  # bytecode knows its source only by size and whole seconds
    os.utime(place, ns=(modified, modified))
