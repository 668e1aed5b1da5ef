"""An editor with a plugin: the `draftline/*` messages of docs/protocol.md."""

import asyncio
import itertools
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from pygls.exceptions import JsonRpcException

from draftline.agent.events import (
    Asked,
    Called,
    Compacted,
    Ended,
    Event,
    Notice,
    Output,
    Replied,
    Reset,
    Result,
    Sent,
    Switched,
)
from draftline.errors import DraftlineError
from draftline.lsp.documents import Documents
from draftline.lsp.positions import to_column
from draftline.lsp.proposal import ProposalEncoder
from draftline.lsp.rpc import Connection
from draftline.lsp.view import View
from draftline.models.protocol import Preparing, ReasoningDelta, Retrying, TextDelta
from draftline.user import DENY, Diagnostic, Place, Question

STREAM_SECONDS = 0.016
DIAGNOSTICS_SECONDS = 1.0
REFERENCES_SECONDS = 10.0
RESULT_SHOWN = 4_000


class PluginView(View):
    def __init__(self, connection: Connection, documents: Documents, creates_progress: bool) -> None:
        super().__init__(connection, documents, creates_progress)
        self._streamed: dict[str, Any] | None = None
        self._questions = itertools.count(1)
        self._encoder = ProposalEncoder(documents)
        self._call = ""
        self._input: asyncio.Queue[str | None] | None = None

    def show_event(self, event: Event) -> None:
        if isinstance(event, Called):
            self._call = event.call.id
        elif isinstance(event, Result):
            self._input = None
        for each in (event, *event.past) if isinstance(event, Reset) else (event,):
            if message := _message(each):
                self._send(message)
        if isinstance(event, Asked | Sent | Replied | Compacted | Switched | Ended | Reset):
            self.show_status()

    def show_proposal(self) -> None:
        badge = self.agent.check.badge(self.workspace)
        self.connection.notify_encoded("draftline/proposal", self._encoder.encode(badge))

    def show_status(self) -> None:
        agent = self.agent
        meter, conversation = agent.memory.meter, agent.memory.conversation
        label = meter.label(conversation) if meter.window else ""
        status = {
            "model": self.model_name(),
            "busy": agent.busy,
            "queued": len(agent.queue),
            "conversation": (agent.journal and agent.journal.id) or None,
            "context": {"window": meter.window, **meter.parts(conversation), "label": label},
        }
        self.connection.notify("draftline/status", status)

    def ask_for_prompt(self, arguments: dict[str, object]) -> None:
        self.connection.notify("draftline/prompt", arguments)

    def offer_fix(self, errors: list[Diagnostic], prompt: str) -> None:
        first = errors[0]
        at = {"line": first.line, "character": 0}
        arguments = {
            "prompt": prompt if all(d.path == first.path for d in errors) else f"{prompt} @diagnostics",
            "uri": self.documents.uri(first.path),
            "range": {"start": at, "end": at},
        }
        where = f"{self.workspace.gate.name(first.path)}:{first.line + 1}"
        text = f"{len(errors)} new error{'s' * (len(errors) > 1)} since the accept. {where}: {first.message}"
        self._send(
            {
                "type": "offer",
                "text": text,
                "title": "Fix",
                "command": "draftline.ask",
                "arguments": [arguments],
            }
        )

    async def choose(self, question: Question) -> str:
        self.flush()
        self._send_streamed()
        params = {
            "id": next(self._questions),
            "kind": question.kind,
            "title": question.title,
            "detail": question.detail,
            "choices": question.choices,
            "showDiff": question.show_diff,
        }
        choice = await self._request("draftline/question", params)
        return choice if choice in question.choices else DENY

    def typed_input(self) -> AsyncIterator[str]:
        queue = self._input = asyncio.Queue[str | None]()
        self._send({"type": "input", "id": self._call})

        async def typed() -> AsyncIterator[str]:
            while (text := await queue.get()) is not None:
                yield text

        return typed()

    def feed(self, text: str | None) -> None:
        if not self._input:
            raise DraftlineError("No command is reading input.")
        self._input.put_nowait(text)

    async def diagnostics(self) -> list[Diagnostic]:
        found = await self._request("draftline/diagnostics", {}, DIAGNOSTICS_SECONDS) or []
        paths = {uri: self.documents.path(uri) for uri in {item["uri"] for item in found}}
        return [
            Diagnostic(p, d["line"], d["severity"], d["message"]) for d in found if (p := paths[d["uri"]])
        ]

    async def references(self, place: Place, column: int) -> tuple[list[Place], list[Place]]:
        line = "".join((self.workspace.draft.user_lines(place.path) or [])[place.line : place.line + 1])
        position = {"line": place.line, "character": to_column(line, column, self.documents.encoding)}
        params = {"uri": self.documents.uri(place.path), "position": position}
        found = await self._request("draftline/references", params, REFERENCES_SECONDS) or {}
        definitions, references = (
            [
                Place(path, at["line"])
                for at in found.get(key) or ()
                if (path := self.documents.path(at["uri"]))
            ]
            for key in ("definitions", "references")
        )
        return definitions, references

    async def _request(self, method: str, params: object, seconds: float | None = None) -> Any:
        with suppress(JsonRpcException, TimeoutError):
            return await self.connection.request(method, params, seconds)

    def _send(self, message: dict[str, Any]) -> None:
        """Streamed text is gathered for a frame, so that a fast model does not flood the editor."""
        held = self._streamed
        if held and (held["type"], held.get("id")) == (message["type"], message.get("id")):
            held["text"] += message["text"]
            return
        self._send_streamed()
        if message["type"] in ("text", "reasoning", "output"):
            self._streamed = message
            asyncio.get_running_loop().call_later(STREAM_SECONDS, self._send_streamed)
        else:
            self.connection.notify("draftline/event", message)

    def _send_streamed(self) -> None:
        if self._streamed:
            self.connection.notify("draftline/event", self._streamed)
            self._streamed = None


def _message(event: Event) -> dict[str, Any] | None:
    match event:
        case Reset():
            return {"type": "reset"}
        case Asked(turn, prompt):
            return {"type": "asked", "turn": turn, "prompt": prompt}
        case TextDelta(text):
            return {"type": "text", "text": text}
        case ReasoningDelta(text):
            return {"type": "reasoning", "text": text}
        case Retrying(text):
            return {"type": "retry", "text": text}
        case Called(call):
            return {"type": "tool", "id": call.id, "name": call.name, "summary": event.summary}
        case Output(id, text):
            return {"type": "output", "id": id, "text": text}
        case Result(id, text, failed):
            return {"type": "result", "id": id, "text": text[:RESULT_SHOWN], "failed": failed}
        case Preparing(text, fraction):
            return {"type": "preparing", "text": text, "fraction": fraction}
        case Notice(text, level):
            return {"type": "notice", "text": text, "level": level}
        case Ended(turn, outcome, text):
            return {"type": "ended", "turn": turn, "outcome": outcome, "text": text}
    return None
