"""Guesses a project's test command from its files. Nothing here runs anything."""

import json
import re
from pathlib import Path

from draftline.shadow.environment import SCRIPTS

NODE_RUNNERS = {"pnpm-lock.yaml": "pnpm test", "yarn.lock": "yarn test", "bun.lock": "bun run test"}
PYTEST_FILES = ("pytest.ini", "conftest.py", "test_*.py", "*_test.py", "test*/test_*.py", "test*/*/test_*.py")


def suggest_check(root: Path) -> str:
    """Empty if the project shows no sign of tests."""
    if (root / "Cargo.toml").is_file():
        return "cargo test"
    if (root / "go.mod").is_file():
        return "go test ./..."
    if "pytest" in _text(root / "pyproject.toml") or any(any(root.glob(name)) for name in PYTEST_FILES):
        # The project's environment is first on PATH; without one, pytest may be a tool on its own.
        in_venv = any((root / venv / SCRIPTS).is_dir() for venv in (".venv", "venv"))
        return "python -m pytest" if in_venv else "pytest"
    if _has_test_script(root / "package.json"):
        return next((command for lock, command in NODE_RUNNERS.items() if (root / lock).exists()), "npm test")
    if re.search(r"^test\s*:(?!=)", _text(root / "Makefile"), re.MULTILINE):
        return "make test"
    return ""


def _has_test_script(package: Path) -> bool:
    try:
        return "no test specified" not in json.loads(_text(package))["scripts"]["test"]
    except (ValueError, LookupError, TypeError):
        return False


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace") if path.is_file() else ""
