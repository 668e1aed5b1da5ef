"""Puts one task to the real agent."""

from pathlib import Path
from time import perf_counter

from draftline.agent.agent import Agent
from draftline.agent.ask import Ask
from draftline.agent.choice import Choice
from draftline.agent.events import Asked, Called, Ended, Event, Notice, Replied
from draftline.agent.marker import without_marker
from draftline.errors import DraftlineError
from draftline.evaluation.judge import Attempt
from draftline.evaluation.task import Task, write_files
from draftline.models.protocol import Model
from draftline.user import ALLOW, DENY, Question, User
from draftline.workspace.workspace import Workspace


class Script(User):
    """Says yes to what the task allows, and no to the rest."""

    def __init__(self, task: Task) -> None:
        self._task = task

    async def choose(self, question: Question) -> str:
        own_check = question.kind == "command" and question.detail == self._task.settings.check
        return ALLOW if own_check or f"{question.kind}s" in self._task.allow else DENY


async def attempt_task(task: Task, model: Model, root: Path) -> Attempt:
    """`root` is an empty folder. Hunks stay pending from one prompt to the next."""
    write_files(root, task.files)
    workspace = Workspace([root])
    agent = Agent(workspace, Script(task), Choice(task.settings.model_dump(), fixed=model))
    events: list[Event] = []
    agent.listeners.append(events.append)
    began = perf_counter()
    try:
        for number, prompt in enumerate(task.prompts):
            names = [*(task.attach if number == 0 else ()), *prompt.attach]
            paths = tuple(root / name for name in names)
            agent.ask(Ask(prompt.text, next(iter(paths), None), files=paths[1:], read_only=prompt.read_only))
            await agent.idle()
            ended = next(event for event in reversed(events) if isinstance(event, Ended))
            if ended.outcome == "failed":
                raise DraftlineError(ended.text)
            if ended.outcome == "stopped":
                break
        ms = round((perf_counter() - began) * 1000)
        drafted = {workspace.gate.name(path): data for path, data in workspace.overlay().items()}
    finally:
        await agent.close()
    files = task.files | {name: data.decode() for name, data in drafted.items() if data is not None}
    replies = [event for event in events if isinstance(event, Replied)]
    last_turn = events[max(at for at, event in enumerate(events) if isinstance(event, Asked)) :]
    said = (without_marker(event.message.text) for event in last_turn if isinstance(event, Replied))
    return Attempt(
        files={name: text for name, text in files.items() if drafted.get(name, b"") is not None},
        answer="\n".join(filter(None, said)),
        calls=tuple(event.call.name for event in events if isinstance(event, Called)),
        steps=len(replies),
        tokens=sum(reply.usage.input + reply.usage.output for reply in replies),
        ms=ms,
        halt=ended.text if ended.outcome == "stopped" else "",
        warnings=tuple(e.text for e in events if isinstance(e, Notice) and e.level != "info"),
    )
