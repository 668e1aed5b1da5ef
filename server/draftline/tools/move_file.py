"""The move_file tool."""

from draftline.tools.edit_file import EDITED
from draftline.tools.tool import Context, tool


@tool(edits=True)
async def move_file(context: Context, path: str, to: str) -> str:
    """Rename a file; an empty `to` deletes it."""
    workspace = context.workspace
    file = workspace.gate.resolve_itself(path)
    if to:
        workspace.draft.move(file, workspace.gate.resolve(to))
    else:
        workspace.draft.delete(file)
    return EDITED
