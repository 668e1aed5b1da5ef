"""Named prompts: the ones that ship, and one for each Markdown file in the user's prompts folder."""

import time
from functools import lru_cache

from draftline.folders import config_folder
from draftline.workspace import disk

EXPLAIN = "Explain this code: the selection if there is one, else the part at the cursor."
FIX = "Fix the problem that the diagnostics report."
SHIPPED = {
    "Write tests": "Write tests for this code, where and how the project keeps its tests.",
    "Add docs": "Add doc comments to this code, in the language's usual style. Change no behaviour.",
}


def prompt_names() -> list[str]:
    """Editors ask for code actions at each move of the cursor, so the folder is read once a second."""
    return _names(int(time.monotonic()))


@lru_cache(maxsize=1)
def _names(second: int) -> list[str]:
    own = sorted(path.stem for path in (config_folder() / "prompts").glob("*.md"))
    return list(dict.fromkeys([*SHIPPED, *own]))


def named_prompt(name: str) -> str:
    own = disk.read_text(config_folder() / "prompts" / f"{name}.md") if name in prompt_names() else None
    return (own or SHIPPED.get(name, "")).strip()
