"""A view made by copying: each run brings over only what has changed since the last."""

import ctypes
import os
import shutil
import stat
import sys
import threading
from contextlib import suppress
from pathlib import Path

from draftline.shadow.outputs import Outputs
from draftline.shadow.relocate import Relocation, holds_own_path
from draftline.shadow.store import remove
from draftline.shadow.view import Touched, View

FICLONE = 0x40049409

Signature = tuple[int, int, int]


class Mirror(View):
    """With a `relocation` the copy is used where it lies; without, it is mounted at the project's path."""

    def __init__(
        self,
        root: Path,
        tree: Path,
        hidden: frozenset[str],
        relocation: Relocation | None,
        closed: threading.Event,
    ) -> None:
        super().__init__(root, tree)
        self._hidden, self._relocation, self._closed = hidden, relocation, closed
        self._skip = hidden
        self._outputs = Outputs(root, tree)
        # By place in the copy: the original when it was copied, and the copy when it was last written.
        self._originals: dict[str, Signature] = {}
        self._copies: dict[str, Signature] = {}

    def mount(self) -> list[str]:
        return ["--bind", str(self.tree), str(self.root)]

    def touched(self) -> Touched:
        outputs, missing, changed = Outputs(self.root, self.tree), set(self._copies), []
        waiting = [str(self.tree)]
        while waiting:
            for entry in _entries(waiting.pop()).values():
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)
                    continue
                missing.discard(entry.path)
                if self._copies.get(entry.path) != _signature(entry.stat(follow_symlinks=False)):
                    changed.append(entry.path)
        touched: Touched = {self._real(place): None for place in missing}
        touched |= {self._real(place): Path(place) for place in changed}
        for place in missing:
            self._forget(place)
        return {
            path: place for path, place in touched.items() if not (self._in_git(path) or outputs.holds(path))
        }

    def _real(self, place: str) -> Path:
        return self.root / place[len(str(self.tree)) + 1 :]

    def _in_git(self, path: Path) -> bool:
        return ".git" in path.parts[len(self.root.parts) :]

    def _refresh(self, keep_outputs: bool, secrets: list[Path]) -> None:
        self._outputs = Outputs(self.root, self.tree)
        self._skip = self._hidden | set(map(str, secrets))
        seen: set[str] = set()
        waiting = [(str(self.root), str(self.tree))]
        while waiting and not self._closed.is_set():
            waiting += self._sync(*waiting.pop(), keep_outputs, seen)
        for place in self._copies.keys() - seen:
            self._forget(place)

    def _sync(self, source: str, target: str, keep_outputs: bool, seen: set[str]) -> list[tuple[str, str]]:
        """Bring one folder up to date, and return the folders in it."""
        if not os.access(target, os.R_OK | os.W_OK | os.X_OK):
            os.chmod(target, 0o700)
        extra, folders = _entries(target), []
        for name, entry in _entries(source).items():
            is_folder = entry.is_dir(follow_symlinks=False)
            if entry.path in self._skip or (is_folder and self._left_out(entry)):
                continue
            copy = extra.pop(name, None)
            place = copy.path if copy else os.path.join(target, name)
            if is_folder:
                if not (copy and copy.is_dir(follow_symlinks=False)):
                    remove(place)
                    os.mkdir(place)
                folders.append((entry.path, place))
                continue
            # A file that is gone or closed to the user is as absent for the command.
            with suppress(FileNotFoundError, PermissionError):
                original = _signature(entry.stat(follow_symlinks=False))
                current = (
                    copy
                    and self._originals.get(place) == original
                    and (
                        self._copies.get(place) == _signature(copy.stat(follow_symlinks=False))
                        or (keep_outputs and self._lasts(copy))
                    )
                )
                if not current:
                    if copy:
                        remove(place)
                    self._copy(entry, place, original)
                seen.add(place)
        for copy in extra.values():
            if copy.path in self._copies or not (keep_outputs and self._lasts(copy)):
                remove(copy.path)
        return folders

    def _left_out(self, folder: os.DirEntry[str]) -> bool:
        return folder.name == "__pycache__" or (bool(self._relocation) and holds_own_path(folder.path))

    def _lasts(self, copy: os.DirEntry[str]) -> bool:
        path = self._real(copy.path)
        if copy.name == "__pycache__":
            return self._outputs.holds(path.parent, folder=True)
        return not self._in_git(path) and self._outputs.holds(path, copy.is_dir(follow_symlinks=False))

    def _copy(self, entry: os.DirEntry[str], place: str, original: Signature) -> None:
        if entry.is_symlink():
            link = self._relocation.link(entry.path) if self._relocation else os.readlink(entry)
            os.symlink(link, place, target_is_directory=entry.is_dir())
        elif entry.is_file():
            _clone(entry.path, place)
            if self._relocation:
                self._relocation.rewrite(place)
            if self._originals.get(place, original) != original:
                os.utime(place)  # a file can be replaced by an older one, which a build would not notice
        else:
            return
        self._originals[place], self._copies[place] = original, _signature(os.lstat(place))

    def _forget(self, place: str) -> None:
        self._originals.pop(place, None)
        self._copies.pop(place, None)

    def _delete(self, place: Path) -> None:
        """Making room has already removed it."""

    def _laid(self, place: Path) -> None:
        self._forget(str(place))
        if place.exists():
            self._copies[str(place)] = _signature(place.lstat())


def _entries(folder: str) -> dict[str, os.DirEntry[str]]:
    try:
        return {entry.name: entry for entry in os.scandir(folder)}
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return {}


def _signature(status: os.stat_result) -> Signature:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _clone(source: str, target: str) -> None:
    """Copy a file with its mode and times, sharing its blocks where the file system can."""
    if sys.platform == "darwin":
        if ctypes.CDLL(None).clonefile(os.fsencode(source), os.fsencode(target), 0) != 0:
            shutil.copy2(source, target)
    elif sys.platform == "linux":
        import fcntl

        with open(source, "rb", buffering=0) as old, open(target, "wb", buffering=0) as new:
            try:
                fcntl.ioctl(new, FICLONE, old.fileno())
            except OSError:
                while os.sendfile(new.fileno(), old.fileno(), None, 1 << 30):
                    pass
            status = os.fstat(old.fileno())
            os.chmod(new.fileno(), stat.S_IMODE(status.st_mode))
            os.utime(new.fileno(), ns=(status.st_atime_ns, status.st_mtime_ns))
    else:
        shutil.copy2(source, target)
