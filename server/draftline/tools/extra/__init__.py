"""Tools beyond the default set: the user's Python functions, MCP servers and the web."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from draftline.folders import config_folder
from draftline.tools.tool import Context, Tool

if TYPE_CHECKING:
    from draftline.tools.extra.toolbox import Toolbox


class ExtraTools:
    """What is not configured is neither imported nor offered."""

    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self._toolbox: Toolbox | None = None

    async def load(self, context: Context) -> list[Tool]:
        """The tools for one conversation. A source that fails is reported and left out."""
        tools: list[Tool] = []
        if context.settings.searxng_url or "BRAVE_API_KEY" in context.settings.keys:
            from draftline.tools.extra.web import read_page, search_web

            tools += search_web, read_page
        own, root = config_folder(), context.workspace.root
        places = [(own / "tools", False), (own / "mcp.json", False)]
        if root:
            places += (root / ".draftline" / "tools", True), (root / ".mcp.json", True)
        places = [(path, of_project) for path, of_project in places if os.path.exists(path)]
        if places:
            from draftline.tools.extra.toolbox import Toolbox

            self._toolbox = self._toolbox or Toolbox(self._notify)
            tools += await self._toolbox.load(context, places)
        return tools

    async def close(self) -> None:
        if self._toolbox:
            await self._toolbox.close()
