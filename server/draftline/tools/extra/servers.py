"""MCP servers, as an `mcpServers` JSON file names them."""

import asyncio
import importlib
import json
import os
import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

from draftline.errors import DraftlineError
from draftline.models.protocol import ToolSpec
from draftline.tools.extra.source import digest_of
from draftline.workspace import disk

if TYPE_CHECKING:
    from draftline.tools.extra.session import Session

VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
SCRIPT = re.compile(r".+\.(py|[cm]?[jt]s|sh|rb|php|pl|lua|go|jar|ps1)")
SHAPES = {"command": str, "url": str, "type": str, "cwd": str, "args": list, "env": dict, "headers": dict}
SHAPE_NAMES = {str: "a string", list: "a list of strings", dict: "an object of strings"}


class Server:
    def __init__(self, name: str, entry: Any, folder: Path) -> None:
        self.name = f"the MCP server {name}"
        self.prefix = f"{name}__"
        self.detail = json.dumps(entry, ensure_ascii=False)
        self.fresh: list[ToolSpec] | None = None
        self._entry, self._folder = entry, folder
        self._session: Session | None = None

    def digest(self) -> str:
        entry = self._checked()
        folder = self._folder / entry.get("cwd", "")
        # `node server.js` is another program once server.js has changed, but not when its data has.
        code = [folder / word for word in entry.get("args", ()) if SCRIPT.fullmatch(word)]
        if (program := folder / entry.get("command", "")).is_relative_to(self._folder):
            code.append(program)
        return digest_of(shlex.join([str(self._folder), self.prefix, self.detail]), code)

    async def tools(self) -> list[ToolSpec]:
        return (await self._started()).tools

    async def call(self, tool: str, arguments: dict[str, Any]) -> str:
        return await (await self._started()).call(tool, arguments)

    async def close(self) -> None:
        session, self._session = self._session, None
        if session:
            await session.close()

    async def _started(self) -> "Session":
        if self._session and self._session.broken:
            await self.close()
        if not self._session:
            # Importing mcp takes a second.
            module = await asyncio.to_thread(importlib.import_module, "draftline.tools.extra.session")
            self._session = module.Session(_expanded(self._checked()), self._folder)
        session = self._session
        assert session
        await session.ready()
        self.fresh = session.tools
        return session

    def _checked(self) -> dict[str, Any]:
        entry = self._entry
        if not isinstance(entry, dict) or bool(entry.get("command")) == bool(entry.get("url")):
            raise DraftlineError('it needs either "command" or "url"')
        for key, shape in SHAPES.items():
            value = entry.get(key, shape())
            if not isinstance(value, shape) or not all(
                isinstance(item, str) for item in (value.values() if isinstance(value, dict) else value)
            ):
                raise DraftlineError(f'"{key}" must be {SHAPE_NAMES[shape]}')
        return {key: entry[key] for key in SHAPES if key in entry}


def servers_in(path: Path, folder: Path) -> list[Server]:
    """The servers that a file names, which run in `folder`."""
    try:
        config = json.loads(disk.read_text(path) or "")
    except (ValueError, RecursionError) as error:
        raise DraftlineError(f"it is not valid JSON ({error})") from None
    entries = config.get("mcpServers") if isinstance(config, dict) else None
    if not isinstance(entries, dict):
        raise DraftlineError('it must have the form {"mcpServers": {"name": {...}}}')
    return [
        Server(name, entry, folder)
        for name, entry in entries.items()
        if not (isinstance(entry, dict) and entry.get("disabled"))
    ]


def _expanded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _expanded(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_expanded, value))
    return VARIABLE.sub(_variable, value)


def _variable(found: re.Match[str]) -> str:
    value = os.environ.get(found[1]) or found[2]
    if value is None:
        raise DraftlineError(f"it needs the environment variable {found[1]}, which is not set")
    return value
