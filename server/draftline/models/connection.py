"""One kept-alive HTTP connection to one endpoint. Importing this is slow, so do it in a thread."""

import asyncio
import json
import os
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from functools import cache
from typing import Any

import httpx2

from draftline.models.faults import Fault, Stalled, Unreachable, http_fault, stream_fault
from draftline.models.wire import Json

TIMEOUT = httpx2.Timeout(None, connect=10)
LOOPBACK = ("localhost", "127.0.0.1", "::1")
MAX_ERROR_BYTES = 64_000
MAX_EVENT_BYTES = 32_000_000
# Seconds to wait after a reply for its token counts, and then for the end that lets the connection be reused.
COUNTS_PATIENCE = 3.0
END_PATIENCE = 0.25


class Connection:
    """It follows no redirect, so its headers reach this one host only."""

    def __init__(self, base_url: str, headers: dict[str, str]) -> None:
        self.url = httpx2.URL(base_url)
        self.client = httpx2.AsyncClient(
            headers={"Content-Type": "application/json", "User-Agent": "draftline", **headers},
            timeout=TIMEOUT,
            limits=httpx2.Limits(keepalive_expiry=60),
            trust_env=self.url.host not in LOOPBACK,  # a proxy cannot reach this machine's servers
            verify=self.url.scheme == "https",  # plain HTTP has no use for certificates, which load slowly
        )
        self.address = cache(self._address)
        self._used = False

    def _address(self, path: str) -> httpx2.URL:
        """A path under the base URL, or beside its last part if it starts with `../`."""
        base = self.url.path.rstrip("/").removesuffix("/chat/completions")
        return self.url.copy_with(path=f"{base}/{path}")

    async def send(self, path: str, body: bytes) -> httpx2.Response:
        request = self.client.build_request("POST", self.address(path), content=body)
        return await self.client.send(request, stream=True)

    async def ask(self, path: str, body: Json | None = None, patience: float = 10) -> Json:
        """A request with a plain JSON answer."""
        method = "GET" if body is None else "POST"
        try:
            response = await self.client.request(method, self.address(path), json=body, timeout=patience)
        except httpx2.RequestError as error:
            raise _connection_fault(error) from None
        if not response.is_success:
            raise http_fault(response.status_code, response.headers, response.text)
        with suppress(ValueError):
            if isinstance(answer := response.json(), dict):
                return answer
        raise Fault("it sent no JSON", 200)

    async def events(
        self, path: str, body: bytes, patience: float, finished: Callable[[], bool]
    ) -> AsyncGenerator[Json, None]:
        """The stream's events. Comments and pings do not count as signs of life."""
        now = asyncio.get_running_loop().time
        response = None
        try:
            async with asyncio.timeout(patience):
                response = await self._open(path, body)
                if not response.is_success or "event-stream" not in response.headers.get("content-type", ""):
                    raise await _refusal(response)
            deadline, done = now() + patience, False
            source = httpx2.EventSource(response, MAX_EVENT_BYTES)
            async with aclosing(aiter(source)) as events:  # type: ignore[type-var]
                while True:
                    async with asyncio.timeout_at(deadline):
                        event = await anext(events, None)
                    if event is None:
                        return
                    if event.data == "[DONE]":
                        deadline, done = now() + END_PATIENCE, True
                    elif event.data and event.event != "ping" and not done:
                        yield _parse(event.data)
                        deadline = now() + (min(COUNTS_PATIENCE, patience) if finished() else patience)
        except TimeoutError:
            raise Stalled(f"nothing came for {patience:g} s") from None
        except httpx2.RequestError as error:
            raise _connection_fault(error) from None
        finally:
            if response is not None:
                await response.aclose()

    async def close(self) -> None:
        await self.client.aclose()

    async def _open(self, path: str, body: bytes) -> httpx2.Response:
        used, self._used = self._used, True
        if used:  # servers close idle connections without saying so, which is not worth a word to the user
            with suppress(httpx2.RemoteProtocolError, httpx2.ReadError, httpx2.WriteError):
                return await self.send(path, body)
        return await self.send(path, body)


def _parse(data: str) -> Json:
    with suppress(ValueError):
        if isinstance(event := json.loads(data), dict):
            return event
    raise Fault("the stream held a broken event")


async def _refusal(response: httpx2.Response) -> Fault:
    body = b""
    async for piece in response.aiter_bytes():
        body += piece
        if len(body) > MAX_ERROR_BYTES:
            break
    text = body.decode("utf-8", "replace")
    if not response.is_success:
        return http_fault(response.status_code, response.headers, text)
    with suppress(ValueError):
        answer: Any = json.loads(text)
        if isinstance(answer, dict) and isinstance(answer.get("error"), dict):
            return stream_fault(answer)
    return Fault(f"it sent {response.headers.get('content-type', 'a body')}, not a stream", 200)


def _connection_fault(error: httpx2.RequestError) -> Fault:
    if not isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        return Fault("the connection was lost")
    cause: BaseException = error
    while deeper := getattr(cause, "exceptions", [None])[0] or cause.__cause__ or cause.__context__:
        cause = deeper
    if isinstance(cause, ConnectionError) and cause.errno:
        return Unreachable(os.strerror(cause.errno))
    return Unreachable(str(error) or "timed out")
