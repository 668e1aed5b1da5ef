"""A model behind HTTP, in any wire format: one attempt after another until a reply is whole."""

import asyncio
from collections.abc import AsyncGenerator, Iterable, Iterator
from contextlib import aclosing
from itertools import count
from typing import TYPE_CHECKING

from draftline.errors import DraftlineError
from draftline.models import prices, servers
from draftline.models.faults import Fault, Stalled, Unreachable, explain, summary
from draftline.models.protocol import (
    AssistantMessage,
    Chunk,
    ContextOverflow,
    Preparing,
    ReasoningDelta,
    Reply,
    Request,
    Retrying,
    TextDelta,
    Usage,
)
from draftline.models.wire import Reader, Wire, well_formed
from draftline.settings import Settings

if TYPE_CHECKING:
    from draftline.models.connection import Connection

PAUSES = (0.5, 1, 2, 4, 8)  # seconds before each retry, unless the provider names its own
LONGEST_PAUSE = 60
MISSHAPEN = (AttributeError, LookupError, TypeError, ValueError)  # what JSON of the wrong shape raises


class RemoteModel:
    def __init__(self, wire: Wire, key: str, settings: Settings) -> None:
        self.wire = wire
        self.provider = wire.provider
        self.name = wire.name
        self.window = settings.context_window or self.provider.window
        self._key = key
        self._settings = settings
        self._connection: Connection | None = None
        self._reached = False
        self._to_survey = bool(self.provider.start) or not wire.model
        self._ollama_window: int | None = None

    @property
    def small(self) -> bool:
        return self.wire.small if self._settings.mode == "auto" else self._settings.mode == "rewrite"

    async def prepare(self) -> AsyncGenerator[Preparing, None]:
        connection = await self._connect()
        if not self._to_survey:
            return
        try:
            offer = self._choose_offer(await servers.offers(connection))
            if self.provider.name == "ollama":
                yield Preparing(f"Loading {offer.model}")
                offer = await servers.load_in_ollama(connection, offer.model, self._settings.stall_timeout)
        except Fault as fault:
            raise self._explain(fault) from None
        except MISSHAPEN:
            raise self._explain(Fault("its list of models is unreadable", 200)) from None
        self.wire.model = offer.model
        self.name = self.wire.name
        self.wire.small = 0 < offer.parameters < servers.SMALL
        self._learn_window(offer.window)
        self._to_survey = False

    async def stream(self, request: Request) -> AsyncGenerator[Chunk, None]:
        async for _ in self.prepare():
            pass
        for attempt in count():
            try:
                async with aclosing(self._attempt(request)) as chunks:
                    async for chunk in chunks:
                        yield chunk
                return
            except Fault as fault:
                if fault.status >= 400 and (change := self.wire.adapt(fault.raw)):
                    yield Retrying(f"Trying again {change}")
                    continue
                if (pause := self._pause(fault, attempt)) is None:
                    raise self._explain(fault) from None
                yield Retrying(f"{self._summary(fault)}; trying again in {pause:.2g} s")
                await asyncio.sleep(pause)

    async def close(self) -> None:
        if connection := self._connection:
            self._connection = None
            await connection.close()

    def open_connection(self) -> "Connection":
        """It blocks on imports and on certificates, but sends nothing."""
        try:
            if self.provider.name == "openai":
                from draftline.models.openai_connection import OpenAIConnection

                return OpenAIConnection(self.provider.base_url, self._key)
            from draftline.models.connection import Connection

            return Connection(self.provider.base_url, self.wire.headers(self._key))
        except (ImportError, OSError, ValueError) as error:
            raise DraftlineError(
                f"Cannot set up a connection ({self._summary(Fault(str(error)))}). "
                "Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE."
            ) from None

    async def _connect(self) -> "Connection":
        self._connection = self._connection or await asyncio.to_thread(self.open_connection)
        return self._connection

    def _choose_offer(self, offers: list[servers.Offer]) -> servers.Offer:
        if model := self.wire.model:  # whether that name will do is for the server to say
            return next((offer for offer in offers if offer.model == model), servers.Offer(model))
        # Among an endpoint's many models the first is an arbitrary choice, and may be a dear one.
        if len(offers) == 1 or (offers and self.provider.name):
            return offers[0]
        names = ", ".join(offer.model for offer in offers[:10]) or "none"
        remedy = "Run `ollama pull qwen3.5`" if self.provider.name == "ollama" else "Set DRAFTLINE_MODEL"
        raise DraftlineError(f"No model is chosen. {self.provider.title} offers: {names}. {remedy}.")

    def _learn_window(self, window: int | None) -> None:
        if window:
            self.window = min(window, self._settings.context_window or window)

    async def _attempt(self, request: Request) -> AsyncGenerator[Chunk, None]:
        connection = await self._connect()
        body, reader = self.wire.exchange(request)
        said: dict[type, list[str]] = {TextDelta: [], ReasoningDelta: []}
        events = connection.events(
            self.wire.path, body, self._settings.stall_timeout, lambda: reader.finished
        )
        try:
            async with aclosing(events):
                async for event in events:
                    if not self._reached:
                        self._reached = True
                        prices.load_prices(self.provider)
                    for chunk in _recorded(reader.read(event), said):
                        yield chunk
                    # Ollama's calls wait until it is known that it read the whole request.
                    for chunk in () if reader.ollama else _recorded(reader.ready(), said):
                        yield chunk
            if not reader.finished:
                raise Fault("the reply ended early")
        except Fault:
            if not reader.finished and not reader.calls:
                raise
        if reader.ollama and (overflow := await self._truncation(connection, request, reader)):
            yield Retrying("Ollama did not read the whole conversation")
            raise overflow
        for chunk in _recorded(reader.rest(), said):
            yield chunk
        text, reasoning = (well_formed("".join(pieces)) for pieces in said.values())
        message = AssistantMessage(text, tuple(reader.calls), reasoning, self.name, reader.replay)
        cost = await prices.cost(self.provider, self.wire.model, reader)
        usage = Usage(reader.input, reader.cached, reader.output, cost)
        yield Reply(message, usage, reader.cut or not reader.finished)

    async def _truncation(
        self, connection: "Connection", request: Request, reply: Reader
    ) -> DraftlineError | None:
        if not self._ollama_window:
            self._ollama_window = (await servers.loaded_in_ollama(connection, self.wire.model)).window
            self._learn_window(self._ollama_window)
        window = self._ollama_window or servers.OLLAMA_WINDOW
        if not servers.was_truncated(request, reply.input, window):
            return None
        return ContextOverflow(
            f"Ollama dropped part of the conversation to fit its window of {window} tokens. "
            "Restart it with OLLAMA_CONTEXT_LENGTH=32768, or start a new conversation.",
            window,
        )

    def _pause(self, fault: Fault, attempt: int) -> float | None:
        """How long to wait before another attempt; None to give up."""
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
        own = self._key == self._settings.api_key or not self.provider.hosted
        name = "DRAFTLINE_API_KEY" if own else self.provider.key_name
        source = self._settings.sources.get("api_key" if own else name, "your settings")
        key = f"{name} in {source}" if self._key else ""
        error = explain(fault, self._summary(fault), self.provider, self.wire.model, key)
        if isinstance(error, ContextOverflow):
            self._learn_window(error.window)
        return error


def _recorded(chunks: Iterable[Chunk], said: dict[type, list[str]]) -> Iterator[Chunk]:
    try:
        for chunk in chunks:
            if isinstance(chunk, TextDelta | ReasoningDelta):
                said[type(chunk)].append(chunk.text)
                chunk = type(chunk)(well_formed(chunk.text))
            yield chunk
    except MISSHAPEN:
        raise Fault("the stream held a broken event") from None
