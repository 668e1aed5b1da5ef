"""Keeps the live conversation and its pending hunks in history, from a thread of its own."""

import asyncio
import os
import sqlite3
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from draftline.agent.events import Asked, Ended, Event, Found, Notice, Stored
from draftline.agent.history import History
from draftline.errors import DraftlineError
from draftline.workspace.snapshot import Snapshot, restore, snapshot
from draftline.workspace.workspace import Workspace

T = TypeVar("T")

# A file is stored whole with its hunks, so a run of edits to a large one is stored less often.
REST_PER_LINE = 25e-6
LONGEST_REST = 2.0


class Journal:
    """`id` is empty until a conversation has begun."""

    def __init__(self, history: History, workspace: Workspace, emit: Callable[[Event], None]) -> None:
        self.history = history
        self.id = ""
        self._workspace, self._emit = workspace, emit
        self._thread = ThreadPoolExecutor(1)
        self._owner = ""  # the conversation under which the pending hunks are stored
        self._saved: dict[str, list[int]] = {}
        self._rested = 0.0
        self._due = self._warned = False
        workspace.listeners.append(self._draft_changed)

    async def read(self, function: Callable[..., T], *arguments: object) -> T:
        """Run a method of History after every write so far."""
        self._save()
        return await asyncio.wrap_future(self._thread.submit(function, *arguments))

    def record(self, event: Stored, found: list[Found]) -> None:
        if isinstance(event, Asked):
            self.id = self.id or os.urandom(4).hex()
        if isinstance(event, Ended):
            self._save()
        if not self.id:
            return  # A check can run before any turn.
        self._write(
            self.history.append, self.id, [event, *found] if isinstance(event, Asked) else [*found, event]
        )
        if self._owner != self.id:
            self._write(self.history.hand_over, self._owner, self.id)
            self._owner = self.id

    async def open(self, id: str) -> list[Event]:
        """Take over a stored conversation. The hunks pending now stay with their own."""
        await self.read(self.history.hold, id)
        events = await self.read(self.history.events, id)
        files = await self.read(self.history.proposal, id)
        draft = self._workspace.draft
        draft.files.clear()
        draft.decisions.clear()
        self.id = self._owner = id
        self._saved = {file["path"]: [] for file in files}
        for file in files:
            restore(self._workspace, file)
        self._workspace.changed(edited=True)
        return events

    async def forget(self, id: str) -> None:
        await self.read(self.history.forget, id)
        if id == self._owner:
            self._owner, self._saved = "", {}

    async def close(self) -> None:
        await self.read(self.history.close)
        self._owner = ""
        self._thread.shutdown()

    def _draft_changed(self) -> None:
        if not self._due:
            self._due = True
            asyncio.get_running_loop().call_later(max(self._rested - time.monotonic(), 0), self._save)

    def _save(self) -> None:
        # Typing needs no write: stored hunks are rebased when they come back.
        self._due = False
        files = {str(path): file for path, file in self._workspace.draft.files.items()}
        now = {path: [hunk.id for hunk in file.pending] for path, file in files.items()}
        if self._owner and now != self._saved:
            changed: dict[str, Snapshot | None] = dict.fromkeys(self._saved.keys() - now.keys())
            changed |= {path: snapshot(files[path]) for path in now if now[path] != self._saved.get(path)}
            self._saved = now
            lines = sum(len(file["base"]) + 20 * len(file["hunks"]) for file in changed.values() if file)
            self._rested = time.monotonic() + min(lines * REST_PER_LINE, LONGEST_REST)
            self._write(self.history.save, self._owner, changed)

    def _write(self, function: Callable[..., None], *arguments: object) -> None:
        loop = asyncio.get_running_loop()

        def write() -> None:
            try:
                function(*arguments)
            except (DraftlineError, sqlite3.Error, OSError) as error:
                if not self._warned:
                    self._warned = True
                    notice = Notice(f"This conversation is not being saved. {error}", "warning")
                    loop.call_soon_threadsafe(self._emit, notice)

        self._thread.submit(write)
