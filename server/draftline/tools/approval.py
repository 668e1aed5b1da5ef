"""Asks the user before a command runs. A remembered yes counts only inside the sandbox."""

import asyncio
import re
import shlex
from dataclasses import dataclass

from draftline.grants import Kind, grant, granted
from draftline.shadow.command import Command
from draftline.tools.tool import Context
from draftline.user import ALLOW, DENY, Question

ALWAYS = "Always allow"
WITH_NETWORK = "Allow with network"
WITH_INPUT = "Allow and type input"

NOT_SANDBOXED = "It is not sandboxed: it runs unreviewed code with full access to your files and network."
# Characters that could make a command look like another.
UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b-\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Approval:
    network: bool = False
    typed: bool = False


async def approve_command(context: Context, command: Command) -> Approval | None:
    """None if the user says no."""
    subject = f"python -c {shlex.quote(command.text)}" if command.python else command.text
    what = "this Python code" if command.python else "this command"
    sandboxed = (await context.shadow.backend()).sandboxed
    if sandboxed and await _remembered(context, "command", subject):
        return Approval()
    choices = (ALLOW, DENY, ALWAYS, WITH_NETWORK, WITH_INPUT) if sandboxed else (ALLOW, DENY, WITH_INPUT)
    title = f"Run {what} on the draft? {'It is sandboxed, with no network.' if sandboxed else NOT_SANDBOXED}"
    question = Question("command", title, visible(command.text), choices, show_diff=not sandboxed)
    choice = await context.user.choose(question)
    if choice == DENY or choice not in choices:
        return None
    if choice == ALWAYS:
        await _remember(context, "command", subject)
    return Approval(network=choice == WITH_NETWORK, typed=choice == WITH_INPUT)


async def check_is_approved(context: Context, command: str) -> bool:
    """Setting a check is a remembered yes to it."""
    if not (await context.shadow.backend()).sandboxed:
        return False
    return command == context.settings.check or await _remembered(context, "check", command)


async def approve_check(context: Context, command: str) -> bool:
    sandboxed = (await context.shadow.backend()).sandboxed
    if sandboxed:
        title = (
            "Check this project's proposals with this command from now on? It is sandboxed, with no network."
        )
    else:
        title = f"Check the proposal with this command? {NOT_SANDBOXED}"
    if (
        await context.user.choose(Question("command", title, visible(command), show_diff=not sandboxed))
        != ALLOW
    ):
        return False
    if sandboxed:
        await _remember(context, "check", command)
    return True


def visible(text: str) -> str:
    """`text` with its invisible characters spelt out."""
    return UNSEEN.sub(lambda found: ascii(found[0])[1:-1], text)


async def _remembered(context: Context, kind: Kind, subject: str) -> bool:
    assert context.workspace.root
    return await asyncio.to_thread(granted, context.workspace.root, kind, subject)


async def _remember(context: Context, kind: Kind, subject: str) -> None:
    assert context.workspace.root
    await asyncio.to_thread(grant, context.workspace.root, kind, subject)
