"""What the three wire formats share: encoding a request, and gathering a streamed reply."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

from draftline.models.protocol import AssistantMessage, Chunk, Message, Request, ToolCall
from draftline.models.providers import Provider

Json = dict[str, Any]

CUT_OFF = "The call was cut off before its end, so it was not run. Send it again, in smaller pieces."

to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def encode(*values: object) -> bytes:
    """Compact JSON values joined by commas. A lone surrogate, which no provider takes, becomes `?`."""
    return ",".join(map(to_json, values)).encode("utf-8", "replace")


def envelope(head: Json, key: str, items: list[bytes]) -> bytes:
    """The growing list goes last, so that a request starts with the bytes of the one before."""
    return b'%s,"%s":[%s]}' % (encode(head)[:-1], key.encode(), b",".join(filter(None, items)))


def parse_arguments(raw: object) -> tuple[Json, str]:
    """A call's arguments, or none and the reason."""
    try:
        # strict=False takes the raw newlines that small models leave in strings.
        value = json.loads(raw.strip() or "{}", strict=False) if isinstance(raw, str) else raw
    except (ValueError, RecursionError) as error:
        return {}, f"The arguments are not valid JSON: {error}. Send the call again."
    if isinstance(value, dict):
        return value, ""
    return {}, "The arguments must be a JSON object. Send the call again."


class Reader(ABC):
    """Gathers one reply from a stream's events."""

    def __init__(self, request: Request) -> None:
        self.calls: list[ToolCall] = []
        self.replay: Json = {}
        self.finished = False  # the provider said that the reply is over
        self.cut = False  # and that it hit a limit
        self.input = self.cached = self.cache_written = self.output = 0
        self.cost: float | None = None
        self.ollama = False
        self._request = request

    @abstractmethod
    def read(self, event: Json) -> Iterator[Chunk]: ...

    @abstractmethod
    def rest(self) -> Iterator[ToolCall]:
        """The calls still open when the stream has ended."""

    def add_call(self, call_id: str, name: str, arguments: object, whole: bool = True) -> ToolCall:
        parsed, fault = parse_arguments(arguments) if whole else ({}, CUT_OFF)
        earlier = (m.calls for m in self._request.messages if isinstance(m, AssistantMessage))
        if not call_id or any(call.id == call_id for calls in (self.calls, *earlier) for call in calls):
            call_id = os.urandom(5).hex()[:9]  # Mistral's models take nine letters and digits only
        self.calls.append(ToolCall(call_id, name or "unnamed", parsed, fault))
        return self.calls[-1]


class Wire(ABC):
    """One model's requests in one format."""

    path: str
    reader: type[Reader]

    def __init__(self, provider: Provider, model: str, name: str) -> None:
        self.provider = provider
        self.model = model
        self.name = name
        self._encoded: list[tuple[Message, bytes]] = []

    def headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}

    @abstractmethod
    def body(self, request: Request) -> bytes: ...

    @abstractmethod
    def items(self, message: Message) -> list[Json]: ...

    def adapt(self, refusal: str) -> bool:
        """Change later requests to suit a refusal. True if that makes another try worth while."""
        return False

    def replay(self, message: AssistantMessage) -> Json:
        return message.replay if message.model == self.name else {}

    def encoded(self, messages: tuple[Message, ...]) -> list[bytes]:
        """Each message's items. Those of the last request are reused, so a step costs only what is new."""
        kept = 0
        for (old, _), new in zip(self._encoded, messages, strict=False):
            if old is not new and old != new:
                break
            kept += 1
        self._encoded[kept:] = [(message, encode(*self.items(message))) for message in messages[kept:]]
        return [data for _, data in self._encoded]
