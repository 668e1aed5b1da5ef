"""One editor's agent, and the LSP methods that lead to it."""

import asyncio
import gc
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from lsprotocol import types

from draftline.agent.agent import Agent
from draftline.agent.choice import Choice
from draftline.agent.history import History
from draftline.errors import DraftlineError
from draftline.lsp.accepting import Accepting
from draftline.lsp.actions import code_actions
from draftline.lsp.commands import Commands
from draftline.lsp.documents import Documents, local_path
from draftline.lsp.editor import LspEditor
from draftline.lsp.pages import Pages
from draftline.lsp.plain import PlainView
from draftline.lsp.plugin import PluginView
from draftline.lsp.rpc import Connection
from draftline.lsp.view import View
from draftline.models.choose import preload
from draftline.workspace.workspace import Workspace

DISK_SECONDS = 1.0


class Handlers:
    def __init__(self, connection: Connection, params: dict[str, Any], encoding: str) -> None:
        options = params.get("initializationOptions")
        options = options if isinstance(options, dict) else {}
        workspace = Workspace([])
        documents = Documents(workspace, encoding)
        folders = [folder["uri"] for folder in params.get("workspaceFolders") or ()] or [
            params.get("rootUri") or ""
        ]
        documents.set_folders(list(filter(None, map(local_path, folders))))
        progress = bool((params["capabilities"].get("window") or {}).get("workDoneProgress"))
        plugin = bool(options.get("plugin"))
        self._pages = Pages(connection)
        self.view: View = (
            PluginView(connection, documents, progress)
            if plugin
            else PlainView(connection, documents, progress, self._pages)
        )
        choice = Choice(options.get("settings"), confirm_download=self.view.choose)
        self.agent = Agent(workspace, self.view, choice, History(str(workspace.root or ""), "editor"))
        self.view.watch(self.agent)
        editor = LspEditor(connection, documents, (params.get("clientInfo") or {}).get("name", ""), plugin)
        assert self.agent.journal
        accepting = Accepting(self.agent, editor, self.view)
        self._commands = Commands(self.agent, self.agent.journal, self.view, accepting, self._pages)
        self._tasks: list[asyncio.Task[None]] = []
        methods: dict[str, Callable[[Any], Any]] = {
            types.INITIALIZED: self._initialized,
            types.TEXT_DOCUMENT_DID_OPEN: documents.did_open,
            types.TEXT_DOCUMENT_DID_CHANGE: documents.did_change,
            types.TEXT_DOCUMENT_DID_CLOSE: documents.did_close,
            types.TEXT_DOCUMENT_DID_SAVE: documents.did_save,
            types.TEXT_DOCUMENT_CODE_ACTION: partial(code_actions, self.view),
            types.WORKSPACE_EXECUTE_COMMAND: self._commands.execute,
            types.WORKSPACE_DID_RENAME_FILES: documents.did_rename,
            types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: documents.did_change_folders,
            types.WINDOW_WORK_DONE_PROGRESS_CANCEL: lambda _: self.agent.cancel(),
        }
        for method, handler in methods.items():
            connection.on(method, handler)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await self.agent.close()
        self._pages.close()

    def _initialized(self, _: object) -> None:
        # A fault in the settings is reported by the first turn, where the user is looking.
        with suppress(DraftlineError):
            self.agent.choice.load(self.agent.workspace.root)
        self.view.show_status()
        self._commands.starting = asyncio.create_task(self._recover())
        self._tasks = [asyncio.create_task(self._warm_up()), asyncio.create_task(self._follow_disk())]

    async def _recover(self) -> None:
        """Reopen the last conversation if an editor left it with hunks pending or in mid-turn."""
        journal = self.agent.journal
        assert journal
        with suppress(DraftlineError, OSError):  # It is open in another editor, or unreadable.
            if id := await journal.read(journal.history.unfinished):
                await self.agent.resume(id)
                self.view.show_status()

    async def _warm_up(self) -> None:
        await asyncio.to_thread(preload, self.agent.choice.settings)
        gc.freeze()

    async def _follow_disk(self) -> None:
        """Closed files change unannounced, as when the user switches branch."""
        while True:
            await asyncio.sleep(DISK_SECONDS)
            if not self.agent.review.lock.locked():
                self.agent.workspace.draft.refresh()
