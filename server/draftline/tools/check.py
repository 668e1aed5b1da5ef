"""Runs the project's check on the draft, and keeps the badge that the proposal carries."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from draftline.errors import DraftlineError
from draftline.shadow.command import Command, Result
from draftline.shadow.failures import new_failures
from draftline.tools.approval import approve_check, check_is_approved
from draftline.tools.suggest_check import suggest_check
from draftline.tools.tool import Context
from draftline.workspace.workspace import Workspace

State = Literal["passed", "failed", "already_failing", "untrusted", "running", "not_run"]

LABELS: dict[State, str] = {
    "passed": "check passed",
    "failed": "check failed",
    "already_failing": "check was already failing",
    "untrusted": "check cannot be trusted",
    "running": "check running",
    "not_run": "check not run",
}
NO_COMMAND = "No test command was found in this project. Name one in the `check` setting."
NOT_FOUND = 127  # a shell's status for a missing program


@dataclass(frozen=True)
class Badge:
    """`output` is the exit status with the head and tail of the output, or else why the check did not run."""

    state: State = "not_run"
    stale: bool = False
    command: str = ""
    label: str = LABELS["not_run"]
    output: str = ""


class Check:
    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change = on_change
        self._badge = Badge()
        self._fingerprint = 0
        self._denied: set[str] = set()
        self._turn = asyncio.Lock()

    def badge(self, workspace: Workspace) -> Badge:
        badge = self._badge
        if badge.state in ("not_run", "running") or workspace.fingerprint() == self._fingerprint:
            return badge
        return replace(badge, stale=True, label=f"{badge.label} (stale)")

    async def run(self, context: Context, asked: bool = False) -> Badge:
        """`asked` is the user's own wish, which offers again a command that they have denied."""
        async with self._turn:
            command = ""
            try:
                command = await _command(context)
                await self._approve(context, command, asked)
                context.workspace.draft.refresh()
                self._fingerprint = context.workspace.fingerprint()
                self._set("running", command)
                state, output = await _judge(context, command)
                self._set(state, command, output)
            except DraftlineError as error:
                self._set("not_run", command, str(error))
            finally:
                if self._badge.state == "running":
                    self._set("not_run", command, "The check was stopped.")
            return self.badge(context.workspace)

    async def _approve(self, context: Context, command: str, asked: bool) -> None:
        if objection := await context.shadow.objection(Command(command)):
            raise DraftlineError(f"The check cannot run: {objection}.")
        if await check_is_approved(context, command):
            return
        if (command in self._denied and not asked) or not await approve_check(context, command):
            self._denied.add(command)
            raise DraftlineError("The check was not allowed. Rerun it to be asked again.")
        self._denied.discard(command)

    def _set(self, state: State, command: str, output: str = "") -> None:
        self._badge = Badge(state, False, command, LABELS[state], output)
        self._on_change()


async def _command(context: Context) -> str:
    root = context.workspace.root
    if command := context.settings.check or (root and await asyncio.to_thread(suggest_check, root)):
        return command
    raise DraftlineError(NO_COMMAND)


async def _judge(context: Context, command: str) -> tuple[State, str]:
    drafted = bool(context.workspace.draft.files)
    result = await _run(context, Command(command), context.show)
    if result.doubt:
        return "untrusted", f"This result cannot be trusted: {result.doubt}.\n{result.report}"
    if result.status == 0:
        return "passed", result.report
    base = result
    if drafted:
        context.show("\nRunning it without the draft, to compare.\n")
        base = await _run(context, Command(command, draft=False), lambda _: None)
    new = await asyncio.to_thread(new_failures, base.output, result.output)
    if new or base.status != result.status:
        return "failed", result.report
    return "not_run" if result.status == NOT_FOUND else "already_failing", result.report


async def _run(context: Context, command: Command, show: Callable[[str], None]) -> Result:
    settings = context.settings
    return await context.shadow.run(
        command, seconds=settings.command_timeout, keys=settings.secrets, show=show
    )
