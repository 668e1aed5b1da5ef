"""Real programs that tests drive."""

import os
import shutil

import pytest


def need(program):
    """The program's path. Without it a test skips, except in CI, where it fails."""
    if path := shutil.which(program):
        return path
    if os.environ.get("CI"):
        pytest.fail(f"{program} is not on PATH, and CI must install it")
    pytest.skip(f"{program} is not installed")
