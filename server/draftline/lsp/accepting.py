"""An accept in an editor: the edit, then saving what the user has no tab for, then any new errors."""

import asyncio
from collections import Counter
from pathlib import Path

from draftline.agent.agent import Agent
from draftline.agent.events import Notice
from draftline.agent.prompts import FIX
from draftline.lsp.editor import LspEditor
from draftline.lsp.view import View
from draftline.user import Diagnostic
from draftline.workspace.review import Outcome, Selection

# Other language servers need a moment to see the new text.
LOOKS_AFTER = (1.0, 2.0, 4.0)


class Accepting:
    def __init__(self, agent: Agent, editor: LspEditor, view: View) -> None:
        self._agent, self._editor, self._view = agent, editor, view
        # Files that only an accept opened, with their text then. They count as closed until typed in.
        self._loaded: dict[Path, int] = {}
        self._watching: asyncio.Task[None] | None = None

    async def accept(self, selection: Selection, save: bool) -> Outcome:
        agent = self._agent
        chosen = agent.review.select(selection)
        unopened = {file for file in chosen if not file.exists or self._unopened(file.path)}
        paths = {file: file.path for file in chosen}
        before = asyncio.create_task(self._view.diagnostics()) if chosen else None
        outcome = await agent.review.accept(selection, self._editor)
        self._view.flush()
        unasked = [
            f.path for f in chosen if f.path in outcome.changed and (f in unopened or f.path != paths[f])
        ]
        self._loaded |= {file.path: self._hash(file.path) for file in unopened}
        await self._editor.save(
            [path for path in (outcome.changed if save else unasked) if path.is_absolute()]
        )
        if before and outcome.changed:
            if self._watching:
                self._watching.cancel()
            self._watching = asyncio.create_task(self._watch(before, outcome.changed))
        if outcome.problems:
            agent.emit(Notice("\n".join(outcome.problems), "error"))
        elif outcome.skipped:
            agent.emit(Notice(_skipped(len(outcome.skipped)), "warning"))
        return outcome

    def _unopened(self, path: Path) -> bool:
        return path not in self._agent.workspace.buffers or self._loaded.pop(path, None) == self._hash(path)

    def _hash(self, path: Path) -> int:
        buffer = self._agent.workspace.buffers.get(path)
        return hash((id(buffer), buffer and buffer.version))

    async def _watch(self, before: asyncio.Task[list[Diagnostic]], paths: list[Path]) -> None:
        known = Counter((d.path, d.message) for d in await before)
        for seconds in LOOKS_AFTER:
            await asyncio.sleep(seconds)
            errors = [d for d in await self._view.diagnostics() if d.path in paths and d.severity == "error"]
            fresh = Counter((d.path, d.message) for d in errors) - known
            if errors := [d for d in errors if (d.path, d.message) in fresh]:
                self._view.offer_fix(errors, FIX)
                return


def _skipped(count: int) -> str:
    return (
        f"{count} left pending. A conflict with your own edits can be redone or rejected, "
        "and a deletion made by a command must be accepted on its own."
    )
