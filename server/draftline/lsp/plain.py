"""An editor with no plugin: answers as messages, hunks as diagnostics, questions as code actions."""

import asyncio
import itertools
from dataclasses import dataclass, replace

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcMethodNotFound

from draftline.agent.events import Asked, Ended, Event, Notice, Replied
from draftline.agent.markdown import fenced, inert
from draftline.agent.marker import without_marker
from draftline.errors import DraftlineError
from draftline.lsp.documents import Documents
from draftline.lsp.pages import Pages
from draftline.lsp.positions import to_column
from draftline.lsp.rpc import Connection
from draftline.lsp.view import View, unlinked
from draftline.tools.approval import WITH_INPUT
from draftline.user import DENY, Question
from draftline.workspace.file_draft import FileDraft
from draftline.workspace.hunk import Hunk
from draftline.workspace.lines import bare
from draftline.workspace.patch import whole_patch

SOURCE = "draftline"
LONG_CHARACTERS = 300
LONG_LINES = 3
QUESTION_SECONDS = 600
LEVELS = {
    "info": types.MessageType.Info,
    "warning": types.MessageType.Warning,
    "error": types.MessageType.Error,
}
HOW_TO_ASK = (
    "Write your request in a comment that ends in AI! (or AI? for a question), and pick Ask agent there. "
    'Or run the command draftline.ask "your request".'
)


@dataclass(frozen=True)
class Open:
    """A question that waits for a code action."""

    id: int
    question: Question
    answer: asyncio.Future[str]


class PlainView(View):
    def __init__(
        self, connection: Connection, documents: Documents, creates_progress: bool, pages: Pages
    ) -> None:
        super().__init__(connection, documents, creates_progress)
        self.open: Open | None = None
        self._pages = pages
        self._said: list[str] = []
        self._marked: set[str] = set()
        self._questions = itertools.count(1)

    def show_event(self, event: Event) -> None:
        match event:
            case Asked():
                self._said = []
            case Replied(message):
                self._said.append(without_marker(message.text))
            case Notice(text, level):
                self.say(text, level)
            case Ended(_, "failed", text):
                self.say(text, "error")
            case Ended(_, outcome, text):
                self._answer(
                    "\n\n".join(filter(None, self._said)), text, "info" if outcome == "done" else "warning"
                )

    def show_proposal(self) -> None:
        label = self.agent.check.badge(self.workspace).label
        marks = {
            self.documents.uri(path): [self._mark(file, hunk, label) for hunk in file.pending]
            for path, file in self.workspace.draft.files.items()
        }
        for uri in self._marked | marks.keys():
            params = types.PublishDiagnosticsParams(uri, marks.get(uri, []))
            self.connection.notify(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)
        self._marked = set(marks)

    def ask_for_prompt(self, arguments: dict[str, object]) -> None:
        self.say(HOW_TO_ASK)

    async def choose(self, question: Question) -> str:
        self.flush()
        text = f"{question.title}\n{question.detail}".strip()
        choices = [choice for choice in question.choices if choice != WITH_INPUT]
        if question.show_diff and self.workspace.draft.files:
            self._pages.show("proposal.diff", whole_patch(self.workspace), take_focus=False)
        actions = [types.MessageActionItem(choice) for choice in choices]
        params = types.ShowMessageRequestParams(types.MessageType.Warning, unlinked(text), actions)
        try:
            async with asyncio.timeout(QUESTION_SECONDS):
                try:
                    picked = await self.connection.request(types.WINDOW_SHOW_MESSAGE_REQUEST, params)
                    choice = (picked or {}).get("title")
                except JsonRpcMethodNotFound:
                    choice = await self._by_code_action(replace(question, choices=tuple(choices)), text)
        except (JsonRpcException, TimeoutError):
            return DENY
        return choice if choice in choices else DENY

    def answer(self, id: int, choice: str) -> None:
        if not self.open or self.open.id != id or self.open.answer.done():
            raise DraftlineError("That question is no longer open.")
        self.open.answer.set_result(choice)

    def say(self, text: str, level: str = "info") -> None:
        self.connection.notify(
            types.WINDOW_SHOW_MESSAGE, types.ShowMessageParams(LEVELS[level], unlinked(text))
        )

    async def _by_code_action(self, question: Question, text: str) -> str:
        self.open = Open(next(self._questions), question, asyncio.get_running_loop().create_future())
        # Such an editor shows one line of a message, and the question must be seen whole.
        if "\n" in question.detail or len(question.detail) > 60:
            self._pages.show("question.txt", f"{text}\n\nAnswer with a code action.\n", take_focus=True)
        self.say(
            f"Answer with a code action: {' '.join(question.detail.split())[:60]} · {question.title}",
            "warning",
        )
        try:
            return await self.open.answer
        finally:
            self.open = None

    def _answer(self, answer: str, remark: str, level: str) -> None:
        tail = f"{remark} [{self.model_name()}]".strip()
        long = len(answer) > LONG_CHARACTERS or answer.count("\n") >= LONG_LINES
        # A small model's reply is the rewritten code, which the hunks already show.
        if long and not (answer.startswith("```") and self.workspace.draft.files):
            self._pages.show("answer.md", f"{inert(answer)}\n\n{fenced(tail)}\n", take_focus=False)
        self.say(f"{tail}\n\n{answer}" if long else f"{' '.join(answer.splitlines())} {tail}".strip(), level)

    def _mark(self, file: FileDraft, hunk: Hunk, label: str) -> types.Diagnostic:
        name = self.workspace.gate.name
        title = {
            "edit": "Proposed change",
            "create": "Proposed new file",
            "delete": "Proposed: delete this file",
            "move": f"Proposed: rename this file to {hunk.to and name(hunk.to)}",
        }[hunk.kind]
        if hunk.conflict:
            title = "In conflict with your edits: redo or reject"
        sides = (("-", hunk.old), ("+", hunk.new)) if hunk.kind != "delete" else ()
        rows = [f"{sign} {bare(line)}" for sign, lines in sides for line in lines]
        message = "\n".join(filter(None, [f"{title} ({label})", self.workspace.warning(file), *rows]))
        first, last = marked_lines(file, hunk)
        width = to_column(
            line := bare("".join(file.base[last : last + 1])), len(line), self.documents.encoding
        )
        span = types.Range(types.Position(first, 0), types.Position(last, width))
        severity = types.DiagnosticSeverity.Warning if hunk.conflict else types.DiagnosticSeverity.Information
        return types.Diagnostic(span, message, severity, source=SOURCE, data={"hunk": hunk.id})


def marked_lines(file: FileDraft, hunk: Hunk) -> tuple[int, int]:
    """The first and last line on which a hunk is shown and can be picked."""
    first = max(min(hunk.start, len(file.base) - 1), 0)
    return first, max(hunk.end - 1, first)
