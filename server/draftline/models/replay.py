"""Records a model's replies, and plays them back with no key and no network.

Of each request only digests are kept: enough to say which part has changed.
"""

import hashlib
import json
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import asdict, dataclass, field, replace
from itertools import takewhile
from pathlib import Path

from pydantic import TypeAdapter

from draftline.errors import DraftlineError
from draftline.models.protocol import (
    AssistantMessage,
    Chunk,
    ContextOverflow,
    Model,
    Preparing,
    Reply,
    Request,
    TextDelta,
    ToolResult,
)

VERSION = 1
ROOT = "<project root>"  # stands for the project's folder, which differs in every run


@dataclass(frozen=True)
class Overflow:
    window: int | None


@dataclass(frozen=True)
class Exchange:
    request: dict[str, str]  # a digest of each part
    response: Reply | Overflow


@dataclass
class Recording:
    version: int
    model: str
    window: int
    small: bool
    exchanges: list[Exchange] = field(default_factory=list)


FORMAT = TypeAdapter(Recording)


class Recorder:
    """Passes everything on to a model that is ready, and keeps what comes back."""

    def __init__(self, model: Model, root: Path) -> None:
        self.name, self.window, self.small = model.name, model.window, model.small
        self._model, self._root = model, root
        self._recording = Recording(VERSION, model.name, model.window, model.small)

    def prepare(self) -> AsyncGenerator[Preparing, None]:
        return self._model.prepare()

    async def stream(self, request: Request) -> AsyncGenerator[Chunk, None]:
        parts, exchanges = _digests(request, self._root), self._recording.exchanges
        try:
            async with aclosing(self._model.stream(request)) as chunks:
                async for chunk in chunks:
                    if isinstance(chunk, Reply):
                        message = AssistantMessage(chunk.message.text, chunk.message.calls)
                        exchanges.append(Exchange(parts, replace(chunk, message=message)))
                    yield chunk
        except ContextOverflow as overflow:
            exchanges.append(Exchange(parts, Overflow(overflow.window)))
            raise

    async def close(self) -> None:
        """The model itself stays open for the next task."""

    def save(self, file: Path) -> None:
        text = json.dumps(asdict(self._recording), indent=1).replace(_in_json(self._root), ROOT)
        partial = file.with_suffix(".partial")
        try:
            partial.write_text(text + "\n")
            partial.replace(file)
        except OSError as error:
            raise DraftlineError(f"Cannot write the recording {file}: {error.strerror}.") from error


class Player:
    """Gives the recorded replies in order, whatever is asked."""

    def __init__(self, file: Path, root: Path) -> None:
        recording = _load(file, root)
        self.name, self.window, self.small = recording.model, recording.window, recording.small
        self._exchanges, self._root = recording.exchanges, root
        self._played = 0
        self._drift = ""

    @property
    def drift(self) -> str:
        """Where this run first left the recorded one, after which the model might have replied otherwise."""
        unused = self._played < len(self._exchanges)
        return self._drift or f"only {self._played} of {len(self._exchanges)} replies were asked for" * unused

    async def prepare(self) -> AsyncGenerator[Preparing, None]:
        yield Preparing(f"Replaying {self.name}")

    async def stream(self, request: Request) -> AsyncGenerator[Chunk, None]:
        if self._played == len(self._exchanges):
            raise DraftlineError(
                f"The recording has no reply to request {self._played + 1}. Record it again."
            )
        exchange = self._exchanges[self._played]
        self._played += 1
        now, then = _digests(request, self._root), exchange.request
        if not self._drift and (changed := [part for part in now | then if now.get(part) != then.get(part)]):
            self._drift = f"request {self._played} differs in {' and '.join(changed)}"
        if isinstance(response := exchange.response, Overflow):
            raise ContextOverflow("The request did not fit when it was recorded.", response.window)
        yield TextDelta(response.message.text)
        for call in response.message.calls:
            yield call
        yield response

    async def close(self) -> None:
        """Nothing is open."""


def _load(file: Path, root: Path) -> Recording:
    try:
        table = json.loads(file.read_text("utf-8").replace(ROOT, _in_json(root)))
        if isinstance(table, dict) and isinstance(table.get("version"), int) and table["version"] > VERSION:
            raise DraftlineError(f"{file} is a version {table['version']} recording. Upgrade Draftline.")
        return FORMAT.validate_python(table)
    except FileNotFoundError:
        raise DraftlineError(f"There is no recording {file}. Run the task once with --record.") from None
    except OSError as error:
        raise DraftlineError(f"Cannot read the recording {file}: {error.strerror}.") from error
    except ValueError as error:
        raise DraftlineError(f"The recording {file} is damaged. Run the task again with --record.") from error


def _digests(request: Request, root: Path) -> dict[str, str]:
    """Messages before the model's last reply were part of an earlier request."""
    fresh = list(takewhile(lambda m: not isinstance(m, AssistantMessage), reversed(request.messages)))
    parts = {
        "the system prompt or rules": [request.system],
        "the tools": [asdict(tool) for tool in request.tools],
        "the prompt or its files": [message.text for message in fresh if not isinstance(message, ToolResult)],
        "a tool's result": [message.text for message in fresh if isinstance(message, ToolResult)],
    }
    texts = {name: json.dumps(part).replace(_in_json(root), ROOT) for name, part in parts.items() if part}
    return {name: hashlib.sha256(text.encode()).hexdigest()[:12] for name, text in texts.items()}


def _in_json(root: Path) -> str:
    return json.dumps(str(root))[1:-1]
