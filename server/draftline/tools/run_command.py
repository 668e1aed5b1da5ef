"""The run_command tool: ask, run in the shadow, and propose what the command did to source files."""

import asyncio
from dataclasses import replace

from draftline.errors import DraftlineError
from draftline.shadow.changes import MAX_FILES, Change
from draftline.shadow.command import Command
from draftline.tools.approval import approve_command
from draftline.tools.tool import Context, tool
from draftline.workspace.workspace import Workspace

NAMES_SHOWN = 10


@tool(edits=True, asks=True)
async def run_command(context: Context, command: str) -> str:
    """Run in a shell; sees your edits."""
    return await run_for_model(context, Command(command))


async def run_for_model(context: Context, command: Command) -> str:
    if objection := await context.shadow.objection(command):
        raise DraftlineError(f"Not run: {objection}.")
    approval = await approve_command(context, command)
    if approval is None:
        raise DraftlineError("The user denied this command, so it did not run. Go on without it.")
    result = await context.shadow.run(
        replace(command, network=approval.network),
        seconds=context.settings.command_timeout,
        keys=context.settings.secrets,
        show=context.show,
        typed=context.user.typed_input() if approval.typed else None,
    )
    notes = [f"This result cannot be trusted: {result.doubt}."] if result.doubt else []
    if result.changes and result.status is None:
        notes.append("Its changes to files were dropped, as they may be half done.")
    elif len(result.changes) > MAX_FILES:
        notes.append(f"It changed over {MAX_FILES:,} source files, too many to review, so none was kept.")
    else:
        notes += await _propose_all(context.workspace, result.changes)
    if notes:
        context.show("\n" + "\n".join(notes) + "\n")
    return "\n".join([result.report, *notes])


async def _propose_all(workspace: Workspace, changes: list[Change]) -> list[str]:
    groups: dict[str, list[str]] = {}
    # Deletions first: a folder may take the name of a file.
    for change in sorted(changes, key=lambda change: change.after is not None):
        name = workspace.gate.name(change.path)
        if refusal := change.refusal or _propose(workspace, name, change):
            groups.setdefault("Not kept", []).append(f"{name} ({refusal})")
        elif change.after is None:
            groups.setdefault("Deleted, if the user confirms", []).append(name)
        else:
            groups.setdefault("Changed in the proposal", []).append(name)
        await asyncio.sleep(0)  # a formatter can change many files, and typing must not wait for them
    return [f"{title}: {_some(names)}" for title, names in groups.items()]


def _propose(workspace: Workspace, name: str, change: Change) -> str:
    """Why the change is not in the draft, if it is not."""
    try:
        if workspace.gate.resolve(name) != change.path:
            return "behind a link"
        before, after = _text(change.before), _text(change.after)
        if after is not None:
            workspace.draft.propose_change(change.path, before, after)
        elif workspace.draft.text(change.path) is not None:
            workspace.draft.delete(change.path, confirm=True)
    except UnicodeError:
        return "not text"
    except DraftlineError as error:
        return str(error).removeprefix(name).strip(" .")
    return ""


def _text(data: bytes | None) -> str | None:
    if data and b"\0" in data:
        raise UnicodeError
    return None if data is None else data.decode("utf-8-sig")


def _some(names: list[str]) -> str:
    more = len(names) - NAMES_SHOWN
    listed = ", ".join(names[:NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")
    return listed.encode(errors="replace").decode()  # a file's name need not be UTF-8
