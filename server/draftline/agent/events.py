"""What happens in a conversation. Editors, the terminal, history and eval all take these events."""

from dataclasses import dataclass
from typing import Literal

from draftline.models.protocol import (
    AssistantMessage,
    Image,
    Preparing,
    ReasoningDelta,
    Retrying,
    TextDelta,
    ToolCall,
    Usage,
    UserMessage,
)

Outcome = Literal["done", "stopped", "failed"]


@dataclass(frozen=True)
class Asked:
    """A turn begins. `file` names the file at hand, and `files` any others that were attached."""

    turn: int
    prompt: str
    file: str = ""
    read_only: bool = False
    files: tuple[str, ...] = ()


@dataclass(frozen=True)
class Sent:
    """A message for the model: `context` and then `text`, a prompt or a word from the server."""

    text: str
    context: str = ""
    images: tuple[Image, ...] = ()

    @property
    def message(self) -> UserMessage:
        return UserMessage("\n\n".join(filter(None, (self.context, self.text))), self.images)


@dataclass(frozen=True)
class Replied:
    message: AssistantMessage
    usage: Usage


@dataclass(frozen=True)
class Result:
    """A call has ended. One that ran while the model was talking comes before its Replied."""

    call_id: str
    text: str
    failed: bool = False


@dataclass(frozen=True)
class Found:
    """The user's text of a small file when the agent first met it: what a task would start from."""

    name: str
    text: str


@dataclass(frozen=True)
class Compacted:
    """Old tool output was dropped or, with a `summary`, all but the last `keep` messages."""

    summary: str = ""
    keep: int = 0


@dataclass(frozen=True)
class Switched:
    model: str


@dataclass(frozen=True)
class Withdrawn:
    """The user took back this turn to send it again."""

    turn: int


@dataclass(frozen=True)
class Ended:
    """`changed` names the files in which this turn left hunks."""

    turn: int
    outcome: Outcome
    text: str = ""
    changed: tuple[str, ...] = ()


@dataclass(frozen=True)
class Called:
    call: ToolCall

    @property
    def summary(self) -> str:
        """The first line of the first argument that is text: a path, a pattern, a command."""
        arguments = self.call.arguments
        texts = [arguments.get("pattern"), arguments.get("path"), *arguments.values()]
        return next((text for text in texts if isinstance(text, str)), "").strip().partition("\n")[0][:120]


@dataclass(frozen=True)
class Output:
    call_id: str
    text: str


@dataclass(frozen=True)
class Notice:
    text: str
    level: Literal["info", "warning", "error"] = "info"


@dataclass(frozen=True)
class Reset:
    """Another conversation takes over. `past` is what the user has seen of it."""

    past: tuple["Event", ...] = ()


Stored = Asked | Sent | Replied | Result | Found | Compacted | Switched | Withdrawn | Ended
Event = Stored | TextDelta | ReasoningDelta | Retrying | Preparing | Called | Output | Notice | Reset
