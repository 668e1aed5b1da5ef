"""A file of Python functions as tools. Each call has a process of its own, so it cannot harm the server."""

import asyncio
import json
import os
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from draftline.errors import DraftlineError
from draftline.models.protocol import ToolSpec
from draftline.tools.extra.source import digest_of

RUNNER = Path(__file__).with_name("runner.py")
MODULES = (".py", ".pyc", ".pyd", ".so")
MOST_FILES = 2_000


class Functions:
    prefix = ""
    fresh: list[ToolSpec] | None = None

    def __init__(self, path: Path, folder: Path) -> None:
        self.name = f"the Python file {path.name}"
        self.detail = str(path)
        self._path, self._folder = path, folder

    def digest(self) -> str:
        # It can import any module in its folder.
        files = list(islice(self._path.parent.rglob("*"), MOST_FILES))
        if len(files) == MOST_FILES:
            raise DraftlineError(f"its folder holds {MOST_FILES:,} files or more; keep only tools in it")
        return digest_of(self.detail, sorted(path for path in files if path.suffix in MODULES))

    async def tools(self) -> list[ToolSpec]:
        return [ToolSpec(**spec) for spec in await self._run({})]

    async def call(self, tool: str, arguments: dict[str, Any]) -> str:
        return str(await self._run({"tool": tool, "arguments": arguments}))

    async def close(self) -> None:
        pass

    async def _run(self, request: dict[str, Any]) -> Any:
        command = (sys.executable, "-P", "-B", RUNNER, self._path)
        process = await asyncio.create_subprocess_exec(
            *command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, cwd=self._folder, start_new_session=True
        )
        try:
            output, _ = await process.communicate(json.dumps(request).encode())
        except asyncio.CancelledError:
            with suppress(ProcessLookupError):
                if sys.platform == "win32":
                    process.kill()
                else:
                    os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
            raise
        if not output:
            raise DraftlineError(f"it exited with status {process.returncode} and no result")
        reply = json.loads(output)
        if "error" in reply:
            raise DraftlineError(reply["error"])
        return reply["result"]


def functions_in(tools: Path, folder: Path) -> list[Functions]:
    """One source for each file in `tools`, which runs in `folder`."""
    return [Functions(path, folder) for path in sorted(tools.glob("[!_.]*.py")) if path.is_file()]
