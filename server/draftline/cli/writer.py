"""The terminal's stand-in for an editor: the only code that writes the user's files, after an accept."""

import os
import shutil
import tempfile
from pathlib import Path

from draftline.errors import DraftlineError
from draftline.workspace import disk
from draftline.workspace.file_draft import FileDraft
from draftline.workspace.hunk import Hunk, applied
from draftline.workspace.workspace import Workspace


class Writer:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    async def sync(self, paths: list[Path]) -> None:
        """The disk is all there is."""

    async def edit(self, file: FileDraft, hunks: list[Hunk]) -> None:
        path = file.path
        data = disk.encode(path, "".join(applied(file.base, hunks)))
        try:
            if file.exists:
                _replace(path, data)
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("xb") as new:
                    new.write(data)
        except OSError as error:
            raise DraftlineError(f"Cannot write it: {error.strerror}.") from error
        self._workspace.draft.reload(file)

    async def move(self, path: Path, to: Path | None) -> None:
        try:
            if to:
                to.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(path, to)
            else:
                path.unlink()
        except OSError as error:
            raise DraftlineError(f"Cannot {'rename' if to else 'delete'} it: {error.strerror}.") from error


def _replace(path: Path, data: bytes) -> None:
    """All or nothing, so that a full disk loses no text."""
    if not os.access(path, os.W_OK):
        raise DraftlineError("It is read-only. Make it writable, then accept again.")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".draftline-") as folder:
        new = Path(shutil.copy2(path, folder))
        new.write_bytes(data)
        ours, theirs = new.stat(), path.stat()
        if theirs.st_nlink == 1 and (ours.st_uid, ours.st_gid) == (theirs.st_uid, theirs.st_gid):
            new.replace(path)
        else:
            path.write_bytes(data)  # Replacing it would cut its hard links, or change its owner.
