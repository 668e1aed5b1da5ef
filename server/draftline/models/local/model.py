"""The embedded model: fetch weights if need be, start the server, then talk to it like any other."""

import os
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from dataclasses import asdict, replace
from pathlib import Path

from draftline.errors import DraftlineError
from draftline.models.chat import ChatWire
from draftline.models.local.catalog import DEFAULTS, Weights, candidates
from draftline.models.local.child import Child
from draftline.models.protocol import Chunk, Preparing, Reply, Request, Retrying, UserMessage
from draftline.models.providers import Provider
from draftline.models.remote import RemoteModel
from draftline.models.wire import Json
from draftline.settings import Settings
from draftline.user import ALLOW, Question

SMALL = 3e9  # models with fewer parameters fail at tool calls
PATIENCE = 1800  # seconds: a laptop reads a long prompt in silence for minutes


class LocalWire(ChatWire):
    small = False

    def headers(self, key: str) -> dict[str, str]:
        # llama.cpp drops a connection after a stream without saying so.
        return {**super().headers(key), "Connection": "close"}

    def options(self, request: Request) -> Json:
        limit = self.provider.window // 2
        if self.small:
            # A rewrite is about as long as what it was given; a small model that goes further is looping.
            given = max((len(m.text) for m in request.messages if isinstance(m, UserMessage)), default=0)
            limit = min(limit, 768 + given // 2)
        return {
            "max_tokens": limit,
            "temperature": 0 if request.repeatable else 0.3,
            "cache_prompt": True,
            "chat_template_kwargs": {"enable_thinking": False},  # it takes minutes on a CPU
        }


class LocalModel:
    def __init__(
        self, choice: str, settings: Settings, confirm: Callable[[Question], Awaitable[str]] | None
    ) -> None:
        """`choice` is a GGUF file, a hub repository, or empty for the default."""
        self._file = Path(choice).expanduser() if choice.lower().endswith(".gguf") else None
        self._candidates = candidates(choice)
        self._weights = None if self._file else self._cached()
        self.name = f"local/{self._weights.repo if self._weights else choice}".rstrip("/")
        self.window = settings.context_window or (self._weights or self._candidates[0]).window
        self.small = False
        self._settings = settings
        self._confirm = confirm
        self._child: Child | None = None
        self._server: RemoteModel | None = None

    async def prepare(self) -> AsyncGenerator[Preparing, None]:
        if self._server and self._child and self._child.running:
            return
        await self.close()
        try:
            async with aclosing(self._start()) as steps:
                async for step in steps:
                    yield step
        finally:
            if not self._server:
                await self.close()

    async def stream(self, request: Request) -> AsyncGenerator[Chunk, None]:
        async for _ in self.prepare():
            pass
        assert self._server and self._child
        async with aclosing(self._server.stream(request)) as chunks:
            async for chunk in chunks:
                if isinstance(chunk, Retrying) and not self._child.running:
                    raise self._child.stopped()
                if isinstance(chunk, Reply):
                    chunk = replace(chunk, usage=replace(chunk.usage, cost=0.0))
                yield chunk

    async def close(self) -> None:
        child, server, self._child, self._server = self._child, self._server, None, None
        if child:
            await child.stop()
        if server:
            await server.close()

    def _cached(self) -> Weights | None:
        return next((weights for weights in self._candidates if weights.path.is_file()), None)

    async def _start(self) -> AsyncGenerator[Preparing, None]:
        if self._file:
            if not self._file.is_file():
                raise DraftlineError(
                    f"There is no file {self._file}. Set DRAFTLINE_MODEL to local/PATH.gguf."
                )
            yield Preparing(f"Loading {self._file.name}")
            await self._serve(self._file)
            return
        refusals: list[str] = []
        self._weights = self._cached()
        if not self._weights:
            await self._ask()
            async with aclosing(self._fetch(refusals)) as steps:
                async for step in steps:
                    yield step
        assert self._weights
        self.name = f"local/{self._weights.repo}"
        self.window = self._settings.context_window or self._weights.window
        yield Preparing(f"Loading {self._weights.repo}{_because(refusals)}")
        await self._serve(self._weights.path)

    async def _ask(self) -> None:
        first, *others = self._candidates
        detail = f"{first.repo} ({first.size}), from the Hugging Face hub into {first.path.parent}."
        if others:
            detail += f" If the hub refuses it: {', then '.join(f'{w.repo} ({w.size})' for w in others)}."
        question = Question("download", "Download a model to run on this machine?", detail)
        if self._confirm and await self._confirm(question) != ALLOW:
            raise DraftlineError(
                "No model was downloaded. Ask again and allow it, or set a provider's key, "
                "such as ANTHROPIC_API_KEY, or DRAFTLINE_MODEL."
            )

    async def _fetch(self, refusals: list[str]) -> AsyncGenerator[Preparing, None]:
        for weights in self._candidates:
            yield Preparing(f"Looking for {weights.repo}{_because(refusals)}")
            self._child = await Child.start("fetch", asdict(weights))
            while doing := (report := await self._child.report()).get("doing"):
                yield Preparing(f"{doing} {weights.repo}{_because(refusals)}", report["fraction"])
            await self.close()
            if "refused" not in report:
                self._weights = weights
                return
            refusals.append(f"{weights.repo} ({report['refused']})")
        raise DraftlineError(
            f"The Hugging Face hub refused {' and '.join(refusals)}. Check the name and HF_TOKEN, or set "
            f"DRAFTLINE_MODEL to local/PATH.gguf, to a provider or to local/{DEFAULTS[-1].repo}."
        )

    async def _serve(self, path: Path) -> None:
        key = os.urandom(24).hex()
        self._child = await Child.start(
            "serve", {"path": str(path), "window": self.window, "key": key, "speculate": False}
        )
        ready = await self._child.report()
        self.window = ready["window"]
        self.small = ready["parameters"] < SMALL
        provider = Provider("local", "The local model", f"{ready['address']}/v1", window=self.window)
        settings = replace(self._settings, stall_timeout=max(self._settings.stall_timeout, PATIENCE))
        server = RemoteModel(provider, self.name.removeprefix("local/"), key, settings)
        server.wire = wire = LocalWire(provider, server.wire.model, server.name)
        wire.small = self.small
        self._server = server


def _because(refusals: list[str]) -> str:
    return f", because the hub refused {' and '.join(refusals)}" if refusals else ""
