"""The tools that each source last listed, kept so that none need start before its first call."""

import json
from contextlib import closing
from dataclasses import asdict

from draftline.database import open_database
from draftline.models.protocol import ToolSpec

FILE = "tools.sqlite3"
VERSION = 1
SCHEMA = "CREATE TABLE IF NOT EXISTS listings (digest TEXT PRIMARY KEY, tools TEXT NOT NULL)"


def recall(digest: str) -> list[ToolSpec] | None:
    with closing(open_database(FILE, VERSION, SCHEMA)) as db:
        row = db.execute("SELECT tools FROM listings WHERE digest = ?", (digest,)).fetchone()
    return [ToolSpec(**spec) for spec in json.loads(row[0])] if row else None


def keep(digest: str, tools: list[ToolSpec]) -> None:
    with closing(open_database(FILE, VERSION, SCHEMA)) as db, db:
        db.execute(
            "INSERT OR REPLACE INTO listings VALUES (?, ?)", (digest, json.dumps(list(map(asdict, tools))))
        )
