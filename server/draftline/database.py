"""Versioned SQLite files in the state folder, shared safely between processes."""

import sqlite3

from draftline.errors import DraftlineError
from draftline.folders import state_folder


def open_database(name: str, version: int, schema: str) -> sqlite3.Connection:
    """Open or create `name`. The schema's statements must be idempotent."""
    path = state_folder() / name
    path.touch(mode=0o600)
    try:
        db = sqlite3.connect(path, timeout=10, check_same_thread=False)
        (found,) = db.execute("PRAGMA user_version").fetchone()
        if found > version:
            db.close()
            raise DraftlineError(f"{path} was written by a newer Draftline. Upgrade Draftline to open it.")
        if found == 0:
            db.execute("PRAGMA journal_mode = WAL")
            db.executescript(f"BEGIN IMMEDIATE; {schema}; PRAGMA user_version = {version}; COMMIT")
        db.executescript("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
    except sqlite3.DatabaseError as error:
        raise DraftlineError(f"Cannot open {path}: {error}. Move it aside to start a new one.") from error
    return db
