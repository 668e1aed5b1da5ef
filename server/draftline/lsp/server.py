"""The server's life: it answers `initialize` at once, and loads the agent after that."""

import asyncio
import gc
import sys
from typing import TYPE_CHECKING, Any

from lsprotocol import types

from draftline import __version__
from draftline.lsp.positions import ENCODINGS
from draftline.lsp.rpc import connect

if TYPE_CHECKING:
    from draftline.lsp.handlers import Handlers

COMMANDS = (
    "ask accept reject cancel redo revert check input preview showDiff answer complete new history resume "
    "forget export models useModel configure grants revoke"
)


async def serve() -> int:
    """Returns the exit status."""
    ended = asyncio.Event()
    connection = connect(ended.set)
    handlers: list[Handlers] = []
    asked_to_stop = False
    # A thread that parses a large file must not keep a keystroke waiting.
    sys.setswitchinterval(0.0002)

    def initialize(params: dict[str, Any]) -> dict[str, Any]:
        offered = (params["capabilities"].get("general") or {}).get("positionEncodings") or []
        encoding = next((name for name in offered if name in ENCODINGS), "utf-16")
        connection.before_next = lambda: load(params, encoding)
        return {
            "capabilities": _capabilities(encoding),
            "serverInfo": {"name": "draftline", "version": __version__},
        }

    def load(params: dict[str, Any], encoding: str) -> None:
        from draftline.lsp.handlers import Handlers

        handlers.append(Handlers(connection, params, encoding))
        gc.freeze()
        gc.enable()

    def shutdown(_: None) -> None:
        nonlocal asked_to_stop
        asked_to_stop = True
        for started in handlers:
            started.agent.cancel()

    connection.on(types.INITIALIZE, initialize)
    connection.on(types.SHUTDOWN, shutdown)
    connection.on(types.EXIT, lambda _: ended.set())
    await ended.wait()
    for started in handlers:
        await started.close()
    return 0 if asked_to_stop else 1


def _capabilities(encoding: str) -> dict[str, Any]:
    return {
        "positionEncoding": encoding,
        "textDocumentSync": {
            "openClose": True,
            "change": types.TextDocumentSyncKind.Incremental,
            "save": True,
        },
        "codeActionProvider": {"codeActionKinds": ["quickfix", "refactor.rewrite"]},
        "executeCommandProvider": {"commands": [f"draftline.{name}" for name in COMMANDS.split()]},
        "workspace": {
            "workspaceFolders": {"supported": True, "changeNotifications": True},
            "fileOperations": {"didRename": {"filters": [{"scheme": "file", "pattern": {"glob": "**/*"}}]}},
        },
    }
