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
from draftline.models.protocol import Chunk, Preparing, Request, Retrying
from draftline.models.providers import Provider
from draftline.models.remote import RemoteModel
from draftline.models.servers import SMALL
from draftline.models.wire import Json
from draftline.settings import Settings
from draftline.user import ALLOW, Question

PATIENCE = 1800  # seconds: a laptop reads a long prompt in silence for minutes


class LocalWire(ChatWire):
    def options(self, request: Request) -> Json:
        options = {"temperature": 0 if request.repeatable else 0.3, **super().options(request)}
        options["max_tokens"] = min(
            options.get("max_tokens", self.provider.window), self.provider.window // 2
        )
        # Thinking takes minutes on a CPU.
        return {**options, "chat_template_kwargs": {"enable_thinking": bool(self.effort)}}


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
        self._settings = settings
        self._confirm = confirm
        self._child: Child | None = None
        self._server: RemoteModel | None = None

    @property
    def small(self) -> bool:
        return self._server.small if self._server else self._settings.mode == "rewrite"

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
        child = self._child
        try:
            async with aclosing(self._server.stream(request)) as chunks:
                async for chunk in chunks:
                    if isinstance(chunk, Retrying):
                        await child.check()
                    yield chunk
        except DraftlineError:
            await child.check()
            raise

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
            await self._serve(self._file, speculate=False)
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
        because = f", because the hub refused {' and '.join(refusals)}" if refusals else ""
        yield Preparing(f"Loading {self._weights.repo}{because}")
        await self._serve(self._weights.path, self._weights.speculate)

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
            yield Preparing(f"Looking for {weights.repo}")
            self._child = await Child.start("fetch", asdict(weights))
            while doing := (report := await self._child.report()).get("doing"):
                yield Preparing(f"{doing} {weights.repo}", report["fraction"])
            await self.close()
            if "refused" not in report:
                self._weights = weights
                return
            refusals.append(f"{weights.repo} ({report['refused']})")
        raise DraftlineError(
            f"The Hugging Face hub refused {' and '.join(refusals)}. Check the name and HF_TOKEN, or set "
            f"DRAFTLINE_MODEL to local/PATH.gguf, to a provider or to local/{DEFAULTS[-1].repo}."
        )

    async def _serve(self, path: Path, speculate: bool) -> None:
        key = os.urandom(24).hex()
        self._child = await Child.start(
            "serve", {"path": str(path), "window": self.window, "key": key, "speculate": speculate}
        )
        ready = await self._child.report()
        self.window = ready["window"]
        provider = Provider("local", "The local model", f"{ready['address']}/v1", window=self.window)
        settings = replace(self._settings, stall_timeout=max(self._settings.stall_timeout, PATIENCE))
        wire = LocalWire(provider, self.name.removeprefix("local/"), settings.reasoning_effort)
        wire.small = ready["parameters"] < SMALL
        self._server = RemoteModel(wire, key, settings)
