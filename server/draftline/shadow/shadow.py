"""Runs commands on the draft, in a throwaway view of the project."""

import asyncio
import os
import re
import threading
from collections.abc import AsyncIterator, Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from draftline.errors import DraftlineError
from draftline.shadow import process
from draftline.shadow.command import Backend, Command, Result
from draftline.shadow.environment import SHORTEST_KEY
from draftline.workspace.draft import Decision
from draftline.workspace.workspace import Workspace

if TYPE_CHECKING:
    from draftline.shadow.stage import Stage

T = TypeVar("T")

MAX_COMMAND_BYTES = 100_000
DESCRIPTIONS = {
    "overlay": "sandboxed, on an overlay",
    "sandboxed-copy": "sandboxed, on a private copy",
    "copy": "not sandboxed, on a private copy",
}


class Shadow:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._stage: Stage | None = None
        self._rejected = False
        self._decision: Decision | None = None
        self._turn = asyncio.Lock()
        self._closed = threading.Event()
        # One thread, so that file work left over from a stopped run ends before the next run's begins.
        self._thread = ThreadPoolExecutor(1, "shadow")
        workspace.listeners.append(self._note_rejection)

    async def backend(self) -> Backend:
        async with self._turn:
            return (await self._ready()).backend

    async def describe(self) -> str:
        backend = await self.backend()
        return DESCRIPTIONS[backend.kind] + (f" ({backend.reason})" if backend.reason else "")

    async def objection(self, command: Command) -> str:
        """Why a command cannot run on the draft, if it cannot. Worth knowing before the user is asked."""
        from draftline.shadow.relocate import Relocation

        if not command.text.strip() or re.search("[\0\ud800-\udfff]", command.text):
            return "it is empty or holds a character that no command can"
        if len(command.text.encode()) > MAX_COMMAND_BYTES:
            return f"it is over {MAX_COMMAND_BYTES:,} bytes; write it to a file and run that"
        roots = {root: root for root in self._roots()}
        if not (await self.backend()).sandboxed and Relocation(roots).mentions(command.text):
            return "the project's absolute path leads to the original files here; use relative paths"
        return ""

    async def run(
        self,
        command: Command,
        *,
        seconds: float,
        keys: Collection[str] = (),
        show: Callable[[str], None] = lambda _: None,
        typed: AsyncIterator[str] | None = None,
    ) -> Result:
        """Run a command that the user has approved. `keys` are kept out of its environment."""
        async with self._turn:
            stage = await self._ready()
            files = self._workspace.overlay(draft=command.draft)
            if self._rejected:
                self._rejected = False
                self._thread.submit(stage.forget_outputs)
            try:
                launch = await self._work(lambda: stage.prepare(command, files, keys))
                end = await process.run(launch, seconds, show, typed)
                changes = await self._work(lambda: stage.collect(command))
                doubt = await self._work(lambda: stage.doubt(command, launch))
            except OSError as error:
                raise DraftlineError(f"The command could not run in the shadow: {error}.") from error
            if launch.sandboxed and end.status == 1 and re.fullmatch(r"bwrap: .*\n", end.output):
                raise DraftlineError(f"The sandbox did not start ({end.output.strip()}). Try again.")
            log = stage.restored(command, end.output)
            for key in (key for key in keys if len(key) >= SHORTEST_KEY):
                log = log.replace(key, "[hidden]")
            return Result(end.status, end.reason, log, changes, doubt or self._out_of_view(command))

    def close(self) -> None:
        self._closed.set()
        self._thread.shutdown(cancel_futures=True)
        if self._stage:
            self._stage.close()
            self._stage = None

    def _out_of_view(self, command: Command) -> str:
        gate = self._workspace.gate
        for path in self._workspace.draft.paths() if command.draft else ():
            if not gate.root_of(path):
                return f"{gate.name(path)} is outside the workspace, so its edits were not in view"
        return ""

    def _note_rejection(self) -> None:
        """Build outputs may hold the text of a rejected hunk."""
        for last in self._workspace.draft.decisions[-1:]:
            self._rejected |= last is not self._decision and last.verdict == "rejected"
            self._decision = last

    def _roots(self) -> list[Path]:
        if self._workspace.root is None:
            raise DraftlineError("Commands need a project. Open a folder first.")
        return list(dict.fromkeys([self._workspace.root, *self._workspace.gate.roots]))

    async def _ready(self) -> "Stage":
        roots = self._roots()
        return await self._work(lambda: self._stage_for(roots))

    def _stage_for(self, roots: list[Path]) -> "Stage":
        from draftline.shadow.stage import CHOICES, Stage

        if self._stage and self._stage.roots != roots:
            self._stage.close()
            self._stage = None
        if not self._stage:
            wanted = os.environ.get("DRAFTLINE_SHADOW") or CHOICES[0]
            if wanted not in CHOICES:
                raise DraftlineError(f"DRAFTLINE_SHADOW is {wanted!r}. Use one of: {', '.join(CHOICES)}.")
            self._stage = Stage(roots, wanted, self._closed)
        return self._stage

    async def _work(self, function: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, function)
