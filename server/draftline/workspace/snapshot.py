"""A file of the draft as plain data, so that it can be stored and brought back."""

from pathlib import Path
from typing import Any

from draftline.workspace.file_draft import FileDraft
from draftline.workspace.hunk import Hunk
from draftline.workspace.workspace import Workspace

Snapshot = dict[str, Any]

LINES = ("old", "new", "above", "below")
PLAIN = ("start", "end", "turn", "kind", "conflict", "confirm")


def snapshot(file: FileDraft) -> Snapshot:
    hunks = [
        {name: getattr(hunk, name) for name in (*LINES, *PLAIN)} | {"to": hunk.to and str(hunk.to)}
        for hunk in file.pending
    ]
    return {"path": str(file.path), "base": list(file.base), "exists": file.exists, "hunks": hunks}


def restore(workspace: Workspace, saved: Snapshot) -> None:
    """Put the hunks back, rebased on the user's text as it is now."""
    file = FileDraft(Path(saved["path"]), saved["base"], saved["exists"])
    for fields in saved["hunks"]:
        lines: dict[str, Any] = {name: tuple(fields[name]) for name in LINES}
        hunk = Hunk(**lines, **{name: fields[name] for name in PLAIN}, to=fields["to"] and Path(fields["to"]))
        if hunk.kind in ("move", "delete"):
            file.operation = hunk
        else:
            file.hunks.append(hunk)
    workspace.gate.admit(file.path)
    if workspace.gate.allows(file.path):
        workspace.draft.reload(file)
        workspace.draft.keep(file, edited=True)
