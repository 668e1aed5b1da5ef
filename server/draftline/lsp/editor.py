"""The editor as review sees it. No `applied` is trusted: a change counts when its text shows."""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from draftline.errors import DraftlineError
from draftline.lsp.documents import Documents
from draftline.lsp.rpc import Connection
from draftline.lsp.text_edits import text_edits
from draftline.workspace import disk
from draftline.workspace.file_draft import FileDraft
from draftline.workspace.hunk import Hunk
from draftline.workspace.review import Refused

ANSWER_SECONDS = 60
OPEN_SECONDS = 2.0
CLOSED_SECONDS = 0.5

Change = types.TextDocumentEdit | types.CreateFile | types.RenameFile | types.DeleteFile


class LspEditor:
    def __init__(self, connection: Connection, documents: Documents, client: str, plugin: bool) -> None:
        self._connection, self._documents, self._workspace = connection, documents, documents.workspace
        self._client, self._plugin = client, plugin
        # Closed files that the editor says it has changed, though we have not seen the text.
        self._unseen: dict[Path, disk.Stamp] = {}

    async def sync(self, paths: list[Path]) -> None:
        if self._plugin and paths:
            await self._ask_plugin("draftline/sync", paths)

    async def save(self, paths: list[Path]) -> None:
        if self._plugin and paths:
            await self._ask_plugin("draftline/save", paths)

    async def edit(self, file: FileDraft, hunks: list[Hunk]) -> None:
        path, buffers, draft = file.path, self._workspace.buffers, self._workspace.draft
        if path not in buffers and self._unseen.get(path, ()) == disk.stamp(path):
            raise DraftlineError(
                "The editor holds unsaved changes to it. Open or save it, then accept again."
            )
        self._unseen.pop(path, None)
        await self._apply(self._changes(file, hunks))

        def shown() -> bool:
            if path not in buffers:
                draft.reload(file)
            return set(hunks).isdisjoint(file.hunks)

        if await self._until(
            shown, CLOSED_SECONDS if path not in buffers and not self._plugin else OPEN_SECONDS
        ):
            return
        if path in buffers:
            raise DraftlineError("The editor did not show the change. Check the text, and accept again.")
        self._unseen[path] = disk.stamp(path)
        file.land(hunks)

    async def move(self, path: Path, to: Path | None) -> None:
        uri = self._documents.uri(path)
        if not path.exists():
            raise DraftlineError("It has never been saved. Save it, then accept again.")
        await self._apply([types.RenameFile(uri, self._documents.uri(to)) if to else types.DeleteFile(uri)])
        if not await self._until(lambda: not os.path.lexists(path), OPEN_SECONDS):
            raise DraftlineError(f"The editor did not {'rename' if to else 'delete'} it. Do that yourself.")

    def _changes(self, file: FileDraft, hunks: list[Hunk]) -> list[Change]:
        uri, buffer = self._documents.uri(file.path), self._workspace.buffers.get(file.path)
        edits = text_edits(file.base, hunks, self._documents.encoding)
        document = types.OptionalVersionedTextDocumentIdentifier(uri, buffer.version if buffer else None)
        if file.exists:
            return [types.TextDocumentEdit(document, edits)]
        if os.path.lexists(file.path):
            raise DraftlineError("Something else now has that name. Reject the change and ask again.")
        if self._client == "Neovim":
            edits[0].range.end.line = 1  # A new buffer there already has one line.
        return [types.CreateFile(uri), types.TextDocumentEdit(document, edits)]

    async def _apply(self, changes: list[Change]) -> None:
        params = types.ApplyWorkspaceEditParams(types.WorkspaceEdit(document_changes=changes), "Draftline")
        try:
            answer = await self._connection.request(types.WORKSPACE_APPLY_EDIT, params, ANSWER_SECONDS)
        except (JsonRpcException, TimeoutError) as error:
            raise DraftlineError(f"The editor failed to apply the change: {error or 'no answer'}.") from error
        if not (answer and answer.get("applied")):
            reason = (answer or {}).get("failureReason") or "it gave no reason"
            raise Refused(f"The editor refused the change ({reason}). It is still pending.")

    async def _until(self, holds: Callable[[], bool], seconds: float) -> bool:
        changed = asyncio.Event()
        self._workspace.listeners.append(changed.set)
        try:
            async with asyncio.timeout(seconds):
                while not holds():
                    changed.clear()
                    with suppress(TimeoutError):
                        await asyncio.wait_for(changed.wait(), 0.02)  # The disk sends no word.
        except TimeoutError:
            return holds()
        finally:
            self._workspace.listeners.remove(changed.set)
        return True

    async def _ask_plugin(self, method: str, paths: list[Path]) -> None:
        try:
            await self._connection.request(
                method, {"uris": list(map(self._documents.uri, paths))}, ANSWER_SECONDS
            )
        except (JsonRpcException, TimeoutError) as error:
            raise DraftlineError(f"The editor failed at {method}: {error or 'no answer'}.") from error
