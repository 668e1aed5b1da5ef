"""`draftline install nvim`: copies the plugin to where Neovim loads it, pointed at this very server."""

import json
import os
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import click

from draftline.errors import DraftlineError

RECORD = Path("lua/draftline/installed.lua")
ASK_NEOVIM = "lua io.write(vim.fn.has('nvim-0.11'), vim.fn.stdpath('data'))"


@click.command()
@click.argument("editor", type=click.Choice(["nvim"]))
@click.option("--nvim", "program", default="nvim", metavar="PROGRAM", help="The Neovim to set up.")
def install(editor: str, program: str) -> None:
    """Set up an editor's plugin. Run it again after an upgrade."""
    target = _data_folder(program) / "site/pack/draftline/start/draftline"
    if os.path.lexists(target) and (target.is_symlink() or not (target / RECORD).is_file()):
        raise DraftlineError(f"{target} was not made by this command. Move it away, then try again.")
    try:
        _copy_plugin(target)
    except OSError as error:
        raise DraftlineError(f"Cannot install the plugin in {target}: {error}") from error
    click.echo(f"Installed the plugin in {target}")
    click.echo("Open a file in Neovim and run :Draftline ask")
    click.echo(f"lazy.nvim hides other packages, so with it add: {{ dir = {_lua(target.as_posix())} }}")


def _data_folder(program: str) -> Path:
    command = [program, "--clean", "--headless", "-c", ASK_NEOVIM, "-c", "quit"]
    try:
        answer = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=30).stdout
    except (OSError, subprocess.TimeoutExpired) as error:
        raise DraftlineError(f"Cannot run {program}. Install Neovim, or name it with --nvim.") from error
    if not answer.startswith(b"1"):
        raise DraftlineError(
            f"{program} is not Neovim 0.11 or later. Upgrade it, or name another with --nvim."
        )
    return Path(os.fsdecode(answer[1:]))


def _copy_plugin(target: Path) -> None:
    # A wheel carries the plugin; an editable install has it in the checkout.
    package = Path(__file__).resolve().parents[1]
    source = package / "nvim" if (package / "nvim").is_dir() else package.parents[1] / "editors/nvim"
    # -P keeps a project's own `draftline` folder from standing in for the server.
    command = ", ".join(map(_lua, (sys.executable, "-P", "-m", "draftline", "serve")))
    if target.exists():
        shutil.rmtree(target)
    # The record goes first, so that a copy that was cut short can be replaced.
    (target / RECORD).parent.mkdir(parents=True)
    record = f"return {{ cmd = {{ {command} }}, version = {_lua(version('draftline'))} }}\n"
    (target / RECORD).write_text(record, encoding="utf-8")
    shutil.copytree(source, target, dirs_exist_ok=True)


def _lua(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
