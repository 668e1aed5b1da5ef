"""The user at a terminal. With none, every question is denied."""

import asyncio
import os
import signal
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager

import click

from draftline.cli.screen import Screen
from draftline.user import DENY, Question, User
from draftline.workspace.patch import whole_patch
from draftline.workspace.workspace import Workspace


@contextmanager
def on_interrupt(action: Callable[[], object]) -> Iterator[None]:
    before = signal.signal(signal.SIGINT, lambda *_: action())
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def read_line(prompt: str) -> str | None:
    """None at Ctrl-C or the end of input. It blocks the loop, which has nothing else to do meanwhile."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        if sys.stdin.isatty() and sys.stdout.isatty():
            return input(prompt)
        if sys.stdin.isatty():
            click.echo(prompt, nl=False, err=True)
        return input()
    except (EOFError, KeyboardInterrupt):
        if sys.stdin.isatty():
            click.echo(err=True)
        return None
    finally:
        signal.signal(signal.SIGINT, before)


class Keyboard(User):
    def __init__(self, screen: Screen, workspace: Workspace) -> None:
        self._screen, self._workspace = screen, workspace

    async def choose(self, question: Question) -> str:
        screen = self._screen
        if not sys.stdin.isatty():
            remedy = (
                "Run `draftline trust`." if ".env" in question.title else "There is no terminal to ask on."
            )
            screen.line(f"Denied: {question.detail}\n{remedy}", fg="yellow")
            return DENY
        if question.show_diff:
            screen.diff(whole_patch(self._workspace))
        screen.line(question.title, bold=True)
        screen.line(question.detail, fg="yellow")
        numbered = {str(n): choice for n, choice in enumerate(question.choices, 1)}
        typed = read_line("  ".join(f"{n}) {choice}" for n, choice in numbered.items()) + "  [Deny]: ")
        answers = numbered | {choice.lower(): choice for choice in question.choices}
        answers |= dict.fromkeys(("y", "yes"), question.choices[0])
        return answers.get((typed or "").strip().lower(), DENY)

    def typed_input(self) -> AsyncIterator[str] | None:
        if sys.platform == "win32":
            return None
        self._screen.line("Type the command's input; end it with Ctrl-D.", dim=True)
        return _typed()


async def _typed() -> AsyncIterator[str]:
    loop, queue = asyncio.get_running_loop(), asyncio.Queue[bytes]()
    loop.add_reader(0, lambda: queue.put_nowait(os.read(0, 65_536)))
    try:
        while data := await queue.get():
            yield data.decode(errors="replace")
    finally:
        loop.remove_reader(0)
