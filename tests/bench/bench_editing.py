"""The server's own time for a keystroke while a proposal is pending.

A buffer of 50,000 or 500,000 lines has 20 or 200 hunks spread through it. 500 keystrokes, one in ten an
Enter, go as raw LSP messages through the server's parser and handlers, in its own process. The figure is
their mean, and includes building and encoding whatever proposal the server sends after each.
"""

import asyncio
import json
import os
import tempfile
from pathlib import Path
from time import perf_counter
from types import SimpleNamespace

from draftline.lsp.handlers import Handlers
from draftline.lsp.rpc import Connection
from lsprotocol import converters
from pygls.server import JsonRPCServer

KEYS = 500
SIZES = ((50_000, 20), (50_000, 200), (500_000, 20))
TARGETS = {f"keystroke, 50,000 lines, {hunks} hunks, ms": 0.5 for hunks in (20, 200)}


def text_of(lines):
    return "".join(f"value_{n} = compute({n})\n" for n in range(lines))


async def keystroke(root, lines, hunks):
    connection = JsonRPCServer(Connection, converters.get_converter).protocol
    connection.set_writer(SimpleNamespace(write=len))
    start = {
        "rootUri": root.as_uri(),
        "capabilities": {},
        "initializationOptions": {"plugin": {"name": "bench"}},
    }
    handlers = Handlers(connection, start, "utf-16")

    def message(method, **params):
        return json.dumps({"jsonrpc": "2.0", "method": f"textDocument/{method}", "params": params})

    def receive(body):
        connection.handle_message(json.loads(body, object_hook=connection.structure_message))

    uri, text = (root / "big.py").as_uri(), text_of(lines)
    receive(message("didOpen", textDocument={"uri": uri, "languageId": "", "version": 0, "text": text}))
    changed = text.splitlines(keepends=True)
    for n in range(1, lines, lines // hunks):
        changed[n] = "changed = True\n"
    handlers.agent.workspace.draft.propose(root / "big.py", "".join(changed))
    at = {"line": lines // 2 + 50, "character": 3}
    keys = [
        message(
            "didChange",
            textDocument={"uri": uri, "version": n},
            contentChanges=[{"range": {"start": at, "end": at}, "text": "x" if n % 10 else "\n"}],
        )
        for n in range(KEYS + 1)
    ]
    receive(keys.pop(0))
    await asyncio.sleep(0.1)
    began = perf_counter()
    for key in keys:
        receive(key)
        await asyncio.sleep(0)
        handlers.view.flush()  # as for a typist slower than the server's 50 ms pause
    took = perf_counter() - began
    assert len(handlers.agent.workspace.draft.pending()) == hunks
    await handlers.close()
    return 1000 * took / KEYS


def run():
    figures = {}
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        os.environ |= {f"XDG_{kind}_HOME": str(root / kind) for kind in ("CONFIG", "STATE", "CACHE")}
        for lines, hunks in SIZES:
            figures[f"keystroke, {lines:,} lines, {hunks} hunks, ms"] = asyncio.run(
                keystroke(root, lines, hunks)
            )
    return figures
