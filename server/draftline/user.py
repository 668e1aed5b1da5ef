"""The person at the other end, as the core sees them through an editor or a terminal."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

ALLOW = "Allow"
DENY = "Deny"


@dataclass(frozen=True)
class Question:
    """Something that needs a yes. `detail` (a command, a URL) is always shown whole, as plain text."""

    kind: Literal["command", "tool", "trust", "download"]
    title: str
    detail: str = ""
    choices: tuple[str, ...] = (ALLOW, DENY)
    show_diff: bool = False


@dataclass(frozen=True)
class Place:
    """A line of the user's own text, counted from 0."""

    path: Path
    line: int


@dataclass(frozen=True)
class Diagnostic:
    path: Path
    line: int
    severity: str
    message: str


class User:
    """By default nobody is there: every question is denied and nothing is known."""

    async def choose(self, question: Question) -> str:
        """One of the question's choices; DENY when there is no answer."""
        return DENY

    def typed_input(self) -> AsyncIterator[str] | None:
        """Text typed for a running command, until the user ends it. None where they cannot type."""
        return None

    async def diagnostics(self) -> list[Diagnostic]:
        """What the editor's other language servers report now."""
        return []

    async def references(self, place: Place, column: int) -> tuple[list[Place], list[Place]]:
        """Definitions of and references to the symbol at a string index in a line, from those servers."""
        return [], []
