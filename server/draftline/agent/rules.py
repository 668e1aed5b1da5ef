"""The user's rules file, and the project's AGENTS.md files."""

from collections.abc import Iterable
from pathlib import Path

from draftline.errors import DraftlineError
from draftline.folders import config_folder
from draftline.workspace import disk
from draftline.workspace.gate import real
from draftline.workspace.workspace import Workspace

NAME = "AGENTS.md"
LIMIT = 32_000


def rule_files(workspace: Workspace, paths: Iterable[Path]) -> list[Path]:
    """Where rules may stand, from the root down to the folder of each file."""
    folders = workspace.gate.roots[:1]
    for path in paths:
        if root := workspace.gate.root_of(path):
            folders += [folder for folder in reversed(path.parents) if folder.is_relative_to(root)]
    return [folder / NAME for folder in dict.fromkeys(folders)]


def rules(workspace: Workspace, files: Iterable[Path]) -> str:
    """The user's text of them: a rule that the agent has only drafted does not count."""
    texts = {"the user": disk.read_text(config_folder() / NAME)}
    for file in files:
        if (file in workspace.buffers or file.is_file()) and workspace.gate.allows(file):
            texts[workspace.gate.name(file)] = "".join(workspace.draft.user_lines(real(file)) or ())
    for source, text in texts.items():
        if text and len(text) > LIMIT:
            raise DraftlineError(f"The rules from {source} are over {LIMIT:,} characters. Shorten them.")
    parts = [
        f"Rules from {source}:\n{text.strip()}" for source, text in texts.items() if text and text.strip()
    ]
    return "".join(f"\n\n{part}" for part in parts).replace("\r\n", "\n")
