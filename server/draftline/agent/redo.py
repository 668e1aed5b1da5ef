"""Asking for one hunk again: after a conflict, or with the user's comment on it."""

from draftline.agent.agent import Agent
from draftline.agent.ask import Ask
from draftline.agent.context import describe
from draftline.agent.markdown import fenced
from draftline.errors import DraftlineError
from draftline.workspace.review import Selection


def redo(agent: Agent, id: int, comment: str) -> None:
    chosen = agent.review.select(Selection(hunk=id))
    if not chosen:
        raise DraftlineError("That change is no longer pending.")
    ((file, [hunk]),) = chosen.items()
    name, change = agent.workspace.gate.name(file.path), fenced(describe(hunk, 4_000), "diff")
    why = comment.strip() or ("I have edited those lines since." if hunk.conflict else "Find a better way.")
    agent.review.reject(Selection(hunk=id))
    agent.workspace.draft.decisions.pop()  # The prompt says it.
    agent.ask(
        Ask(f"Redo this change to {name} on the text as it is now. {why}\n{change}", file.path, hunk.start)
    )
