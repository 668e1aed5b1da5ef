"""`@path`, `@path:10-40`, `@symbol`, `@diagnostics` and `@diff` in a prompt, and their completion."""

import asyncio
import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from draftline.errors import DraftlineError
from draftline.tools.list_files import files_under
from draftline.tools.lookup import definitions, symbols_starting
from draftline.tools.read_file import excerpt, overview
from draftline.tools.tool import Context
from draftline.user import Diagnostic
from draftline.workspace.changes import uncommitted
from draftline.workspace.lines import split
from draftline.workspace.workspace import Workspace

MENTION = re.compile(r'(?<![A-Za-z0-9_@.`])@(?:"([^"\n]+)"|([^\s"\'`,;!?()<>，。、？]+))(:\d+(?:-\d+)?)?')
RANGE = re.compile(r"(.+?)(?::(\d+)(?:-(\d+))?)?")
MOST = 20
COMPLETIONS = 50


def mentioned(prompt: str) -> list[str]:
    found = ((match[1] or match[2].rstrip(".:")) + (match[3] or "") for match in MENTION.finditer(prompt))
    return list(dict.fromkeys(filter(None, found)))[:MOST]


async def attachment(context: Context, mention: str) -> str:
    """The text that a mention stands for. One that names nothing, such as a decorator, gives none."""
    workspace = context.workspace
    if mention == "diagnostics":
        return (
            diagnostics_text(workspace, await context.user.diagnostics(), 100) or "There are no diagnostics."
        )
    if mention == "diff":
        patch = await asyncio.to_thread(uncommitted, workspace.gate, workspace.overlay(draft=False))
        return f"<diff>\n{patch or 'Nothing has changed since the last commit.'}\n</diff>"
    parts = RANGE.fullmatch(mention)
    assert parts
    name, first, last = parts.groups()
    path = workspace.gate.resolve(name)
    if path.is_dir():
        names, more = await files_under(workspace, [path], None, 100)
        return "\n".join([f"Files in {name}:", *names, *[f"[{more} more]"] * bool(more)])
    if (text := workspace.draft.text(path)) is None:
        found = await definitions(workspace, name) if name.replace(".", "").isidentifier() else []
        return "\n".join(_lines(context, path, symbol.start, symbol.end) for path, symbol in found[:3])
    if first:
        return _lines(context, path, max(int(first), 1) - 1, int(last or first))
    return tagged(workspace, path, await overview(context, path, text, 0, context.room // 2))


def _lines(context: Context, path: Path, start: int, end: int) -> str:
    lines = split(context.workspace.draft.text(path) or "")
    if start >= min(end, len(lines)):
        raise DraftlineError(f"{path.name} has {len(lines)} lines, so lines {start + 1}-{end} hold nothing.")
    return tagged(context.workspace, path, excerpt(context, path, lines, start, end))


def tagged(workspace: Workspace, path: Path, text: str) -> str:
    return f'<file path="{workspace.gate.name(path)}">\n{text}\n</file>'


def diagnostics_text(workspace: Workspace, diagnostics: Iterable[Diagnostic], limit: int) -> str:
    allowed = (d for d in dict.fromkeys(diagnostics) if workspace.gate.allows(d.path))
    rows = [
        f"{workspace.gate.name(d.path)}:{d.line + 1} {d.severity}: {d.message[:500]}"
        for d in islice(allowed, limit)
    ]
    return "\n".join(["Diagnostics:", *rows]) if rows else ""


async def complete(workspace: Workspace, prefix: str) -> list[str]:
    typed = prefix.removeprefix("@").removeprefix('"')
    words = [word for word in ("diagnostics", "diff") if word.startswith(typed)]
    pattern = re.compile(rf"(.*/)?{re.escape(typed)}", re.IGNORECASE)
    (names, _), symbols = await asyncio.gather(
        files_under(workspace, workspace.gate.roots, pattern, COMPLETIONS),
        symbols_starting(workspace, typed if len(typed) > 1 else ""),
    )
    plain = [name if mentioned(f"@{name}") == [name] else f'"{name}"' for name in names]
    return [f"@{word}" for word in dict.fromkeys([*words, *plain, *symbols])]
