"""A real server, a scripted editor with a plugin, and a scripted model, all in a scratch folder."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agents import draftline_environment
from lsp_client import Editor
from projects import make_project
from scripted import ScriptedModel


@contextmanager
def scratch_project(lines: int = 200, files: int = 0) -> Iterator[tuple[Path, ScriptedModel, dict[str, str]]]:
    """The project, the model, and the environment that joins Draftline to it."""
    with tempfile.TemporaryDirectory() as folder, ScriptedModel() as model:
        scratch = Path(folder).resolve()
        project = make_project(scratch / "project", lines, files)
        yield project, model, draftline_environment(scratch / "home", model.url)


@contextmanager
def session(lines: int = 200, files: int = 0) -> Iterator[tuple[Editor, ScriptedModel]]:
    """calc.py is open, and a first turn has loaded what turns need."""
    with (
        scratch_project(lines, files) as (project, model, env),
        Editor(project, plugin=True, env=env) as editor,
    ):
        editor.open("calc.py")
        turn(editor, "Hello.")
        yield editor, model


def turn(editor: Editor, prompt: str, name: str = "calc.py", **more) -> None:
    """A turn in which nothing may fail. What the editor received before it is forgotten."""
    editor.received.clear()
    editor.ask(prompt, name, **more)
    (ended,) = editor.events("ended")
    assert ended["outcome"] == "done", ended
    assert not (failed := [result for result in editor.events("result") if result["failed"]]), failed


def memory_mb(editor: Editor, field: str) -> float:
    """The server's VmRSS, or its peak, VmHWM."""
    status = Path(f"/proc/{editor.process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+)", status)[1]) / 1024
