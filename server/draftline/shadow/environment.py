"""The variables and programs that a command starts with."""

import os
import re
import shutil
import sys
from collections.abc import Collection
from pathlib import Path

SECRET_NAME = re.compile(
    r"(^|_)(API)?KEYS?($|_)|TOKEN($|_)|SECRET|PASSW|CREDENTIAL|(^|_)(AUTH|PASS|PAT|DSN)($|_)"
)
PASSWORD_IN_URL = re.compile(r"://[^/\s:@]*:[^/\s@]+@|https?://[^/\s@]+@")
# Ways into the user's session, and settings that would share build outputs with their own builds.
DROPPED = re.compile(
    r"DRAFTLINE_.*|VSCODE_.*|NVIM.*|TMUX.*|DBUS_.*|(WAYLAND_)?DISPLAY|XAUTHORITY|GIT_ASKPASS|(OLD)?PWD"
    r"|CARGO_(BUILD_)?TARGET_DIR|PYTHONPYCACHEPREFIX|GIT_(DIR|WORK_TREE|INDEX_FILE)"
)
PLAIN_OUTPUT = {"TERM": "dumb", "NO_COLOR": "1", "PAGER": "cat", "GIT_PAGER": "cat", "PYTHONUNBUFFERED": "1"}
SHORTEST_KEY = 8  # anything shorter is a placeholder, and would match by chance
SCRIPTS = "Scripts" if os.name == "nt" else "bin"


def holds_key(text: str, secrets: Collection[str]) -> bool:
    return any(secret in text for secret in secrets if len(secret) >= SHORTEST_KEY)


def environment(root: Path, secrets: Collection[str]) -> dict[str, str]:
    """The user's environment without its secrets, and with the project's own tools first."""
    variables = {
        name: value
        for name, value in os.environ.items()
        if not (SECRET_NAME.search(name.upper()) or DROPPED.fullmatch(name) or PASSWORD_IN_URL.search(value))
        and not holds_key(value, secrets)
    }
    first = []
    for venv in (root / ".venv", root / "venv", variables.get("VIRTUAL_ENV")):
        if venv and Path(venv, "pyvenv.cfg").exists():
            variables["VIRTUAL_ENV"] = str(venv)
            first.append(str(Path(venv, SCRIPTS)))
            break
    variables["PATH"] = os.pathsep.join([*first, variables.get("PATH", os.defpath)])
    return variables | PLAIN_OUTPUT


def python(variables: dict[str, str]) -> str:
    """The project's interpreter, else the first on PATH, else Draftline's own."""
    for folder in variables["PATH"].split(os.pathsep):
        if found := shutil.which("python3", path=folder) or shutil.which("python", path=folder):
            return found
    return sys.executable


def shell() -> str:
    return shutil.which("bash") or "/bin/sh"
