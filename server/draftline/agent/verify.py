"""Running the project's check when the model has finished, and letting it mend what it broke."""

import os
from collections.abc import Awaitable, Callable
from dataclasses import replace

from draftline.agent.context import clip
from draftline.agent.events import Called, Event, Output, Result
from draftline.agent.turn import Turn
from draftline.models.protocol import ToolCall
from draftline.tools.check import Badge, Check
from draftline.tools.tool import Context
from draftline.workspace.workspace import Workspace


def proposed(workspace: Workspace) -> set[int]:
    return {hunk.id for _, hunk in workspace.draft.pending()}


async def verify(turn: Turn, check: Check, work: Callable[[Turn, str], Awaitable[None]]) -> None:
    workspace = turn.context.workspace
    for tries_left in reversed(range(turn.context.settings.check_tries + 1)):
        badge = await run_check(check, turn.context, turn.emit)
        if badge.state != "failed" or not tries_left:
            return
        before = proposed(workspace)
        output = clip(badge.output, turn.context.room // 2)
        await work(turn, f"The check `{badge.command}` fails with your changes. Fix them.\n{output}")
        if proposed(workspace) == before or not workspace.draft.files:
            return


async def run_check(
    check: Check, context: Context, emit: Callable[[Event], None], asked: bool = False
) -> Badge:
    """The user sees the check as a tool call, from its first output on."""
    id, begun = f"check-{os.urandom(4).hex()}", False

    def show(text: str) -> None:
        nonlocal begun
        if not begun:
            begun = True
            emit(Called(ToolCall(id, "check", {"command": check.badge(context.workspace).command})))
        emit(Output(id, text))

    result = Result(id, "Stopped by the user.", failed=True)
    try:
        badge = await check.run(replace(context, show=show), asked)
        result = Result(id, badge.label, failed=badge.state != "passed")
        return badge
    finally:
        if begun:
            emit(result)
