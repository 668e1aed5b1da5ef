"""A model behind HTTP, in any wire format: one attempt after another until a reply is whole."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from itertools import count
from typing import TYPE_CHECKING

from draftline.errors import DraftlineError
from draftline.models.chat import ChatWire
from draftline.models.faults import Fault, Stalled, Unreachable, explain, summary
from draftline.models.protocol import (
    AssistantMessage,
    Chunk,
    Preparing,
    ReasoningDelta,
    Reply,
    Request,
    Retrying,
    TextDelta,
    Usage,
)
from draftline.models.providers import Provider
from draftline.models.wire import Wire
from draftline.settings import Settings

if TYPE_CHECKING:
    from draftline.models.connection import Connection

PAUSES = (0.5, 1, 2, 4, 8)  # seconds before each retry, unless the provider names its own
LONGEST_PAUSE = 60


class RemoteModel:
    small = False

    def __init__(self, provider: Provider, model: str, key: str, settings: Settings) -> None:
        self.provider = provider
        self.name = "/".join(filter(None, (provider.name, model)))
        self.window = settings.context_window or provider.window
        self.wire: Wire = ChatWire(provider, model, self.name)
        self._key = key
        self._settings = settings
        self._connection: Connection | None = None
        self._reached = False

    async def prepare(self) -> AsyncGenerator[Preparing, None]:
        await self._connect()
        return
        yield

    async def stream(self, request: Request) -> AsyncGenerator[Chunk, None]:
        for attempt in count():
            try:
                async with aclosing(self._attempt(request)) as chunks:
                    async for chunk in chunks:
                        yield chunk
                return
            except Fault as fault:
                pause = self._pause(fault, attempt)
                if pause is None:
                    raise self._explain(fault) from None
                yield Retrying(f"{self._summary(fault)}; trying again in {pause:g} s")
                await asyncio.sleep(pause)

    async def close(self) -> None:
        if connection := self._connection:
            self._connection = None
            await connection.close()

    async def _connect(self) -> "Connection":
        def connect() -> "Connection":
            from draftline.models.connection import Connection

            return Connection(self.provider.base_url, self.wire.headers(self._key))

        self._connection = self._connection or await asyncio.to_thread(connect)
        return self._connection

    async def _attempt(self, request: Request) -> AsyncGenerator[Chunk, None]:
        connection = await self._connect()
        reader = self.wire.reader(request)
        text, reasoning = [], []
        events = connection.events(self.wire.path, self.wire.body(request), self._settings.stall_timeout)
        try:
            async with aclosing(events):
                async for event in events:
                    self._reached = True
                    for chunk in reader.read(event):
                        if isinstance(chunk, TextDelta):
                            text.append(chunk.text)
                        elif isinstance(chunk, ReasoningDelta):
                            reasoning.append(chunk.text)
                        yield chunk
            if not reader.finished:
                raise Fault("the reply ended early")
        except Fault:
            if not reader.finished and not reader.calls:
                raise
        for call in reader.rest():
            yield call
        message = AssistantMessage(
            "".join(text), tuple(reader.calls), "".join(reasoning), self.name, reader.replay
        )
        usage = Usage(reader.input, reader.cached, reader.output, reader.cost)
        yield Reply(message, usage, reader.cut or not reader.finished)

    def _pause(self, fault: Fault, attempt: int) -> float | None:
        """How long to wait before another attempt; None to give up."""
        if fault.status in (400, 422) and self.wire.adapt(fault.raw):
            return 0
        # An endpoint that never answered is set up wrongly, and each stall has cost minutes already.
        hopeless = (isinstance(fault, Unreachable) and not self._reached) or (
            isinstance(fault, Stalled) and attempt > 0
        )
        if hopeless or not fault.passing or attempt >= len(PAUSES):
            return None
        pause = PAUSES[attempt] if fault.wait is None else fault.wait
        return pause if pause <= LONGEST_PAUSE else None

    def _summary(self, fault: Fault) -> str:
        return summary(fault, [self._key, *self._settings.secrets])

    def _explain(self, fault: Fault) -> DraftlineError:
        source = self._settings.sources.get(self.provider.key_name or "api_key", "your settings")
        return explain(fault, self._summary(fault), self.provider, self.wire.model, self._key and source)
