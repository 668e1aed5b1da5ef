"""`draftline ask`."""

import asyncio
import gc
import sys
from pathlib import Path

import click

from draftline.errors import DraftlineError


@click.command()
@click.argument("request", required=False)
@click.argument("files", nargs=-1, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--diff", is_flag=True, help="Print only a unified diff on stdout, for `git apply`.")
@click.option("--yes", "-y", is_flag=True, help="Accept every hunk. It approves no command.")
@click.option("--read-only", is_flag=True, help="Answer or plan; change nothing.")
@click.option("--model", "-m", default="", metavar="NAME", help="Use this model.")
@click.option("--image", "images", multiple=True, type=click.Path(path_type=Path), help="Attach an image.")
@click.option("--resume", default="", metavar="ID", help="Go on with a conversation, or with `last`.")
def ask(
    request: str | None,
    files: tuple[Path, ...],
    diff: bool,
    yes: bool,
    read_only: bool,
    model: str,
    images: tuple[Path, ...],
    resume: str,
) -> None:
    """Ask for a change, or ask a question, about the current folder. With no REQUEST, chat.

    FILES go with the request. Nothing is written until you accept it.
    """
    gc.disable()  # Imports make no garbage.
    from draftline.agent.ask import Ask, image_file
    from draftline.cli.terminal import Options, Terminal
    from draftline.workspace import disk
    from draftline.workspace.gate import Gate, real

    gc.freeze()
    gc.enable()
    if request is not None and not request.strip():
        raise DraftlineError("The request is empty. Say what to change, or leave it out to chat.")
    root = real(Path.cwd())
    gate = Gate([root])
    for file in files:
        gate.admit(path := gate.identify(file.absolute()))
        if disk.read_text(gate.resolve(gate.name(path))) is None and file.name not in (request or ""):
            click.secho(f"{file} does not exist yet.", fg="yellow", err=True)
    first, others = real(files[0]) if files else None, tuple(map(real, files[1:]))
    attached = tuple(map(image_file, images))
    asked = Ask(request or "", first, files=others, images=attached, read_only=read_only)
    sys.exit(asyncio.run(Terminal(root, Options(diff, yes, model, resume)).run(asked)))
