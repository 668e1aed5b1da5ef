"""`draftline history`."""

import time
from contextlib import closing
from pathlib import Path

import click

from draftline.agent import transcript
from draftline.agent.history import History
from draftline.cli.screen import harmless


@click.group(invoke_without_command=True)
@click.pass_context
def history(context: click.Context) -> None:
    """List this folder's conversations. `draftline ask --resume ID` goes on with one."""
    context.obj = context.with_resource(closing(History(str(Path.cwd().resolve()))))
    if not context.invoked_subcommand:
        context.invoke(list_all)


@history.command("list")
@click.pass_obj
def list_all(stored: History) -> None:
    """List conversations, newest first."""
    for listed in (conversations := stored.conversations()):
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(listed.updated))
        pending = f"  ({listed.pending} pending)" * bool(listed.pending)
        click.echo(f"{listed.id}  {when}  {harmless(listed.title)}{pending}")
    if not conversations:
        click.echo("This folder has no conversations.", err=True)


@history.command()
@click.argument("id", default="last")
@click.option("--format", type=click.Choice(["markdown", "jsonl"]), default="markdown", show_default=True)
@click.pass_obj
def export(stored: History, id: str, format: str) -> None:
    """Print a conversation; by default the last."""
    click.echo(harmless(transcript.export(stored.events(stored.find(id)), format)), nl=False)


@history.command()
@click.argument("id")
@click.pass_obj
def delete(stored: History, id: str) -> None:
    """Delete a conversation and its pending hunks."""
    stored.forget(stored.find(id))
