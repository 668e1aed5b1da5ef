"""JSON-RPC over stdio, on pygls. Its own text store and lifecycle are left out."""

import asyncio
import logging
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

from lsprotocol import converters, types
from pygls import io_
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.protocol import JsonRPCProtocol, JsonRPCRequestMessage
from pygls.server import JsonRPCServer

INVALID = "$/invalid"
# Read as plain JSON: building lsprotocol's converters for every capability takes longer than starting.
UNTYPED = {types.INITIALIZE, types.INITIALIZED, types.SHUTDOWN, types.EXIT}


class Connection(JsonRPCProtocol):
    before_next: Callable[[], None] | None = None  # runs once the current message has been answered

    def handle_message(self, message: Any) -> None:
        super().handle_message(message)
        if then := self.before_next:
            self.before_next = None
            then()

    def get_message_type(self, method: str) -> type[Any] | None:
        return None if method in UNTYPED else cast(Any, types.METHOD_TO_TYPES.get(method, (None,))[0])

    def structure_message(self, data: dict[str, Any]) -> Any:
        if "jsonrpc" not in data:
            return data
        try:
            return super().structure_message(
                {"params": None} | data if "method" in data else {"result": None} | data
            )
        except JsonRpcException:
            if "id" not in data or "method" not in data:
                raise
            # Left alone, a malformed request would never be answered.
            return JsonRPCRequestMessage(data["id"], INVALID, "2.0", data["method"])

    def on(self, method: str, handler: Callable[[Any], Any]) -> None:
        self.fm.add_builtin_feature(method, handler)

    async def request(self, method: str, params: object, seconds: float | None = None) -> Any:
        """The result as plain JSON. Raises JsonRpcException or TimeoutError."""
        async with asyncio.timeout(seconds):
            return await self.send_request_async(method, params)

    def notify_encoded(self, method: str, params: str) -> None:
        """`params` is JSON already."""
        assert self.writer
        body = f'{{"jsonrpc":"2.0","method":"{method}","params":{params}}}'.encode()
        self.writer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))

    def post(self, method: str, params: object) -> None:
        """A request whose answer does not matter."""
        self.send_request(method, params)


class _Inbox:
    """Hands messages from the reading thread to the event loop."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._loop = connection, asyncio.get_running_loop()
        self.structure_message = connection.structure_message

    def handle_message(self, message: Any) -> None:
        self._loop.call_soon_threadsafe(self._connection.handle_message, message)


def connect(on_end: Callable[[], object]) -> Connection:
    """Take over stdin and stdout, so that neither a stray print nor a child can break the stream."""
    source, sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    connection = cast(Connection, JsonRPCServer(Connection, converters.get_converter).protocol)
    connection.set_writer(_Writer(sink))
    connection.on(INVALID, _invalid)
    # pygls logs a traceback for each error response, and ours are meant for the user.
    logging.getLogger("pygls.protocol.json_rpc").setLevel(logging.CRITICAL)
    inbox, loop = cast(JsonRPCProtocol, _Inbox(connection)), asyncio.get_running_loop()

    def read() -> None:
        io_.run(threading.Event(), source, inbox)
        loop.call_soon_threadsafe(on_end)

    threading.Thread(target=read, daemon=True).start()
    return connection


class _Writer(io_.StdoutWriter):
    def write(self, data: bytes) -> None:
        # The editor has gone, and the end of input will stop us.
        with suppress(BrokenPipeError):
            super().write(data)


def _invalid(method: str) -> None:
    raise JsonRpcInvalidParams(f"The parameters of {method} do not follow the LSP specification.")
