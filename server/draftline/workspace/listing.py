"""The names of the project's files, as the agent sees them."""

import glob
import heapq
import os
import re
import subprocess
from fnmatch import translate
from pathlib import Path

from draftline.workspace.gate import Gate
from draftline.workspace.ripgrep import WALKING, program


def split_glob(pattern: str) -> tuple[str, re.Pattern[str] | None]:
    """The folder before the first wildcard, and what paths below it must match. `*` crosses folders."""
    parts = pattern.split("/")
    fixed = next((n for n, part in enumerate(parts) if glob.has_magic(part)), len(parts))
    rest = "/".join(parts[fixed:]).replace("**/", "*")
    return "/".join(parts[:fixed]) or ".", re.compile(translate(rest)) if rest else None


def matching(
    gate: Gate, folder: Path, pattern: re.Pattern[str] | None, overlay: dict[Path, bool], limit: int
) -> tuple[list[str], int]:
    """Up to `limit` file names, shallow ones first, and how many more there are. Blocks: use a thread.

    `overlay` says of each open or drafted path whether it exists.
    """
    names = _on_disk(folder) if folder.is_dir() else {"."} if folder.exists() else set()
    for path, exists in overlay.items():
        if path.is_relative_to(folder):
            (names.add if exists else names.discard)(path.relative_to(folder).as_posix())
    found = list(filter(pattern.match, names) if pattern else names)
    first = heapq.nsmallest(limit, found, key=lambda name: (name.count("/"), name))
    shown = sorted(gate.name(path) for name in first if gate.allows(path := folder / name))
    return shown, len(found) - len(first)


def _on_disk(folder: Path) -> set[str]:
    command = [program(), *WALKING, "--files", "--null", "--path-separator=/"]
    listed = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    return set(os.fsdecode(listed.stdout).split("\0")[:-1])
