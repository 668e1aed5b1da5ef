"""The names of the project's files, as the agent sees them."""

import glob
import re
from collections.abc import Iterable, Iterator
from fnmatch import translate
from pathlib import Path

import rignore

from draftline.workspace.gate import Gate


def walk(folder: Path, depth: int | None = None) -> Iterator[Path]:
    """Files and folders under `folder` that no ignore file excludes. Blocks: use a thread."""
    entries = rignore.walk(
        folder,
        ignore_hidden=False,
        require_git=False,
        max_depth=depth,
        should_exclude_entry=lambda path: path.name == ".git",
    )
    return (path for path in entries if path != folder)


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
    added = [path for path, exists in overlay.items() if exists and path.is_relative_to(folder)]
    paths: Iterable[Path] = {*added, *(walk(folder) if folder.is_dir() else ())}
    start = len(folder.as_posix().rstrip("/")) + 1
    found = [
        p for p in paths if overlay.get(p, True) and (not pattern or pattern.match(p.as_posix()[start:]))
    ]
    folders = {path.parent for path in found}
    found = sorted((p for p in found if p not in folders), key=lambda p: (len(p.parts), p.as_posix()))
    names = [gate.name(p) + "/" * p.is_dir() for p in found[:limit] if gate.allows(p)]
    return sorted(names), max(len(found) - limit, 0)
