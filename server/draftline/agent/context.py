"""What goes with a prompt, so that a usual edit needs no read before it."""

import itertools
from collections.abc import Callable
from pathlib import Path

from draftline.agent.ask import Ask
from draftline.agent.mentions import attachment, diagnostics_text, mentioned, tagged
from draftline.errors import DraftlineError
from draftline.tools.read_file import overview
from draftline.tools.tool import Context
from draftline.workspace.hunk import Hunk
from draftline.workspace.lines import split
from draftline.workspace.matching import TRUNCATED
from draftline.workspace.workspace import Workspace

WHOLE_FILE = 24_000
FRAMING = 2_500  # what a header and one cut line may add to an excerpt that fills the room
OPEN_NAMES = 20
DECISIONS = 20


async def first_message(context: Context, ask: Ask, warn: Callable[[str], None]) -> str:
    workspace = context.workspace
    parts: list[str] = []
    room = min(WHOLE_FILE, context.room)
    for path in ask.paths:
        try:
            parts.append(await _file(context, ask, path, room))
            room = max(room - len(parts[-1]), room // 2)
        except DraftlineError as error:
            warn(str(error))
    parts += await attachments(context, ask, warn)
    others = (p for p in reversed(workspace.buffers) if p != ask.path and workspace.gate.allows(p))
    if names := [workspace.gate.name(path) for path in itertools.islice(others, OPEN_NAMES)]:
        listed = f"Also open: {', '.join(sorted(names))}"
        parts += [listed] * (hash(listed) not in context.sent)
        context.sent.add(hash(listed))
    if "diagnostics" not in mentioned(ask.prompt):
        current = [d for d in await context.user.diagnostics() if d.path == ask.path] if ask.path else []
        current.sort(key=lambda d: (d.severity != "error", abs(d.line - (ask.line or 0))))
        parts.append(diagnostics_text(workspace, [*ask.diagnostics, *current], 10 + len(ask.diagnostics)))
    return "\n".join(
        filter(None, [_decisions(workspace), draft_state(workspace, conflicts_only=True), *parts])
    )


async def attachments(context: Context, ask: Ask, warn: Callable[[str], None]) -> list[str]:
    parts = []
    for mention in mentioned(ask.prompt):
        try:
            if not (text := await attachment(context, mention)):
                raise DraftlineError("It names no file or definition.")
            parts.append(clip(text, context.room + FRAMING))
        except DraftlineError as error:
            warn(f"@{mention} was not attached. {error}")
    return parts


async def _file(context: Context, ask: Ask, path: Path, room: int) -> str:
    workspace = context.workspace
    name = workspace.gate.name(path)
    if (text := workspace.draft.text(workspace.gate.resolve(name))) is None:
        return f"{name} does not exist."
    here = path == ask.path
    line = drafted_line(workspace, path, ask.line or 0) if here else 0
    block = tagged(workspace, path, await overview(context, path, text, line, room))
    if here and ask.lines:
        selected = clip(ask.selected.replace("\r\n", "\n").removesuffix("\n"), room // 2)
        return f'{block}\n<selection lines="{line + 1}-{line + len(ask.lines)}">\n{selected}\n</selection>'
    if here and ask.line is not None:
        at = "".join(split(text)[line : line + 1]).strip()[:120]
        return f"{block}\nCursor at line {line + 1}: {at}"
    return block


def drafted_line(workspace: Workspace, path: Path, line: int) -> int:
    """Where a line of the user's text stands in the draft."""
    file = workspace.draft.files.get(path)
    return line + sum(hunk.growth for hunk in (file.clean if file else ()) if hunk.end <= line)


def _decisions(workspace: Workspace) -> str:
    decisions, workspace.draft.decisions = workspace.draft.decisions, []
    name = workspace.gate.name
    accepted = dict.fromkeys(name(d.path) for d in decisions if d.verdict == "accepted")
    rejected = [f"{name(d.path)}: {describe(d.hunk)}" for d in decisions if d.verdict == "rejected"]
    rows = [f"The user accepted changes to {', '.join(accepted)}."] * bool(accepted)
    rows += [f"The user rejected this change to {change}" for change in rejected[:DECISIONS]]
    if len(rejected) > DECISIONS:
        rows.append(f"The user rejected {len(rejected) - DECISIONS} more changes.")
    return "\n".join(rows)


def draft_state(workspace: Workspace, conflicts_only: bool = False) -> str:
    rows = []
    for path, file in itertools.islice(workspace.draft.files.items(), 50):
        name = workspace.gate.name(path)
        if any(hunk.conflict for hunk in file.pending):
            rows.append(f"The user's own edits to {name} have displaced a change of yours.")
        elif not conflicts_only:
            rows.append(f"{name}: {len(file.pending)} of your changes await review.")
    return "\n".join(rows)


def describe(hunk: Hunk, room: int = 400) -> str:
    if hunk.kind != "edit":
        return {"create": "creating it", "delete": "deleting it", "move": "renaming it"}[hunk.kind]
    rows = [f"{mark}{line.rstrip()}" for mark, lines in (("-", hunk.old), ("+", hunk.new)) for line in lines]
    return clip("\n".join([f"line {hunk.start + 1}", *rows]), room)


def clip(text: str, room: int) -> str:
    """The head and tail of a text that is too long."""
    if len(text) <= room:
        return text
    return f"{text[: room * 2 // 3]}\n{TRUNCATED} {len(text) - room} characters]\n{text[-(room // 3) :]}"
