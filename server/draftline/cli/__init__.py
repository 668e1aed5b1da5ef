"""The `draftline` command. A subcommand is imported only when it is run, so that each starts quickly."""

from importlib import import_module
from typing import Any

import click

from draftline import __version__
from draftline.errors import DraftlineError

COMMANDS = {
    "ask": "ask:ask",
    "doctor": "doctor:doctor",
    "eval": "eval:evaluate",
    "grants": "trust:grants",
    "history": "history:history",
    "install": "install:install",
    "serve": "serve:serve",
    "trust": "trust:trust",
}


class Lazy(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, _, name = COMMANDS[cmd_name].partition(":")
        command: click.Command = getattr(import_module(f"draftline.cli.{module}"), name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except DraftlineError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Lazy, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="draftline")
def main() -> None:
    """A coding agent that edits a private draft. Only what you accept reaches your files."""
