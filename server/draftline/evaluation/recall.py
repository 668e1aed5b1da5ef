"""Makes a task of a stored conversation: its prompts, the files that it met, and what came of it."""

import posixpath
from contextlib import closing
from pathlib import Path
from typing import Any

from draftline.agent.conversation import standing
from draftline.agent.events import Asked, Event, Found, Replied, Result
from draftline.agent.history import History
from draftline.evaluation.task import VERSION, Task, is_inside, valid_task
from draftline.models.protocol import ToolCall

EDITING = ("edit_file", "write_file", "move_file")
COMMANDS = ("run_command", "execute_code")
LINES_A_FILE = 3


def recall_task(project: Path, id: str) -> tuple[Task, list[str]]:
    """The task, and the names of the files that it needs but could not be given."""
    with closing(History(str(project))) as history:
        id = history.find(id)
        events = standing(history.events(id))
    found = {event.name: event.text for event in events if isinstance(event, Found)}
    files = {name: text for name, text in found.items() if is_inside(name)}
    asks = [event for event in events if isinstance(event, Asked)]
    calls = _successful_calls(events)
    edits = [call for call in calls if call.name in EDITING]
    steps = sum(isinstance(event, Replied) for event in events)
    expect = {
        "calls": list(dict.fromkeys(call.name for call in calls)),
        "max_steps": 2 * steps + 2,  # room for another model, or for luck
        **_outcome(project, files, edits),
    }
    table = {
        "version": VERSION,
        "prompts": [
            {"text": ask.prompt, "attach": [ask.file] * (ask.file in files), "read_only": ask.read_only}
            for ask in asks
        ],
        "allow": ["commands"] * any(call.name in COMMANDS for call in calls),
        "files": files,
        "expect": expect,
    }
    read = (_name(project, call, "path") for call in calls if call.name in ("read_file", "edit_file"))
    created = {
        _name(project, call, "to" if call.name == "move_file" else "path")
        for call in edits
        if not call.arguments.get("old_str")
    }
    needed = {*found, *(ask.file for ask in asks), *read} - created - {""}
    return valid_task(table, f"The conversation {id}"), sorted(needed - files.keys())


def _successful_calls(events: list[Event]) -> list[ToolCall]:
    worked = {event.call_id for event in events if isinstance(event, Result) and not event.failed}
    replies = (event.message for event in events if isinstance(event, Replied))
    return [call for reply in replies for call in reply.calls if call.id in worked]


def _outcome(project: Path, files: dict[str, str], edits: list[ToolCall]) -> dict[str, Any]:
    """Only a file's last edit is sure to be in its final text."""
    added: dict[str, list[str]] = {}
    gone: set[str] = set()
    for call in edits:
        name, arguments = _name(project, call, "path"), call.arguments
        if call.name == "move_file":
            gone.add(name)
            name, lines = _name(project, call, "to"), added.pop(name, [])
        else:
            old = arguments.get("old_str", files.get(name, ""))
            new = map(str.strip, arguments.get("new_str", arguments.get("content", "")).splitlines())
            lines = [line for line in dict.fromkeys(new) if line not in old][:LINES_A_FILE]
        gone.discard(name)
        added[name] = lines
    return {
        "no_edits": not edits,
        "contains": {name: lines for name, lines in added.items() if is_inside(name)},
        "absent": sorted(filter(is_inside, gone)),
    }


def _name(project: Path, call: ToolCall, argument: str) -> str:
    given = call.arguments.get(argument)
    return posixpath.normpath(given).removeprefix(f"{project.as_posix()}/") if given else ""
