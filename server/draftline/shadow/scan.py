"""Finds a project's secret files, ignored ones too, and reads again only the folders that have changed."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from draftline.workspace.gate import is_secret

# A folder that changed this recently may change again without its timestamp moving.
SETTLED_NS = 2_000_000_000
SKIPPED = frozenset({".git", "node_modules", "site-packages", "__pycache__"})
MARKERS = frozenset({"pyvenv.cfg", "CACHEDIR.TAG", "conda-meta"})


def is_installed(folder: Path) -> bool:
    """Whether a folder says that it is a virtual environment or a tool's cache."""
    return any(os.path.exists(folder / marker) for marker in MARKERS)


@dataclass(frozen=True, slots=True)
class _Listing:
    changed: int | None
    folders: list[str]
    secrets: list[Path]


class SecretScan:
    """Dependencies are left out: their certificates and test keys are public, and toolchains need them."""

    def __init__(self, root: Path) -> None:
        self._root = str(root)
        self._listings: dict[str, _Listing] = {}

    def secrets(self, skip: frozenset[str]) -> list[Path]:
        listings, waiting = {}, [self._root]
        while waiting:
            folder = waiting.pop()
            try:
                # Adding, removing or renaming an entry moves its folder's timestamps.
                status = os.stat(folder)
                changed = max(status.st_ctime_ns, status.st_mtime_ns)
                listing = self._listings.get(folder)
                if listing is None or listing.changed != changed:
                    listing = self._list(folder, changed, skip)
            except OSError:
                continue
            listings[folder] = listing
            waiting += listing.folders
        self._listings = listings
        return [path for listing in listings.values() for path in listing.secrets]

    def _list(self, folder: str, changed: int, skip: frozenset[str]) -> _Listing:
        settled = time.time_ns() - changed > SETTLED_NS
        folders, secrets, parent = [], [], Path(folder)
        for entry in os.scandir(folder):
            if entry.is_dir(follow_symlinks=False):
                if entry.name not in SKIPPED and entry.path not in skip:
                    folders.append(entry.path)
            elif is_secret(path := parent / entry.name):
                secrets.append(path)
        return _Listing(changed if settled else None, folders, secrets)
