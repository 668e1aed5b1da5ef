"""The provider-neutral shape of a request and of a streamed reply."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from typing import Any, Protocol

from draftline.errors import DraftlineError


@dataclass(frozen=True)
class Image:
    media_type: str
    data: str  # base64


@dataclass(frozen=True)
class ToolCall:
    """`arguments` is always an object. If the model's was not, it is empty and `fault` says why."""

    id: str
    name: str
    arguments: dict[str, Any]
    fault: str = ""


@dataclass(frozen=True)
class UserMessage:
    text: str
    images: tuple[Image, ...] = ()


@dataclass(frozen=True)
class AssistantMessage:
    """`replay` is opaque JSON (signatures, reasoning items) that only `model` gets back."""

    text: str
    calls: tuple[ToolCall, ...] = ()
    reasoning: str = ""
    model: str = ""
    replay: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class ToolResult:
    call_id: str
    text: str


Message = UserMessage | AssistantMessage | ToolResult


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]  # JSON Schema


@dataclass(frozen=True)
class Request:
    """`repeatable` asks a small local model for greedy decoding; hosted models ignore it."""

    system: str
    messages: tuple[Message, ...]
    tools: tuple[ToolSpec, ...] = ()
    repeatable: bool = False


@dataclass(frozen=True)
class Usage:
    """`input` includes `cached`. `cost` is in US dollars, None when the price is unknown."""

    input: int = 0
    cached: int = 0
    output: int = 0
    cost: float | None = None


@dataclass(frozen=True)
class TextDelta:
    text: str


@dataclass(frozen=True)
class ReasoningDelta:
    text: str


@dataclass(frozen=True)
class Retrying:
    """The request will be sent again, so the text streamed so far is void."""

    reason: str


@dataclass(frozen=True)
class Preparing:
    """A download or a model load is under way."""

    text: str
    fraction: float | None = None


@dataclass(frozen=True)
class Reply:
    """The last item of a stream. `cut` means that it ended early: a length limit or a lost connection."""

    message: AssistantMessage
    usage: Usage
    cut: bool = False


Chunk = TextDelta | ReasoningDelta | ToolCall | Retrying | Reply


class ContextOverflow(DraftlineError):
    """The request does not fit. `window` is the real size in tokens, where the provider revealed it."""

    def __init__(self, message: str, window: int | None = None) -> None:
        super().__init__(message)
        self.window = window


class Model(Protocol):
    name: str  # as shown to the user, and as DRAFTLINE_MODEL takes it
    window: int  # tokens

    @property
    def small(self) -> bool:
        """Whether it rewrites code blocks instead of calling tools, by its size or by the mode setting."""

    def prepare(self) -> AsyncGenerator[Preparing, None]:
        """Get ready for a turn; instant when already ready. The attributes are final afterwards."""

    def stream(self, request: Request) -> AsyncGenerator[Chunk, None]:
        """Yield each call of the final Reply as soon as it is whole, in order, with a unique id.

        Once a call has been yielded the request is never retried: the Reply is marked `cut` instead.
        Failures raise DraftlineError. Closing or cancelling the generator closes the connection.
        """

    async def close(self) -> None: ...
