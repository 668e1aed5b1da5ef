"""One connection to an MCP server. Importing this is slow, so do it in a thread."""

import asyncio
import json
import logging
import os
import tempfile
from collections.abc import Awaitable
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, TypeVar

import httpx2
from mcp import Client, MCPError, StdioServerParameters, stdio_client, types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from draftline.errors import DraftlineError
from draftline.folders import cache_folder
from draftline.models.connection import LOOPBACK, TIMEOUT
from draftline.models.protocol import ToolSpec

T = TypeVar("T")

MOST_PAGES = 100
LOG_TAIL = 400

# Its failures reach the user as tool results; unhandled, they would also print tracebacks in the terminal.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class Session:
    """The client's contexts must be entered and left by one task, so a task of its own holds them."""

    def __init__(self, entry: dict[str, Any], folder: Path) -> None:
        self.tools: list[ToolSpec] = []
        self.broken = False
        self._log = tempfile.TemporaryFile("a+", dir=cache_folder())  # noqa: SIM115
        self._client: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._stop = asyncio.Event()
        self._holder = asyncio.create_task(self._hold(entry, folder))

    async def ready(self) -> Client:
        return await self._while_alive(asyncio.shield(self._client))

    async def call(self, tool: str, arguments: dict[str, Any]) -> str:
        result = await self._while_alive((await self.ready()).call_tool(tool, arguments))
        text = "\n".join(map(_text, result.content))
        if not text and result.structured_content is not None:
            text = json.dumps(result.structured_content, ensure_ascii=False)
        if result.is_error:
            raise DraftlineError(text)
        return text

    async def close(self) -> None:
        self._stop.set()
        if not self._client.done():
            self._holder.cancel()
        await asyncio.wait([self._holder])
        self._log.close()

    async def _hold(self, entry: dict[str, Any], folder: Path) -> Exception | None:
        try:
            async with AsyncExitStack() as stack:
                transport: Any
                if entry.get("command"):
                    program = StdioServerParameters(
                        command=entry["command"],
                        args=entry.get("args", []),
                        env=entry.get("env"),
                        cwd=folder / entry.get("cwd", ""),
                    )
                    transport = stdio_client(program, self._log)
                elif entry.get("type") == "sse":
                    transport = sse_client(entry["url"], entry.get("headers"))
                else:
                    http = httpx2.AsyncClient(
                        headers=entry.get("headers"),
                        timeout=TIMEOUT,
                        trust_env=httpx2.URL(entry["url"]).host not in LOOPBACK,
                    )
                    transport = streamable_http_client(
                        entry["url"], http_client=await stack.enter_async_context(http)
                    )
                client = await stack.enter_async_context(Client(transport, cache=None))
                self.tools = await _list_tools(client)
                self._client.set_result(client)
                await self._stop.wait()
        except Exception as error:
            return error
        finally:
            self.broken = True
        return None

    async def _while_alive(self, work: Awaitable[T]) -> T:
        task = asyncio.ensure_future(work)
        try:
            await asyncio.wait([task, self._holder], return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            self.broken = True  # The server may be stuck on this call, and would hold up the next.
            raise
        finally:
            task.cancel()
        if task.done() and not task.cancelled():
            if not (error := task.exception()):
                return task.result()
        else:
            error = None if self._holder.cancelled() else self._holder.result()
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, MCPError) and error.code == types.INVALID_PARAMS:
            raise DraftlineError(str(error))
        self.broken = True
        raise DraftlineError((str(error or "") or "the connection was lost") + self._last_words())

    def _last_words(self) -> str:
        if self._log.closed:
            return ""
        file = self._log.fileno()
        os.lseek(file, max(0, os.fstat(file).st_size - LOG_TAIL), os.SEEK_SET)
        words = os.read(file, LOG_TAIL).decode(errors="replace").strip()
        return f"; it last printed: {words}" if words else ""


async def _list_tools(client: Client) -> list[ToolSpec]:
    tools: list[ToolSpec] = []
    cursor = None
    for _ in range(MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        for tool in page.tools:
            schema = {key: value for key, value in tool.input_schema.items() if key != "$schema"}
            tools.append(ToolSpec(tool.name, tool.description or "", {"properties": {}, **schema}))
        if not (cursor := page.next_cursor):
            break
    return tools


def _text(block: types.ContentBlock) -> str:
    match block:
        case (
            types.TextContent(text=text)
            | types.EmbeddedResource(resource=types.TextResourceContents(text=text))
        ):
            return text
        case types.ResourceLink():
            return f"{block.name}: {block.uri}"
    return f"[{block.type} left out: only text is passed on]"
