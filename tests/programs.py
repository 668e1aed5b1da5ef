"""Real programs that tests drive."""

import os
import shutil
import subprocess
import sys

import pytest


def need(program):
    """The program's path. Without it a test skips, except in CI, where it fails."""
    if path := shutil.which(program):
        return path
    if os.environ.get("CI"):
        pytest.fail(f"{program} is not on PATH, and CI must install it")
    pytest.skip(f"{program} is not installed")


def draftline(folder, *arguments, input="", text=True, **more):
    """Run the `draftline` command in a folder, with no terminal."""
    command = [sys.executable, "-P", "-m", "draftline", *arguments]
    typed = input if text else input.encode()
    return subprocess.run(
        command, cwd=folder, input=typed, capture_output=True, text=text, check=False, **more
    )
