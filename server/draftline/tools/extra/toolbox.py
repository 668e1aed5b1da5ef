"""Turns sources into tools, and asks the user before any of them runs."""

import asyncio
import json
import re
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from draftline.errors import DraftlineError
from draftline.folders import config_folder
from draftline.grants import grant, granted
from draftline.models.protocol import ToolSpec
from draftline.tools.approval import ALWAYS, visible
from draftline.tools.extra import listings
from draftline.tools.extra.functions import functions_in
from draftline.tools.extra.servers import servers_in
from draftline.tools.extra.source import Source
from draftline.tools.tool import Context, Tool
from draftline.user import ALLOW, DENY, Question

T = TypeVar("T")

NEVER = "Never"
OUTSIDE = "It acts outside the draft: what it does is not sandboxed, reviewed or undone."
LISTING_SECONDS = 30.0
LONGEST_WARNING = 600
LONGEST_DESCRIPTION = 2_000
LONGEST_NAME = 64  # providers refuse longer ones
TAKEN = re.compile(
    "(read|edit|write|move)_file|list_files|search|lookup|run_command|execute_code|search_web|read_page"
)


@dataclass(eq=False)
class Entry:
    """`digest` is that of the source as last seen or, for a project's, as last allowed."""

    source: Source
    of_project: bool
    project: Path
    digest: str
    left_out: bool = False  # denied or too slow: not worth the user's time in each new conversation

    def subject(self, what: str) -> str:
        return f"{what} {visible(self.source.name)} ({self.digest})"


class Toolbox:
    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self._entries: dict[str, Entry] = {}

    async def load(self, context: Context, places: list[tuple[Path, bool]]) -> list[Tool]:
        """`places` are tool folders and mcpServers files, each with whether it is the project's."""
        found, faults = await asyncio.to_thread(_entries, places, context.workspace.root or config_folder())
        for fault in faults:
            self._notify(fault)
        old, self._entries = self._entries, {}
        for entry in found:
            if entry.digest not in self._entries:  # the project may name a server that the user has too
                known = old.get(entry.digest)
                same = known and (known.digest, known.of_project) == (entry.digest, entry.of_project)
                self._entries[entry.digest] = old.pop(entry.digest) if same else entry
        await asyncio.gather(*(entry.source.close() for entry in old.values()))

        # Questions come one at a time; the sources then start together.
        entries = [entry for entry in self._entries.values() if await _usable(context, entry)]
        tools: dict[str, Tool] = {}
        for entry, specs in zip(entries, await asyncio.gather(*map(self._specs, entries)), strict=True):
            for spec in specs:
                name = re.sub(r"[^A-Za-z0-9_-]", "_", entry.source.prefix + spec.name)[-LONGEST_NAME:]
                if name in tools or TAKEN.fullmatch(name):
                    self._notify(f"Left out {name} of {entry.source.name}: a tool has that name. Rename it.")
                else:
                    tools[name] = _tool(entry, spec, name)
        return list(tools.values())

    async def close(self) -> None:
        await asyncio.gather(*(entry.source.close() for entry in self._entries.values()))

    async def _specs(self, entry: Entry) -> list[ToolSpec]:
        try:
            specs = await asyncio.to_thread(listings.recall, entry.digest)
            if specs is None:
                try:
                    specs = await _within(LISTING_SECONDS, entry, entry.source.tools())
                finally:
                    await entry.source.close()
                await asyncio.to_thread(listings.keep, entry.digest, specs)
        except DraftlineError as error:
            entry.left_out = isinstance(error, Late)
            self._notify(f"Left out {entry.source.name}: {str(error)[:LONGEST_WARNING]}")
            return []
        return specs


class Late(DraftlineError):
    """A source gave no answer in time."""


def _entries(places: list[tuple[Path, bool]], project: Path) -> tuple[list[Entry], list[str]]:
    entries, faults = [], []
    for path, of_project in places:
        sources: list[Source] = []
        try:
            sources += servers_in(path, project) if path.suffix else functions_in(path, project)
        except DraftlineError as error:
            faults.append(f"Left out {path}: {error}")
        for source in sources:
            try:
                entries.append(Entry(source, of_project, project, source.digest()))
            except DraftlineError as error:
                faults.append(f"Left out {source.name} in {path}: {error}")
    return entries, faults


async def _usable(context: Context, entry: Entry) -> bool:
    if entry.of_project and not entry.left_out:
        entry.left_out = not await _trusted(context, entry)
    return not entry.left_out


async def _trusted(context: Context, entry: Entry) -> bool:
    """Whether the user allows a source of the project's, as it is now."""
    yes, never = entry.subject("use"), entry.subject("never use")
    if await asyncio.to_thread(granted, entry.project, "tools", never):
        return False
    # Listing its tools runs it, and it never runs on a remembered yes.
    listed = await asyncio.to_thread(listings.recall, entry.digest) is not None
    if listed and await asyncio.to_thread(granted, entry.project, "tools", yes):
        return True
    title = f"This project has {entry.source.name}, which is new or changed. Run it for its tools? {OUTSIDE}"
    question = Question("trust", visible(title), visible(entry.source.detail), (ALLOW, DENY, NEVER))
    choice = await context.user.choose(question)
    if choice in (ALLOW, NEVER):
        await asyncio.to_thread(grant, entry.project, "tools", yes if choice == ALLOW else never)
    return choice == ALLOW


def _tool(entry: Entry, spec: ToolSpec, name: str) -> Tool:
    source = entry.source

    async def run(context: Context, arguments: dict[str, Any]) -> str:
        if not await _approved(context, entry, name, arguments):
            raise DraftlineError(f"The user denied this call of {name}.")
        try:
            text = await _within(context.settings.command_timeout, entry, source.call(spec.name, arguments))
        except DraftlineError as error:
            raise DraftlineError(f"{name} failed: {error}") from None
        finally:
            if source.fresh is not None:  # for the next conversation
                fresh, source.fresh = source.fresh, None
                await asyncio.to_thread(listings.keep, entry.digest, fresh)
        return text.encode(errors="replace").decode()

    offered = replace(spec, name=name, description=spec.description[:LONGEST_DESCRIPTION])
    return Tool(offered, run, edits=True, asks=True)


async def _approved(context: Context, entry: Entry, name: str, arguments: dict[str, Any]) -> bool:
    now = replace(entry, digest=await asyncio.to_thread(entry.source.digest))
    if now.digest != entry.digest:
        if entry.of_project and not await _trusted(context, now):
            return False
        entry.digest = now.digest
        await entry.source.close()
    subject = entry.subject(f"call {name} of")
    # A project's tool can load code that no digest covers, so a yes to a call is not remembered.
    if not entry.of_project and await asyncio.to_thread(granted, entry.project, "tools", subject):
        return True
    choices = (ALLOW, DENY) if entry.of_project else (ALLOW, DENY, ALWAYS)
    title = visible(f"Call {name}, from {entry.source.name}? {OUTSIDE}")
    choice = await context.user.choose(
        Question("tool", title, visible(json.dumps(arguments, ensure_ascii=False)), choices)
    )
    if choice == ALWAYS and choice in choices:
        await asyncio.to_thread(grant, entry.project, "tools", subject)
    return choice != DENY and choice in choices


async def _within(seconds: float, entry: Entry, work: Coroutine[Any, Any, T]) -> T:
    try:
        async with asyncio.timeout(seconds):
            return await work
    except TimeoutError:
        await entry.source.close()
        raise Late(f"it gave no answer in {seconds:g} s, and was stopped") from None
