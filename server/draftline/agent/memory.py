"""What the agent holds of one conversation. A new or resumed conversation gets a fresh one."""

from dataclasses import dataclass, field
from pathlib import Path

from draftline.agent.ask import Ask
from draftline.agent.conversation import Conversation, standing
from draftline.agent.events import Asked, Ended, Event, Found
from draftline.agent.meter import Meter
from draftline.errors import DraftlineError
from draftline.tools.tool import Tool
from draftline.workspace.workspace import Workspace

FOUND_LIMIT = 100_000


@dataclass
class Memory:
    conversation: Conversation = field(default_factory=Conversation)
    meter: Meter = field(default_factory=Meter)
    seen: dict[Path, int] = field(default_factory=dict)
    sent: set[int] = field(default_factory=set)
    # Rules are only added, and tools are fixed, so that the start of a request seldom changes.
    rule_files: dict[Path, None] = field(default_factory=dict)
    extra_tools: list[Tool] | None = None
    met: set[Path] = field(default_factory=set)
    recent: list[Path] = field(default_factory=list)
    last_ask: Ask | None = None

    def meet(self, workspace: Workspace, event: Event) -> list[Found]:
        """The user's text of each small file that is new to this conversation."""
        found = []
        paths = list(workspace.draft.files)
        # A drafted file may be accepted at any moment. One that was only read can wait.
        if isinstance(event, Asked | Ended):
            paths += [*(self.last_ask.paths if self.last_ask else ()), *self.seen]
        for path in paths:
            if path not in self.met and workspace.gate.allows(path):
                self.met.add(path)
                try:
                    lines = workspace.draft.user_lines(path)
                except DraftlineError:
                    continue
                if lines is not None and len(text := "".join(lines[:FOUND_LIMIT])) < FOUND_LIMIT:
                    found.append(Found(workspace.gate.name(path), text))
        return found


def recalled(events: list[Event], root: Path | None) -> Memory:
    memory = Memory()
    for event in standing(events):
        memory.conversation.add(event)
        if isinstance(event, Found):
            memory.met.add((root or Path()) / event.name)
    return memory
