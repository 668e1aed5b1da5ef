"""What a command did to source files, as texts before and after."""

import os
import stat
from dataclasses import dataclass
from pathlib import Path

from draftline.shadow.view import Files, Touched, read

MAX_FILES = 1_000
MAX_BYTES = 5_000_000
MAX_TOTAL_BYTES = 50_000_000


@dataclass(frozen=True)
class Change:
    """None is no file. A change with a `refusal` cannot be proposed, and carries no contents."""

    path: Path
    before: bytes | None = None
    after: bytes | None = None
    refusal: str = ""


def changes(touched: Touched, laid: Files, secrets: list[Path], started_ns: int) -> list[Change]:
    """Stops at one more than MAX_FILES."""
    blanked, room = set(secrets), MAX_TOTAL_BYTES
    found: list[Change] = []
    for path, place in sorted(touched.items()):
        if path in blanked:
            if place and place.lstat().st_size:
                found.append(Change(path, refusal="a secret file"))
        elif change := _change(path, place, laid, started_ns):
            room -= len(change.before or b"") + len(change.after or b"")
            found.append(change if room >= 0 else Change(path, refusal="too much changed at once"))
        if len(found) > MAX_FILES:
            break
    return found


def _change(path: Path, place: Path | None, laid: Files, started_ns: int) -> Change | None:
    new = place.lstat() if place else None
    old = path.lstat() if path not in laid and os.path.lexists(path) else None
    for status in filter(None, (new, old)):
        if not stat.S_ISREG(status.st_mode):
            return Change(path, refusal="not a regular file")
        if status.st_size > MAX_BYTES:
            return Change(path, refusal="too large")
    try:
        before, after = laid[path] if path in laid else read(path), place.read_bytes() if place else None
    except PermissionError:
        return Change(path, refusal="not readable")
    if before == after:
        return None
    if old and old.st_ctime_ns > started_ns:
        # The text that the command started from is gone, and its version would undo the user's.
        return Change(path, refusal="changed on disk meanwhile")
    return Change(path, before, after)
