"""`workspace/executeCommand`: one method for each command of docs/protocol.md."""

import asyncio
import inspect
import logging
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from draftline import grants
from draftline.agent import mentions, transcript
from draftline.agent.agent import Agent
from draftline.agent.journal import Journal
from draftline.agent.redo import redo
from draftline.errors import DraftlineError
from draftline.lsp.accepting import Accepting
from draftline.lsp.asking import prompt_of, to_ask
from draftline.lsp.pages import Pages
from draftline.lsp.plain import PlainView
from draftline.lsp.plugin import PluginView
from draftline.lsp.server import COMMANDS
from draftline.lsp.view import View
from draftline.models.choose import suggestions
from draftline.workspace.patch import whole_patch
from draftline.workspace.review import Selection

Argument = dict[str, Any]
# What a bare string or number stands for.
BARE = {
    "ask": "prompt",
    "useModel": "model",
    "resume": "id",
    "forget": "id",
    "revoke": "id",
    "export": "format",
}


class Commands:
    def __init__(
        self, agent: Agent, journal: Journal, view: View, accepting: Accepting, pages: Pages
    ) -> None:
        self._agent, self._journal, self._view, self._accepting, self._pages = (
            agent,
            journal,
            view,
            accepting,
            pages,
        )
        self._workspace, self._documents = agent.workspace, view.documents
        self.starting: asyncio.Task[None] | None = None

    async def execute(self, params: types.ExecuteCommandParams) -> Any:
        name = params.command.removeprefix("draftline.")
        if name not in COMMANDS.split():
            raise JsonRpcInvalidParams(f"There is no command {params.command}.")
        given = next(iter(params.arguments or ()), None)
        if not isinstance(given, dict):
            key = BARE.get(name) or ("uri" if isinstance(given, str) else "hunk")
            given = {key: given} if given not in (None, []) else {}
        try:
            if self.starting:
                await asyncio.shield(self.starting)
            result = getattr(self, re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name))(given)
            # An accept that the editor has begun must be seen through.
            return await asyncio.shield(result) if inspect.isawaitable(result) else result
        except DraftlineError as error:
            if isinstance(self._view, PlainView):
                self._view.say(str(error), "error")
            raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed) from error
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            logging.getLogger(__name__).exception(params.command)
            raise JsonRpcInvalidParams(f"{params.command} cannot use its argument: {error!r}.") from error

    def ask(self, given: Argument) -> None:
        if not prompt_of(given).strip():
            return self._view.ask_for_prompt(given)
        if "uri" not in given and isinstance(self._view, PlainView) and self._documents.last_uri:
            given |= {"uri": self._documents.last_uri}
        self._agent.ask(to_ask(self._documents, given))
        return self._view.show_status()

    async def accept(self, given: Argument) -> dict[str, list[int]]:
        outcome = await self._accepting.accept(self._selection(given), bool(given.get("save")))
        return {"accepted": outcome.accepted, "skipped": outcome.skipped}

    def reject(self, given: Argument) -> None:
        self._agent.review.reject(self._selection(given))
        self._view.flush()

    def cancel(self, _: Argument) -> None:
        self._agent.cancel()

    def redo(self, given: Argument) -> None:
        redo(self._agent, int(given["hunk"]), given.get("comment") or "")

    def revert(self, given: Argument) -> None:
        self._agent.review.revert(given.get("turn"))
        self._view.flush()

    def check(self, _: Argument) -> None:
        self._agent.recheck().add_done_callback(lambda _: self._view.show_status())
        self._view.show_status()

    def input(self, given: Argument) -> None:
        if not isinstance(self._view, PluginView):
            raise DraftlineError("No command is reading input.")
        self._view.feed(given.get("text"))

    def preview(self, given: Argument) -> dict[str, str]:
        draft = self._workspace.draft
        path = self._documents.need_path(given["uri"])
        moved = (file for file in draft.files.values() if file.operation and file.operation.to == path)
        if not (file := draft.files.get(path) or next(moved, None)):
            text = self._workspace.read(self._workspace.gate.name(path))[1]
            return {"base": text, "proposed": text}
        deleted = file.operation and file.operation.kind == "delete"
        return {"base": "".join(file.base), "proposed": "" if deleted else "".join(file.view() or ())}

    def show_diff(self, _: Argument) -> None:
        if not (patch := whole_patch(self._workspace)):
            raise DraftlineError("No changes are proposed.")
        self._pages.show("proposal.diff", patch, take_focus=True)

    def answer(self, given: Argument) -> None:
        if not isinstance(self._view, PlainView):
            raise DraftlineError("That question is no longer open.")
        self._view.answer(given["question"], given["choice"])

    async def complete(self, given: Argument) -> list[str]:
        return await mentions.complete(self._workspace, given["prefix"])

    def new(self, _: Argument) -> None:
        self._agent.new()

    async def history(self, _: Argument) -> list[dict[str, Any]]:
        return [asdict(listed) for listed in await self._journal.read(self._journal.history.conversations)]

    async def resume(self, given: Argument) -> None:
        await self._agent.resume(str(given["id"]))
        self._view.flush()
        self._view.show_status()

    async def forget(self, given: Argument) -> None:
        await self._agent.forget(str(given["id"]))

    async def export(self, given: Argument) -> str:
        journal, history = self._journal, self._journal.history
        id = await journal.read(history.find, str(given.get("id") or journal.id or "last"))
        return await journal.read(
            lambda: transcript.export(history.events(id), given.get("format", "markdown"))
        )

    def models(self, _: Argument) -> list[dict[str, Any]]:
        found = suggestions(self._agent.choice.load(self._workspace.root))
        return [{"name": model.name, "keyName": model.key_name, "ready": model.ready} for model in found]

    def use_model(self, given: Argument) -> None:
        self._agent.choice.pick(given["model"], self._workspace.root)
        self._view.show_status()

    def configure(self, given: Argument) -> None:
        self._agent.choice.configure(given, self._workspace.root)
        self._view.show_status()

    async def grants(self, _: Argument) -> list[dict[str, Any]]:
        found = await asyncio.to_thread(grants.grants, self._root())
        return [{"id": grant.id, "kind": grant.kind, "subject": grant.subject} for grant in found]

    async def revoke(self, given: Argument) -> None:
        if not await asyncio.to_thread(grants.revoke, self._root(), int(given["id"])):
            raise DraftlineError(f"This project has no remembered approval {given['id']}.")

    def _root(self) -> Path:
        if not self._workspace.root:
            raise DraftlineError("No folder is open, so nothing is remembered.")
        return self._workspace.root

    def _selection(self, given: Argument) -> Selection:
        # A misspelt key must not widen the choice to everything.
        if unknown := given.keys() - {"uri", "hunk", "shown", "save"}:
            raise DraftlineError(
                f"Unknown argument {min(unknown)}. Name a `hunk` by its id, or a file by `uri`."
            )
        path = self._documents.need_path(given["uri"]) if given.get("uri") is not None else None
        hunk = int(given["hunk"]) if given.get("hunk") is not None else None
        shown = set(given["shown"]) if given.get("shown") is not None else None
        return Selection(path, hunk, shown)
