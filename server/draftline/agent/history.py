"""Conversations and their pending proposals in SQLite. Every method blocks."""

import json
import sqlite3
import time
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from draftline.agent.events import Asked, Event, Stored
from draftline.agent.records import from_record, to_record
from draftline.agent.redact import redact
from draftline.database import open_database
from draftline.errors import DraftlineError
from draftline.folders import state_folder
from draftline.workspace.snapshot import Snapshot

VERSION = 1
SCHEMA = """
CREATE TABLE IF NOT EXISTS conversations (
    id TEXT PRIMARY KEY, project TEXT NOT NULL, client TEXT NOT NULL,
    title TEXT NOT NULL, updated REAL NOT NULL
);
CREATE TABLE IF NOT EXISTS events (
    number INTEGER PRIMARY KEY,
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE, event TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS events_by_conversation ON events (conversation);
CREATE TABLE IF NOT EXISTS proposals (
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    path TEXT NOT NULL, hunks INTEGER NOT NULL, file TEXT NOT NULL,
    PRIMARY KEY (conversation, path)
)"""

if TYPE_CHECKING:
    from filelock import BaseFileLock


@dataclass(frozen=True)
class Listed:
    id: str
    title: str
    updated: float
    pending: int
    client: str


class History:
    """One project's conversations. `client` is `editor` or `terminal`."""

    def __init__(self, project: str, client: str = "terminal") -> None:
        self.project, self.client = project, client
        self.secrets: list[str] = []
        self._held: tuple[str, BaseFileLock] | None = None

    @cached_property
    def _db(self) -> sqlite3.Connection:
        return open_database("history.sqlite3", VERSION, SCHEMA)

    def conversations(self) -> list[Listed]:
        rows = self._db.execute(
            "SELECT id, title, updated,"
            " (SELECT coalesce(sum(hunks), 0) FROM proposals WHERE conversation = id),"
            " client FROM conversations WHERE project = ? ORDER BY updated DESC",
            (self.project,),
        )
        return [Listed(*row) for row in rows]

    def unfinished(self) -> str | None:
        """This client's last conversation, if it has hunks pending or broke off in mid-turn."""
        last = next((listed for listed in self.conversations() if listed.client == self.client), None)
        if not last:
            return None
        (edge,) = self._db.execute(
            "SELECT json_extract(event, '$.type') AS type FROM events"
            " WHERE conversation = ? AND type IN ('asked', 'ended') ORDER BY number DESC LIMIT 1",
            (last.id,),
        ).fetchone()
        return last.id if last.pending or edge == "asked" else None

    def find(self, id: str) -> str:
        """The conversation with this id, or with `last` the newest."""
        for listed in self.conversations():
            if id in (listed.id, "last"):
                return listed.id
        raise DraftlineError(f"This project has no conversation {id!r}. `draftline history` lists them.")

    def events(self, id: str) -> list[Event]:
        rows = self._db.execute("SELECT event FROM events WHERE conversation = ? ORDER BY number", (id,))
        return [from_record(json.loads(event)) for (event,) in rows]

    def proposal(self, id: str) -> list[Snapshot]:
        rows = self._db.execute("SELECT file FROM proposals WHERE conversation = ? ORDER BY rowid", (id,))
        return [json.loads(file) for (file,) in rows]

    def append(self, id: str, events: list[Stored]) -> None:
        with self._db as db:
            if isinstance(event := events[0], Asked):
                self.hold(id)
                title = redact(" ".join(event.prompt.split()), self.secrets)[:80]
                db.execute(
                    "INSERT INTO conversations VALUES (?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE"
                    " SET updated = excluded.updated, client = excluded.client",
                    (id, self.project, self.client, title.encode(errors="replace").decode(), time.time()),
                )
            rows = [(id, self._json(to_record(event))) for event in events]
            db.executemany("INSERT INTO events VALUES (NULL, ?, ?)", rows)

    def save(self, id: str, files: dict[str, Snapshot | None]) -> None:
        with self._db as db:
            for path, file in files.items():
                db.execute("DELETE FROM proposals WHERE conversation = ? AND path = ?", (id, path))
                if file:
                    values = (id, path, len(file["hunks"]), self._json(file))
                    db.execute("INSERT INTO proposals VALUES (?, ?, ?, ?)", values)

    def hand_over(self, old: str, new: str) -> None:
        """Pending hunks go on into a new conversation."""
        with self._db as db:
            db.execute("UPDATE proposals SET conversation = ? WHERE conversation = ?", (new, old))

    def forget(self, id: str) -> None:
        lock = None if self._held and self._held[0] == id else _lock(id)
        with self._db as db:
            db.execute("DELETE FROM conversations WHERE id = ?", (id,))
        self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        if lock:
            lock.release()

    def hold(self, id: str) -> None:
        """Be the one process that writes to this conversation, until another is held or we end."""
        if not self._held or self._held[0] != id:
            held, self._held = self._held, (id, _lock(id))
            if held:
                held[1].release()

    def close(self) -> None:
        if self._held:
            self._held[1].release()
        if db := self.__dict__.pop("_db", None):
            db.close()

    def _json(self, value: object) -> str:
        return redact(json.dumps(value), self.secrets)


def _lock(id: str) -> "BaseFileLock":
    from filelock import FileLock, Timeout

    lock = FileLock(state_folder() / "locks" / id, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise DraftlineError("That conversation is open in another editor. Close it there first.") from None
    return lock
