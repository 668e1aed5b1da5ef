"""The edit_file tool."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from draftline.errors import DraftlineError
from draftline.tools.tool import Context, tool
from draftline.workspace.draft import refuse_lone_cr
from draftline.workspace.matching import AlreadyApplied, apply_edit
from draftline.workspace.syntax import new_errors

EDITED = "Edited."
# Below this many characters, handing work to a thread takes longer than the work.
SMALL = 20_000


@tool(edits=True)
async def edit_file(
    context: Context, path: str, old_str: str, new_str: str, replace_all: bool = False
) -> str:
    """Replace exact text, which must be unique unless replace_all."""
    file = context.workspace.gate.resolve(path)

    def change(text: str | None) -> str:
        if text is None and old_str:
            raise DraftlineError(f"{path} does not exist. Use write_file to create it.")
        return apply_edit(text or "", old_str, new_str, replace_all)

    try:
        return await propose(context, file, change)
    except AlreadyApplied as already:
        return str(already)


async def propose(context: Context, path: Path, change: Callable[[str | None], str]) -> str:
    """Put a changed text in the draft. The result is EDITED, or names the syntax errors that it brought."""
    draft = context.workspace.draft
    before = draft.text(path)
    refuse_lone_cr(path, before or "")
    small = len(before or "") < SMALL
    after = change(before) if small else await asyncio.to_thread(change, before)
    draft.propose_change(path, before, after)
    if before is None or context.seen.get(path) == hash(before):
        context.seen[path] = hash(after)
    await asyncio.sleep(0)  # Show the hunk before parsing.
    arguments = (path, before or "", after)
    errors = new_errors(*arguments) if small else await asyncio.to_thread(new_errors, *arguments)
    return "\n".join(["Edited, but it has new syntax errors:", *errors]) if errors else EDITED
