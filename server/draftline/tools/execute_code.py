"""The execute_code tool."""

from draftline.shadow.command import Command
from draftline.tools.run_command import run_for_model
from draftline.tools.tool import Context, tool


@tool(edits=True, asks=True)
async def execute_code(context: Context, code: str) -> str:
    """Run Python."""
    return await run_for_model(context, Command(code, python=True))
