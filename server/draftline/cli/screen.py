"""Showing a turn in the terminal. Text from a model, a file or a command never acts as an escape code."""

import re
import sys
from typing import TYPE_CHECKING, Any

import click

from draftline.agent.events import Called, Ended, Event, Notice, Output, Result, Switched
from draftline.models.protocol import Preparing, ReasoningDelta, Retrying, TextDelta

if TYPE_CHECKING:
    from rich.progress import Progress

CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
COLOURS = {
    "info": None,
    "warning": "yellow",
    "error": "red",
    "done": None,
    "stopped": "yellow",
    "failed": "red",
}


def harmless(text: str) -> str:
    return CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


class Screen:
    """The answer goes to stdout, unless that is kept for a diff; all else goes to stderr."""

    def __init__(self, keep_stdout: bool) -> None:
        self._keep_stdout = keep_stdout
        self._open_line: bool | None = None  # whether an unfinished line is on stderr
        self._thinking = False
        self._progress: Progress | None = None

    def show(self, event: Event) -> None:
        if self._progress and not (isinstance(event, Preparing) and event.fraction is not None):
            self._progress.stop()
            self._progress = None
        match event:
            case TextDelta(text):
                self._write(text, err=self._keep_stdout)
            case ReasoningDelta() if not self._thinking:
                self.line("thinking…", dim=True)
            case Output(_, text):
                self._write(text, err=True, dim=True)
            case Called(call):
                self.line(f"> {call.name} {event.summary}", fg="cyan")
            case Result(_, text, True):
                self.line(f"  {text.partition(chr(10))[0][:200]}", fg="yellow")
            case Switched(model):
                self.line(f"model: {model}", dim=True)
            case Retrying(text):
                self.line(text, fg="yellow")
            case Notice(text, level) | Ended(_, level, text):
                self.line(text, fg=COLOURS[level])
            case Preparing():
                self._prepare(event)
        self._thinking = isinstance(event, ReasoningDelta)

    def line(self, text: str, err: bool = True, **style: Any) -> None:
        if self._open_line is not None:
            click.echo(err=self._open_line)
            self._open_line = None
        if text:
            click.secho(harmless(text), err=err or self._keep_stdout, **style)

    def diff(self, patch: str) -> None:
        in_hunk = False
        for row in patch.removesuffix("\n").split("\n"):
            in_hunk = row.startswith("@@") or (in_hunk and not row.startswith("diff --git"))
            colour = {"+": "green", "-": "red", "@": "cyan"}.get(row[:1]) if in_hunk else None
            self.line(row.removesuffix("\r"), err=False, fg=colour, bold=not in_hunk)

    def _write(self, text: str, err: bool, **style: Any) -> None:
        if self._open_line not in (None, err):
            self.line("")
        click.secho(harmless(text), nl=False, err=err, **style)
        self._open_line = None if text.endswith("\n") else err

    def _prepare(self, event: Preparing) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

        if event.fraction is None:
            self.line(event.text, dim=True)
            return
        if not self._progress:
            columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
            self._progress = Progress(*columns, console=Console(file=sys.stderr))
            self._progress.add_task("", total=1)
            self._progress.start()
        self._progress.update(self._progress.task_ids[0], description=event.text, completed=event.fraction)
