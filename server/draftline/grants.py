"""What the user has said yes to, per project. It is kept in their state, never in the repository."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from draftline.database import open_database

Kind = Literal["command", "check", "dotenv", "tools"]

VERSION = 1
SCHEMA = """
CREATE TABLE IF NOT EXISTS grants (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project TEXT NOT NULL, kind TEXT NOT NULL, subject TEXT NOT NULL,
    UNIQUE (project, kind, subject)
)"""


@dataclass(frozen=True)
class Grant:
    id: int
    project: str
    kind: Kind
    subject: str


def _run(statement: str, *values: object) -> list[Any]:
    with closing(open_database("grants.sqlite3", VERSION, SCHEMA)) as db, db:
        return db.execute(statement, values).fetchall()


def grant(project: Path, kind: Kind, subject: str) -> None:
    _run("INSERT OR IGNORE INTO grants VALUES (NULL, ?, ?, ?)", str(project), kind, subject)


def granted(project: Path, kind: Kind, subject: str) -> bool:
    return any(g.kind == kind and g.subject == subject for g in grants(project))


def grants(project: Path) -> list[Grant]:
    return [Grant(*row) for row in _run("SELECT * FROM grants WHERE project = ? ORDER BY id", str(project))]


def revoke(project: Path, grant_id: int) -> bool:
    return bool(_run("DELETE FROM grants WHERE project = ? AND id = ? RETURNING id", str(project), grant_id))
