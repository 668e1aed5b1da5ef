"""What the user has changed since their last commit, unsaved text included."""

import difflib
import os
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from draftline.errors import DraftlineError
from draftline.workspace import disk
from draftline.workspace.gate import Gate
from draftline.workspace.lines import bare, split

MOST_FILES = 100


def uncommitted(gate: Gate, unsaved: dict[Path, bytes | None]) -> str:
    """A unified diff of the files that the gate allows. Blocks: use a thread.

    `git diff` would run programs that the repository configures, so git only lists files and
    prints stored objects here.
    """
    if not gate.roots:
        raise DraftlineError("@diff needs an open folder.")
    root = gate.roots[0]
    parts: list[str] = []
    # Even listing runs a file through its filter when the file's time says nothing.
    keys = os.fsdecode(_git(root, "config", "--list", "--name-only", "-z")).split("\0")
    filters = [key for key in keys if key.startswith("filter.")]
    listing = ("diff-index", "--name-only", "--relative", "--ignore-submodules", "-z", "HEAD")
    changed = os.fsdecode(_git(root, *listing, off=filters)).split("\0")
    tracked = set(os.fsdecode(_git(root, "ls-files", "-z")).split("\0"))
    buffered = [name for name in map(gate.name, unsaved) if name in tracked]
    for name in sorted({*filter(None, changed), *buffered}):
        path = root / name
        if len(parts) < MOST_FILES and not path.is_symlink() and gate.allows(path):
            with suppress(DraftlineError, UnicodeDecodeError):
                data = unsaved.get(path)
                now = data.decode("utf-8-sig") if data is not None else disk.read_text(path) or ""
                if diff := _diff(name, _committed(root, name), now):
                    parts.append(diff)
    return "\n".join(parts)


def _committed(root: Path, name: str) -> str:
    try:
        return _git(root, "cat-file", "blob", f"HEAD:./{name}").decode("utf-8-sig")
    except DraftlineError:
        return ""  # added since


def _diff(name: str, before: str, after: str) -> str:
    old, new = ([bare(line) for line in split(text)] for text in (before, after))
    return "\n".join(difflib.unified_diff(old, new, f"a/{name}", f"b/{name}", lineterm=""))


def _git(root: Path, *arguments: str, off: Sequence[str] = ()) -> bytes:
    """With the settings in `off` blank, no fsmonitor program, and no fetch of a missing object."""
    command, off = ["git", *arguments], ["core.fsmonitor", *off]
    environment = os.environ | {"GIT_ALLOW_PROTOCOL": "none", "GIT_CONFIG_COUNT": str(len(off))}
    for n, key in enumerate(off):
        environment |= {f"GIT_CONFIG_KEY_{n}": key, f"GIT_CONFIG_VALUE_{n}": ""}
    try:
        return subprocess.run(
            command, cwd=root, env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=True
        ).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        raise DraftlineError("@diff needs git, and a repository with a commit.") from error
