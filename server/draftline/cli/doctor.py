"""`draftline doctor`."""

import asyncio
import re
import shutil
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import click

from draftline import folders
from draftline.agent.redact import redact
from draftline.cli.keyboard import Keyboard
from draftline.cli.screen import Screen
from draftline.errors import DraftlineError
from draftline.models.choose import choose_model
from draftline.models.protocol import Reply, Request, UserMessage
from draftline.settings import DEFAULTS, Settings, load_settings, untrusted_keys
from draftline.shadow.shadow import Shadow
from draftline.tools.read_file import read_file
from draftline.workspace.workspace import Workspace

EDITORS = {"Neovim": "nvim", "VS Code": "code", "Helix": "hx"}
OLDEST_NEOVIM = (0, 11)


@click.command()
def doctor() -> None:
    """Show the settings in force, and try the model, the editors and the sandbox."""
    sys.exit(not asyncio.run(_examine(Path.cwd().resolve(), Screen(keep_stdout=False))))


async def _examine(project: Path, screen: Screen) -> bool:
    settings, workspace = load_settings(project=project), Workspace([project])

    def say(text: str, colour: str | None = None) -> None:
        screen.line(redact(text, settings.secrets), err=False, fg=colour)

    say(f"Settings (your files are in {folders.config_folder()})")
    for name in (*DEFAULTS, *settings.keys):
        value = settings.keys.get(name) or getattr(settings, name)
        shown = "(set)" if value and name.lower().endswith("api_key") else re.sub("//.*@", "//…@", str(value))
        say(f"  {name} = {shown or '(not set)'}  [{settings.sources.get(name, 'default')}]")
    if keys := untrusted_keys(project):
        say(f"  This folder's .env offers {', '.join(keys)}. Run `draftline trust` to use it.", "yellow")
    for title, program in EDITORS.items():
        say(f"{title}: {_editor(program)}")
    with closing(Shadow(workspace)) as shadow:
        say(f"Commands: {await shadow.describe()}")
    try:
        say(f"Model: {await _try_model(settings, screen, Keyboard(screen, workspace))}", "green")
    except DraftlineError as error:
        say(f"Model: {error}", "red")
        return False
    return True


def _editor(program: str) -> str:
    if not (path := shutil.which(program)):
        return "not on PATH"
    printed = subprocess.run([path, "--version"], capture_output=True, text=True, check=False).stdout
    version = printed.partition("\n")[0]
    if program == "nvim" and tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_NEOVIM:
        return f"{version} is too old. Draftline needs 0.11 or later."
    return version


async def _try_model(settings: Settings, screen: Screen, user: Keyboard) -> str:
    model = choose_model(settings, user.choose)
    try:
        async for progress in model.prepare():
            screen.show(progress)
        prompt, tools = ("Say OK.", ()) if model.small else ("Read the file notes.txt.", (read_file.spec,))
        start = time.perf_counter()
        chunks = [chunk async for chunk in model.stream(Request("Be brief.", (UserMessage(prompt),), tools))]
    finally:
        await model.close()
    took, reply = f"in {time.perf_counter() - start:.1f} s", chunks[-1]
    if model.small:
        return f"{model.name} answered {took}. As a small model it rewrites code and calls no tools."
    if not (isinstance(reply, Reply) and any(call.name == "read_file" for call in reply.message.calls)):
        raise DraftlineError(
            f"{model.name} answered but made no tool call. Set DRAFTLINE_MODE=rewrite for it."
        )
    return f"{model.name} made a tool call {took}. Its window is {model.window:,} tokens."
