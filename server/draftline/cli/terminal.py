"""One request, or a chat, in the terminal."""

import asyncio
import sys
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from draftline.agent.agent import Agent
from draftline.agent.ask import Ask
from draftline.agent.choice import Choice
from draftline.agent.events import Ended, Event
from draftline.agent.history import History
from draftline.cli import review
from draftline.cli.keyboard import Keyboard, on_interrupt, read_line
from draftline.cli.screen import Screen
from draftline.errors import DraftlineError
from draftline.workspace.patch import whole_patch
from draftline.workspace.review import Selection
from draftline.workspace.workspace import Workspace

CHAT_HELP = "Type a request, or /review, /revert, /check, /new, /model NAME, /quit."
INTERRUPTED = 130


@dataclass(frozen=True)
class Options:
    diff: bool
    yes: bool
    model: str
    resume: str


class Terminal:
    def __init__(self, root: Path, options: Options) -> None:
        self._root, self._options = root, options
        self._screen = Screen(keep_stdout=options.diff)
        workspace = Workspace([root])
        choice = Choice({"model": options.model})
        self._agent = Agent(workspace, Keyboard(self._screen, workspace), choice, History(str(root)))
        self._agent.listeners += [self._screen.show, self._note]
        self._outcome = "done"
        self._status = 0

    async def run(self, ask: Ask) -> int:
        """Returns the exit status. With no prompt in `ask`, a chat."""
        agent = self._agent
        try:
            if self._options.resume:
                await agent.resume(self._options.resume)
            if ask.prompt:
                await self._turn(ask)
            else:
                await self._review()
                await self._chat(ask)
            self._leave()
        finally:
            await agent.close()
        return self._status

    async def _chat(self, ask: Ask) -> None:
        if sys.stdin.isatty():
            with suppress(ImportError):
                import readline  # noqa: F401 (gives input() editing and history)
            self._screen.line(CHAT_HELP, dim=True)
        while (line := read_line("you> ")) is not None and line.strip() not in ("/quit", "/exit"):
            try:
                if line.strip() and not await self._command(*line.split()):
                    await self._turn(replace(ask, prompt=line.strip()))
                    ask = replace(ask, images=())
            except DraftlineError as error:
                self._screen.line(str(error), fg="red")

    async def _command(self, *words: str) -> bool:
        agent = self._agent
        match words:
            case ("/review",):
                await self._review()
            case ("/revert",):
                agent.review.revert()
                await self._review()
            case ("/check",):
                with on_interrupt(self._interrupt):
                    await asyncio.wait([agent.recheck()])
            case ("/new",):
                agent.new()
            case ("/model", name):
                agent.choice.pick(name, self._root)
            case (word,) if word.startswith("/"):
                self._screen.line(CHAT_HELP)
            case _:
                return False
        return True

    async def _turn(self, ask: Ask) -> None:
        if sys.stdin.isatty():
            self._status = 0
        self._agent.ask(ask)
        with on_interrupt(self._interrupt):
            await self._agent.idle()
        if self._outcome != "done" or self._agent.check.badge(self._agent.workspace).state == "failed":
            self._status = self._status or 1
        # Work that broke off is not accepted unseen.
        await self._review(unasked=self._outcome != "failed" and self._status != INTERRUPTED)

    async def _review(self, unasked: bool = True) -> None:
        agent, screen, options = self._agent, self._screen, self._options
        agent.workspace.draft.refresh()
        if not agent.workspace.draft.files:
            return
        well = True
        if sys.stdin.isatty() and not (options.yes or options.diff):
            well = await review.review_each(agent, screen)
        else:
            review.warn_of_files(agent, screen)
            if not options.diff:
                review.show_proposal(agent, screen)
            if options.yes and unasked:
                self._print_diff()
                well = await review.accept(agent, screen, Selection())
        self._status = self._status or int(not well)

    def _leave(self) -> None:
        agent = self._agent
        self._print_diff()
        if agent.workspace.draft.files and agent.journal and not self._options.diff:
            command = f"draftline ask --resume {agent.journal.id}"
            self._screen.line(
                f"Changes not applied are kept. Review them with `{command}`; --yes applies them."
            )

    def _print_diff(self) -> None:
        if self._options.diff:
            # `git apply` reads paths from the top of the repository, wherever it is run.
            top = next((at for at in (self._root, *self._root.parents) if (at / ".git").exists()), self._root)
            sys.stdout.buffer.write(whole_patch(self._agent.workspace, top).encode(errors="replace"))
            sys.stdout.buffer.flush()

    def _interrupt(self) -> None:
        self._status = INTERRUPTED
        asyncio.get_running_loop().call_soon_threadsafe(self._agent.cancel)

    def _note(self, event: Event) -> None:
        if isinstance(event, Ended):
            self._outcome = event.outcome
