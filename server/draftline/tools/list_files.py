"""The list_files tool."""

import asyncio
import re
from pathlib import Path

from draftline.errors import DraftlineError
from draftline.tools.tool import Context, tool
from draftline.workspace import listing
from draftline.workspace.workspace import Workspace

LIMIT = 200


@tool()
async def list_files(context: Context, path: str | None = None) -> str:
    """List a folder or glob."""
    gate = context.workspace.gate
    name, pattern = listing.split_glob(path or ".")
    if not gate.roots:
        raise DraftlineError("No folder is open, so there is nothing to list.")
    folders = gate.roots if name == "." else [gate.resolve(name)]
    names, more = await files_under(context.workspace, folders, pattern, LIMIT)
    if more:
        names.append(f"[{more} more: name a folder or a glob]")
    return "\n".join(names) or "No files."


async def files_under(
    workspace: Workspace, folders: list[Path], pattern: re.Pattern[str] | None, limit: int
) -> tuple[list[str], int]:
    """Names from disk, buffers and draft, and how many more there are."""
    overlay = dict.fromkeys(workspace.buffers, True)
    overlay |= {path: workspace.draft.text(path) is not None for path in workspace.draft.paths()}
    names, more = [], 0
    for folder in folders:
        found, left = await asyncio.to_thread(
            listing.matching, workspace.gate, folder, pattern, overlay, limit
        )
        names += found
        more += left
    return names, more
