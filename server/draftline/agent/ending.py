"""What the user is told when a turn ends. It comes from the draft, never from the model's words."""

import asyncio
import logging

from draftline.agent.events import Ended
from draftline.agent.turn import Halt
from draftline.agent.verify import proposed
from draftline.errors import DraftlineError
from draftline.tools.check import Badge
from draftline.workspace.workspace import Workspace


def ending(
    work: asyncio.Task[None], workspace: Workspace, before: set[int], badge: Badge, read_only: bool
) -> Ended:
    """`before` holds the ids of the hunks that were pending when the turn began."""
    draft = workspace.draft
    names = [workspace.gate.name(file.path) for file, hunk in draft.pending() if hunk.id not in before]
    turn, changed = draft.turn, tuple(dict.fromkeys(names))
    if work.cancelled():
        return Ended(turn, "stopped", "Stopped.", changed)
    if isinstance(error := work.exception(), Halt):
        return Ended(turn, "stopped", str(error), changed)
    if isinstance(error, DraftlineError):
        return Ended(turn, "failed", str(error), changed)
    if error:
        logging.getLogger(__name__).error("The turn failed", exc_info=error)
        return Ended(turn, "failed", f"Draftline itself failed with {error!r}. The draft is kept.", changed)
    if names:
        where = changed[0] if len(changed) == 1 else f"{len(changed)} files"
        text = f"{len(names)} change{'s' * (len(names) > 1)} proposed in {where}: {badge.label}."
        return Ended(turn, "done", text, changed)
    decided = any(decision.hunk.turn == turn for decision in draft.decisions)
    quiet = read_only or decided or before - proposed(workspace)
    return Ended(turn, "done", "" if quiet else "Finished: no changes proposed.")
