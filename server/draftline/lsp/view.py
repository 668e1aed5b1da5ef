"""What every editor is shown, with or without a plugin: progress, and the proposal as it changes."""

import asyncio
import re
from abc import ABC, abstractmethod

from lsprotocol import types

from draftline.agent.agent import Agent
from draftline.agent.events import Asked, Called, Ended, Event, Switched
from draftline.errors import DraftlineError
from draftline.lsp.documents import Documents
from draftline.lsp.rpc import Connection
from draftline.models.protocol import Preparing, Retrying
from draftline.tools.check import Badge
from draftline.user import Diagnostic, User

TYPING_SECONDS = 0.05
FRAME_SECONDS = 0.01


class View(User, ABC):
    agent: Agent

    def __init__(self, connection: Connection, documents: Documents, creates_progress: bool) -> None:
        self.connection, self.documents, self.workspace = connection, documents, documents.workspace
        self._creates_progress = creates_progress
        self._turns = 0
        self._timer: asyncio.TimerHandle | None = None
        self._shown: list[int] = []
        self._shown_at = 0.0
        self._badge = Badge()

    def watch(self, agent: Agent) -> None:
        self.agent = agent
        agent.listeners.append(self._on_event)
        self.workspace.listeners.append(self._on_change)

    @abstractmethod
    def show_event(self, event: Event) -> None: ...

    @abstractmethod
    def show_proposal(self) -> None: ...

    @abstractmethod
    def ask_for_prompt(self, arguments: dict[str, object]) -> None: ...

    def show_status(self) -> None:
        """The model, and whether it is at work."""

    def offer_fix(self, errors: list[Diagnostic], prompt: str) -> None:
        """These errors came with an accept."""

    def model_name(self) -> str:
        try:
            return self.agent.choice.peek().name
        except DraftlineError:
            return self.agent.choice.settings.model

    def flush(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
            self._shown, self._shown_at = self._ids(), asyncio.get_running_loop().time()
            self._badge = self.agent.check.badge(self.workspace)
            self.show_proposal()

    def _ids(self) -> list[int]:
        return [hunk.id for file in self.workspace.draft.files.values() for hunk in file.pending]

    def _on_change(self) -> None:
        if not (self._shown or self.workspace.draft.files) and self._badge == self.agent.check.badge(
            self.workspace
        ):
            return
        loop = asyncio.get_running_loop()
        # A new or decided hunk shows at once, or with the next frame; hunks that only move can wait.
        due = loop.time() + TYPING_SECONDS if self._ids() == self._shown else self._shown_at + FRAME_SECONDS
        if self._timer and due < self._timer.when():
            self._timer.cancel()
            self._timer = None
        self._timer = self._timer or loop.call_at(due, self.flush)

    def _on_event(self, event: Event) -> None:
        if isinstance(event, Ended):
            self.flush()
        self.show_event(event)
        match event:
            case Asked():
                self._turns += 1
                if self._creates_progress:
                    self.connection.post(
                        types.WINDOW_WORK_DONE_PROGRESS_CREATE,
                        types.WorkDoneProgressCreateParams(self._token),
                    )
                self._progress(kind="begin", title="Draftline", message=self.model_name(), cancellable=True)
            case Preparing(text, fraction) if fraction is not None:
                self._progress(kind="report", message=text, percentage=int(100 * fraction))
            case Preparing(text) | Retrying(text) | Switched(text):
                self._progress(kind="report", message=text)
            case Called(call) if call.name != "check":
                self._progress(kind="report", message=f"{call.name} {event.summary}")
            case Ended():
                self._progress(kind="end", message=event.text[:200])

    @property
    def _token(self) -> str:
        return f"draftline-{self._turns}"

    def _progress(self, message: str, **more: object) -> None:
        value = {"message": unlinked(message), **more}
        self.connection.notify(types.PROGRESS, types.ProgressParams(self._token, value))


def unlinked(text: str) -> str:
    """VS Code turns `[label](command:...)` in any message into a link that runs the command."""
    return re.sub(r"\]\((?=(?:command|https?|file):)", "] (", text, flags=re.IGNORECASE)
