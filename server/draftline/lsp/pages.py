"""Text that is too long for a message, opened as a document in Draftline's own folder."""

import itertools
import os
import time
from pathlib import Path

from lsprotocol import types

from draftline.folders import state_folder
from draftline.lsp.rpc import Connection

DAY = 86_400


class Pages:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._numbers = itertools.count(1)
        self._written: list[Path] = []

    def show(self, name: str, text: str, take_focus: bool) -> None:
        folder = state_folder() / "pages"
        folder.mkdir(exist_ok=True)
        if not self._written:
            for left in folder.iterdir():
                if left.stat().st_mtime < time.time() - DAY:
                    left.unlink(missing_ok=True)
        # A new name each time: editors do not reload a document that they have open.
        path = folder / f"{os.getpid()}-{next(self._numbers)}-{name}"
        path.write_bytes(text.encode(errors="replace"))
        self._written.append(path)
        params = types.ShowDocumentParams(path.as_uri(), take_focus=take_focus)
        self._connection.post(types.WINDOW_SHOW_DOCUMENT, params)

    def close(self) -> None:
        for path in self._written:
            path.unlink(missing_ok=True)
