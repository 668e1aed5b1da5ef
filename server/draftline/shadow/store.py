"""Where shadows live: one locked folder per process, so that any process can clear up after a crash."""

import os
import secrets
import shutil
import stat
from contextlib import suppress
from pathlib import Path
from threading import Thread

from filelock import FileLock

from draftline.folders import cache_folder


class Store:
    def __init__(self) -> None:
        shadows = cache_folder().resolve() / "shadows"
        shadows.mkdir(exist_ok=True)
        # Removing a large copy can take a minute, which the first command must not wait for.
        self._sweeper = Thread(target=_sweep, args=(list(shadows.glob("*.lock")),), daemon=True)
        self._sweeper.start()
        self.folder = shadows / secrets.token_hex(4)
        self._lock = FileLock(self.folder.with_suffix(".lock"), thread_local=False)
        self._lock.acquire()
        self.folder.mkdir()

    def close(self) -> None:
        remove(self.folder)
        self._lock.release()
        if not self.folder.exists():
            remove(self.folder.with_suffix(".lock"))
        self._sweeper.join()


def _sweep(locks: list[Path]) -> None:
    for lock in locks:
        with suppress(OSError), FileLock(lock, timeout=0):  # held, if its server is alive
            remove(lock.with_suffix(""))
            remove(lock)


def remove(path: Path | str) -> None:
    """Remove a file, link or tree, even one that a command has made read-only. Links are not followed."""
    with suppress(OSError):
        if not stat.S_ISDIR(os.lstat(path).st_mode):
            os.unlink(path)
            return
        shutil.rmtree(path, ignore_errors=True)
        os.chmod(path, 0o700)
        for entry in list(os.scandir(path)):
            if not entry.is_symlink():
                os.chmod(entry, 0o700)
            remove(entry.path)
        os.rmdir(path)


def fresh(folder: Path) -> Path:
    remove(folder)
    folder.mkdir(parents=True, exist_ok=True)
    return folder
