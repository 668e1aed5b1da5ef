"""Tells build outputs from source, for files that may exist only in a shadow."""

import os
from pathlib import Path

from pathspec import GitIgnoreSpec

from draftline.shadow.scan import is_installed

# Outputs even in a project that ignores nothing.
ALWAYS = ("__pycache__", "*.pyc", "*.egg-info", "node_modules", ".coverage", ".DS_Store")


class Outputs:
    """By the project's ignore files as they are on disk: a command cannot hide its edits by adding a rule."""

    def __init__(self, root: Path, view: Path) -> None:
        self._root, self._view = root, view
        self._folders: dict[Path, bool] = {root: False}
        self._rules: dict[Path, list[tuple[Path, GitIgnoreSpec]]] = {}

    def holds(self, path: Path, folder: bool = False) -> bool:
        if not folder:
            return self.holds(path.parent, True) or self._ignored(path, "")
        if path not in self._folders:
            self._folders[path] = (
                self.holds(path.parent, True)
                or self._ignored(path, "/")
                or is_installed(path)
                or (not path.exists() and is_installed(self._view / path.relative_to(self._root)))
            )
        return self._folders[path]

    def _ignored(self, path: Path, suffix: str) -> bool:
        for base, spec in self._rules_in(path.parent):
            verdict = spec.check_file(path.relative_to(base).as_posix() + suffix).include
            if verdict is not None:
                return verdict
        return False

    def _rules_in(self, folder: Path) -> list[tuple[Path, GitIgnoreSpec]]:
        """Nearest first, up to the top of the repository."""
        if folder not in self._rules:
            files = [folder / ".gitignore", folder / ".ignore"]
            top = not any((above / ".git").exists() for above in folder.parents)
            if (folder / ".git").exists() or (top and folder == self._root):
                config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
                lines = [*ALWAYS, *_lines([config / "git/ignore", folder / ".git/info/exclude", *files])]
                above = []
            else:
                lines, above = _lines(files), self._rules_in(folder.parent)
            self._rules[folder] = [(folder, _spec(lines)), *above] if lines else above
        return self._rules[folder]


def _lines(files: list[Path]) -> list[str]:
    texts = (file.read_text("utf-8-sig", "replace") for file in files if os.path.isfile(file))
    return [line for text in texts for line in text.splitlines()]


def _spec(lines: list[str]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(filter(_valid, lines))


def _valid(line: str) -> bool:
    """Git skips a malformed pattern, where pathspec refuses the whole file."""
    try:
        GitIgnoreSpec.from_lines([line])
    except ValueError:
        return False
    return True
