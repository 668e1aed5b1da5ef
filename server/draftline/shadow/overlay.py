"""A view made by overlayfs: the project is the read-only lower layer, so nothing is copied."""

import os
import stat
import sys
from collections.abc import Iterator
from pathlib import Path

from draftline.shadow.outputs import Outputs
from draftline.shadow.store import fresh, remove
from draftline.shadow.view import Touched, View

assert sys.platform == "linux"


class Overlay(View):
    def __init__(self, root: Path, folder: Path) -> None:
        super().__init__(root, folder / "upper")
        self._work = folder / "work"
        self._files: set[Path] = set()

    def mount(self) -> list[str]:
        fresh(self._work)
        return ["--overlay-src", str(self.root), "--overlay", str(self.tree), str(self._work), str(self.root)]

    def touched(self) -> Touched:
        outputs = Outputs(self.root, self.tree)
        # A laid file that exists only in the upper layer is deleted without a trace.
        laid = dict.fromkeys(self.root / place.relative_to(self.tree) for place in self._files)
        found = laid | dict(self._walk(self.root, outputs, opaque=False))
        for path in laid:
            if outputs.holds(path):
                del found[path]
        return found

    def _walk(self, folder: Path, outputs: Outputs, opaque: bool) -> Iterator[tuple[Path, Path | None]]:
        upper = self.place(folder)
        upper.chmod(upper.stat().st_mode | stat.S_IRWXU)
        if opaque := opaque or _is_opaque(upper):
            yield from ((path, None) for path in _sources(folder, outputs))
        for place in upper.iterdir():
            path, mode = folder / place.name, place.lstat().st_mode
            if place.name == ".git":
                continue
            if stat.S_ISDIR(mode):
                if path.is_file():
                    yield path, None
                if not outputs.holds(path, folder=True):
                    yield from self._walk(path, outputs, opaque)
                continue
            yield from ((gone, None) for gone in _sources(path, outputs))
            if not stat.S_ISCHR(mode) and not outputs.holds(path):
                yield path, place

    def _refresh(self, keep_outputs: bool, secrets: list[Path]) -> None:
        for place in self._files:
            if place.parent.resolve() == place.parent:
                remove(place)
        self._files = set()
        if keep_outputs:
            self._prune(self.root, Outputs(self.root, self.tree))
        else:
            fresh(self.tree)

    def _prune(self, folder: Path, outputs: Outputs) -> None:
        """Leave only outputs in the upper layer, and none that would mask something newer of the user's."""
        upper = self.place(folder)
        upper.chmod(upper.stat().st_mode | stat.S_IRWXU)
        for place in list(upper.iterdir()):
            path, status = folder / place.name, place.lstat()
            is_folder = stat.S_ISDIR(status.st_mode)
            if place.name in (".git", "__pycache__") or stat.S_ISCHR(status.st_mode):
                remove(place)
            elif outputs.holds(path, is_folder):
                if os.path.lexists(path) and path.lstat().st_mtime_ns > status.st_ctime_ns:
                    remove(place)
            elif is_folder and not _is_opaque(place):
                self._prune(path, outputs)
                if not any(place.iterdir()):
                    remove(place)
            else:
                remove(place)

    def _delete(self, place: Path) -> None:
        os.mknod(place, stat.S_IFCHR, 0)  # overlayfs's mark for a deleted file

    def _laid(self, place: Path) -> None:
        self._files.add(place)


def _is_opaque(folder: Path) -> bool:
    """Whether a command deleted this folder and made it again, which hides all that it held."""
    try:
        return os.getxattr(folder, "user.overlay.opaque") == b"y"
    except OSError:
        return False


def _sources(path: Path, outputs: Outputs) -> Iterator[Path]:
    """The source files on disk at or under a path."""
    if path.name == ".git" or not os.path.lexists(path):
        return
    if path.is_symlink() or not path.is_dir():
        if not outputs.holds(path):
            yield path
    elif not outputs.holds(path, folder=True) and os.access(path, os.R_OK):
        for child in path.iterdir():
            yield from _sources(child, outputs)
