"""One turn's means: the model, the log and the tools' context, within the turn's limits."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass, replace
from pathlib import Path

from draftline.agent.ask import Ask
from draftline.agent.conversation import Conversation
from draftline.agent.events import Event, Notice, Replied
from draftline.agent.marker import MarkerFilter
from draftline.agent.meter import Meter
from draftline.errors import DraftlineError
from draftline.models.protocol import (
    AssistantMessage,
    Model,
    Reply,
    Request,
    Retrying,
    TextDelta,
    ToolCall,
    Usage,
)
from draftline.tools.tool import Context, Tool


class Halt(Exception):
    """A limit ends the turn early. The draft stays."""


@dataclass
class Turn:
    ask: Ask
    model: Model
    conversation: Conversation
    meter: Meter
    context: Context
    rules: str
    emit: Callable[[Event], None]
    accepting: asyncio.Lock  # held while an accept is on its way to the editor
    recent: list[Path]  # the files that a small model last worked on
    tools: tuple[Tool, ...] = ()
    steps: int = 0
    cost: float = 0.0

    def warn(self, text: str) -> None:
        self.emit(Notice(text, "warning"))

    def check_limits(self) -> None:
        settings = self.context.settings
        if self.steps >= settings.max_steps:
            raise Halt(f"Stopped at the limit of {settings.max_steps} steps (max_steps). Ask again to go on.")
        if self.cost >= settings.max_cost:
            raise Halt(
                f"Stopped at ${self.cost:.2f}, past the limit of ${settings.max_cost:.2f} a turn (max_cost). "
                "Ask again to go on."
            )

    async def step(self, request: Request, on_call: Callable[[ToolCall], Awaitable[None]]) -> Reply:
        """Stream one reply to the user and log it: as much as there is, if it breaks off."""
        self.check_limits()
        said: list[str] = []
        calls: list[ToolCall] = []
        marker = MarkerFilter()
        reply = None
        try:
            async with aclosing(self.model.stream(request)) as stream:
                async for chunk in stream:
                    if isinstance(chunk, Reply):
                        reply = chunk
                    elif isinstance(chunk, TextDelta):
                        said.append(chunk.text)
                        self._say(marker.feed(chunk.text))
                    elif isinstance(chunk, ToolCall):
                        calls.append(chunk)
                        await on_call(chunk)
                    else:
                        if isinstance(chunk, Retrying):
                            said, marker = [], MarkerFilter()
                        self.emit(chunk)
        finally:
            self._say(marker.flush())
            if reply:
                self.steps += 1
                self.cost += reply.usage.cost or 0
                if request.tools:
                    self.meter.learn(self.conversation, reply.usage.input)
                self.emit(Replied(reply.message, reply.usage))
            elif said or calls:
                self.emit(Replied(AssistantMessage("".join(said), tuple(calls)), Usage()))
        if not reply:
            raise DraftlineError("The model ended its reply without an answer. Ask again.")
        return reply

    async def consult(self, request: Request) -> str:
        """A reply that the user does not see. Only its cost is logged."""
        async with aclosing(self.model.stream(request)) as stream:
            replies = [chunk async for chunk in stream if isinstance(chunk, Reply)]
        self.cost += replies[-1].usage.cost or 0
        self.emit(Replied(AssistantMessage(""), replies[-1].usage))
        return replies[-1].message.text

    def forget_files(self) -> None:
        """What the model was shown is no longer in its messages."""
        self.context.seen.clear()
        self.context.sent.clear()
        self.context = replace(self.context, room=self.meter.room)

    def _say(self, text: str) -> None:
        if text:
            self.emit(TextDelta(text))
