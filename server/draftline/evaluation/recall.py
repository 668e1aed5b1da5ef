"""Makes a task of a stored conversation: its prompts, the files that it met, and what came of it."""

import posixpath
from contextlib import closing
from pathlib import Path

from draftline.agent.conversation import standing
from draftline.agent.events import Asked, Ended, Event, Found, Replied, Result
from draftline.agent.history import History
from draftline.evaluation.task import VERSION, Task, is_inside, valid_task
from draftline.models.protocol import ToolCall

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
    added, gone = _edits(project, files, calls)
    changed = {name for event in events if isinstance(event, Ended) for name in event.changed} | added.keys()
    changed -= gone - files.keys()
    prompts = [
        {
            "text": ask.prompt,
            "attach": [n for n in (ask.file, *ask.files) if n in files],
            "read_only": ask.read_only,
        }
        for ask in asks
    ]
    expect = {
        "calls": list(dict.fromkeys(call.name for call in calls)),
        "no_edits": not changed,
        "changes": sorted(filter(is_inside, changed)),
        "contains": {name: lines for name, lines in added.items() if lines and is_inside(name)},
        "absent": sorted(filter(is_inside, gone)),
        # Room for another model, or for luck.
        "max_steps": 2 * sum(isinstance(event, Replied) for event in events) + 2,
    }
    allow = ["commands"] * any(call.name in COMMANDS for call in calls)
    table = {"version": VERSION, "prompts": prompts, "allow": allow, "files": files, "expect": expect}
    used = {name for ask in asks for name in (ask.file, *ask.files)} | found.keys()
    used |= {_name(project, c, "path") for c in calls if c.name == "read_file" or c.arguments.get("old_str")}
    made = {
        _name(project, c, "to") or _name(project, c, "path")
        for c in calls
        if c.name in ("write_file", "move_file")
    }
    return valid_task(table, f"The conversation {id}"), sorted(used - made - files.keys() - {""})


def _successful_calls(events: list[Event]) -> list[ToolCall]:
    worked = {event.call_id for event in events if isinstance(event, Result) and not event.failed}
    replies = (event.message for event in events if isinstance(event, Replied))
    return [call for reply in replies for call in reply.calls if call.id in worked]


def _edits(
    project: Path, files: dict[str, str], calls: list[ToolCall]
) -> tuple[dict[str, list[str]], set[str]]:
    """Lines that each file's last edit added (earlier ones may be gone again), and the files removed."""
    added: dict[str, list[str]] = {}
    gone: set[str] = set()
    for call in calls:
        name, arguments = _name(project, call, "path"), call.arguments
        if call.name == "move_file":
            gone.add(name)
            name, lines = _name(project, call, "to"), added.pop(name, [])
        elif call.name in ("edit_file", "write_file"):
            old = arguments.get("old_str", files.get(name, ""))
            new = map(str.strip, arguments.get("new_str", arguments.get("content", "")).splitlines())
            lines = [line for line in dict.fromkeys(new) if line not in old][:LINES_A_FILE]
        else:
            continue
        if name:
            gone.discard(name)
            added[name] = lines
    return added, gone


def _name(project: Path, call: ToolCall, argument: str) -> str:
    given = call.arguments.get(argument)
    return posixpath.normpath(str(given)).removeprefix(f"{project.as_posix()}/") if given else ""
