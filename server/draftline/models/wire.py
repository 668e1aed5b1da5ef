"""What the three wire formats share: encoding a request, and gathering a streamed reply."""

import json
import os
import re
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from draftline.models.protocol import AssistantMessage, Chunk, Message, Request, ToolCall, UserMessage
from draftline.models.providers import Provider

Json = dict[str, Any]

CUT_OFF = "The call was cut off before its end, so it was not run. Send it again, in smaller pieces."
UNFINISHED = "{"  # arguments that never parse, so the model is asked for the call again
NO_IMAGES = (
    r"variant `image_url|not support\w* (image|vision)|support image|image\w* (input )?is (not|only) supp"
)

to_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


def encode(*values: object) -> bytes:
    """Compact JSON values joined by commas. A lone surrogate, which no provider takes, becomes `?`."""
    return ",".join(map(to_json, values)).encode("utf-8", "replace")


def envelope(head: Json, key: str, items: list[bytes]) -> bytes:
    """The growing list goes last, so that a request starts with the bytes of the one before."""
    return b'%s,"%s":[%s]}' % (encode(head)[:-1], key.encode(), b",".join(filter(None, items)))


def well_formed(text: str) -> str:
    """Join the surrogate pairs that a stream split, and replace the halves that are left."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def portable(name: str) -> str:
    """A call's id or name in the form that strict providers take, whichever model made it up."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    return name if plain == name and len(name) <= 64 else f"{plain[:40]}_{zlib.crc32(encode(name)):x}"


def parse_arguments(raw: str) -> tuple[Json, str]:
    """A call's arguments, or none and the reason."""
    try:
        # strict=False takes the raw newlines that small models leave in strings.
        value = json.loads(well_formed(raw).strip() or "{}", strict=False)
        to_json(value).encode()  # NaN or half a surrogate pair would spoil every later request
    except (ValueError, RecursionError) as error:
        return {}, f"The arguments are not valid JSON: {error}. Send the call again."
    if isinstance(value, dict):
        return value, ""
    return {}, "The arguments must be a JSON object. Send the call again."


@dataclass
class OpenCall:
    """A call whose pieces are still arriving."""

    index: int | None
    id: str
    name: str = ""
    arguments: str = ""
    extra: Json = field(default_factory=dict)

    def is_whole(self) -> bool:
        closed = self.arguments.rstrip().endswith("}")
        return bool(self.name and closed and parse_arguments(self.arguments)[0])


class Reader(ABC):
    """Gathers one reply from a stream's events."""

    def __init__(self, request: Request) -> None:
        self.open: list[OpenCall] = []
        self.calls: list[ToolCall] = []
        self.replay: Json = {}
        self.finished = False  # the provider said that the reply is over
        self.cut = False  # and that it hit a limit
        self.input = self.cached = self.cache_written = self.output = 0
        self.cost: float | None = None
        self.ollama = False
        self._request = request

    @abstractmethod
    def read(self, event: Json) -> Iterator[Chunk]:
        """Yield the event's text and reasoning, and add its pieces of calls to `open`."""

    def ready(self) -> Iterator[ToolCall]:
        """The next calls that are whole."""
        while len(self.calls) < len(self.open) and (call := self.open[len(self.calls)]).is_whole():
            yield self._close(call, whole=True)

    def rest(self) -> Iterator[Chunk]:
        """What is still open when the stream has ended."""
        for call in self.open[len(self.calls) :]:
            yield self._close(call, (self.finished and not self.cut) or call.is_whole())

    def _close(self, call: OpenCall, whole: bool) -> ToolCall:
        arguments, fault = parse_arguments(call.arguments) if whole else ({}, CUT_OFF)
        earlier = (m.calls for m in self._request.messages if isinstance(m, AssistantMessage))
        taken = any(other.id == call.id for calls in (self.calls, *earlier) for other in calls)
        # Mistral's models take nine letters and digits only.
        call_id = os.urandom(5).hex()[:9] if taken or not call.id else call.id
        self.calls.append(ToolCall(call_id, call.name or "unnamed", arguments, fault))
        return self.calls[-1]


class Wire(ABC):
    """One model's requests in one format."""

    path: str

    def __init__(self, provider: Provider, model: str, effort: str) -> None:
        self.provider = provider
        self.model = model
        self.effort = effort
        self.small = False
        self._blind = False
        self._encoded: list[tuple[Message, bytes]] = []

    @property
    def name(self) -> str:
        return "/".join(filter(None, (self.provider.name, self.model)))

    def headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}

    @abstractmethod
    def exchange(self, request: Request) -> tuple[bytes, Reader]:
        """The request's body, and the reader of its reply."""

    @abstractmethod
    def items(self, message: Message) -> list[Json]: ...

    def adapt(self, refusal: str) -> str:
        """Change later requests to suit a refusal, and say how. Empty if nothing can be done."""
        if self._blind or not re.search(NO_IMAGES, refusal, re.IGNORECASE):
            return ""
        self._blind = True
        self._encoded.clear()
        return "without images, which this model does not take"

    def replay(self, message: AssistantMessage) -> Json:
        return message.replay if message.model == self.name else {}

    def encoded(self, messages: tuple[Message, ...]) -> list[bytes]:
        """Each message's items. Those of the last request are reused, so a step costs only what is new."""
        kept = 0
        for (old, _), new in zip(self._encoded, messages, strict=False):
            if old is not new and old != new:
                break
            kept += 1
        self._encoded[kept:] = [(m, encode(*self.items(self._visible(m)))) for m in messages[kept:]]
        return [data for _, data in self._encoded]

    def _visible(self, message: Message) -> Message:
        if self._blind and isinstance(message, UserMessage) and message.images:
            return UserMessage(f"{message.text}\n\n[An image was attached, which you cannot see.]")
        return message


def data_urls(message: UserMessage) -> list[str]:
    return [f"data:{image.media_type};base64,{image.data}" for image in message.images]
