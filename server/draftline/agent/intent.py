"""What a prompt asks for, read without a model: a small one edits when it is asked a question."""

import re
from pathlib import Path

from draftline.agent.ask import Ask
from draftline.errors import DraftlineError
from draftline.workspace.grammars import language_of
from draftline.workspace.workspace import Workspace

CHANGE = (
    r"(?:add|change|convert|correct|create|delete|document|extract|fix|implement|insert|make|move|refactor"
    r"|remove|rename|replace|rewrite|set|simplify|update|use|write)\b"
)
ORDER = re.compile(rf"(?:^|[.?!]\s+)(?:(?:can|could|would|will) you )?(?:please |now |then )?{CHANGE}", re.I)
QUESTION = re.compile(
    r"\?$|\S\?\s|[¿？؟]"
    r"|^(?:please )?(?:what|why|how|which|who|explain|describe|summari[sz]e|tell me|review|is|are|does)\b",
    re.I,
)
FILE_NAME = re.compile(r"(?<![\w@./-])[\w./-]*\w\.[A-Za-z]\w{0,7}(?![\w(])")
CREATING = re.compile(r"\b(?:create|write|new|make|add|generate|into|called|named)\b", re.I)
PLAIN_TEXT = {".md", ".txt", ".toml", ".ini", ".cfg", ".sql", ".xml", ".csv"}
NOT_FILES = {"node.js", "vue.js", "next.js", "react.js", "three.js", "express.js"}


def is_question(prompt: str) -> bool:
    return bool(QUESTION.search(prompt.strip())) and not ORDER.search(prompt.strip())


def named_files(workspace: Workspace, ask: Ask) -> list[Path]:
    """Files that the prompt names: those that exist, and those that it may ask to create."""
    paths = []
    at_hand = {path.name: path for path in ask.paths}
    for name in FILE_NAME.findall(ask.prompt):
        try:
            path = at_hand.get(name) or workspace.gate.resolve(name)
            exists = workspace.draft.text(path) is not None
        except DraftlineError:
            continue
        # `self.items` and `console.log` look like file names too.
        plausible = (language_of(path) or path.suffix in PLAIN_TEXT) and name.lower() not in NOT_FILES
        if workspace.gate.allows(path) and (
            exists or (plausible and (not at_hand or CREATING.search(ask.prompt)))
        ):
            paths.append(path)
    return list(dict.fromkeys(paths))
