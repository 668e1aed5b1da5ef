"""What a Python file and an MCP server have in common: they list tools and run them."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Protocol

from draftline.models.protocol import ToolSpec
from draftline.workspace import disk


class Source(Protocol):
    """`tools` and `call` raise DraftlineError. They have no time limit, and may be cancelled."""

    name: str  # for people: "the MCP server github"
    prefix: str  # goes before each tool's name
    detail: str  # what would run
    fresh: list[ToolSpec] | None  # the tools as last seen, if a call has shown them

    def digest(self) -> str:
        """Changes when what would run does. Blocks: use a thread."""

    async def tools(self) -> list[ToolSpec]: ...

    async def call(self, tool: str, arguments: dict[str, Any]) -> str: ...

    async def close(self) -> None:
        """Stop whatever runs. The next call starts it again."""


def digest_of(text: str, files: Iterable[Path]) -> str:
    total = hashlib.sha256(ascii(text).encode())
    for path in files:
        if data := disk.head(path, disk.SIZE_LIMIT):
            total.update(f"{str(path)!a} {len(data)} ".encode() + data)
    return total.hexdigest()[:32]
