"""Where ripgrep is, and which files it walks."""

import os
import shutil
import sysconfig
from functools import cache

from draftline.errors import DraftlineError

WALKING = ("--no-config", "--no-require-git", "--hidden", "--glob=!.git")


@cache
def program() -> str:
    folders = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    if program := shutil.which("rg", path=folders):
        return program
    raise DraftlineError("ripgrep (rg) is missing. Reinstall Draftline, or put rg on PATH.")
