"""The write_file tool."""

from draftline.errors import DraftlineError
from draftline.tools.edit_file import propose
from draftline.tools.tool import Context, tool
from draftline.workspace.matching import rewrite


@tool(edits=True)
async def write_file(context: Context, path: str, content: str) -> str:
    """Create a file, or replace one you have read whole."""
    file = context.workspace.gate.resolve(path)
    seen = context.seen.get(file)

    def change(text: str | None) -> str:
        if text and not text.isspace() and seen != hash(text):
            why = "you have not read it whole" if seen is None else "it has changed since you read it"
            raise DraftlineError(f"{path} exists and {why}. Read it first, or use edit_file.")
        return rewrite(text or "", content)

    return await propose(context, file, change)
