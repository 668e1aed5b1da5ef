"""The proposal as a unified diff that `git apply` takes."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from draftline.workspace import disk
from draftline.workspace.file_draft import FileDraft
from draftline.workspace.hunk import Hunk, anchored
from draftline.workspace.workspace import Workspace

CONTEXT = 3
BOM = "\ufeff"


def whole_patch(workspace: Workspace, top: Path | None = None) -> str:
    """Every hunk that accepting all would take."""
    parts = []
    for path, file in workspace.draft.files.items():
        if hunks := [hunk for hunk in file.pending if not (hunk.conflict or hunk.confirm)]:
            parts.append(file_patch(file, hunks, top or workspace.root or path.parent))
    return "".join(parts)


def file_patch(file: FileDraft, hunks: Sequence[Hunk], top: Path) -> str:
    """The diff for some of a file's clean hunks, with paths relative to `top`."""
    operation = file.operation if file.operation in hunks else None
    edits = [hunk for hunk in hunks if hunk is not operation]
    old = _name(file.path, top)
    new = _name(operation.to, top) if operation and operation.to else old
    left, right = _quote(f"a/{old}"), _quote(f"b/{new}")
    lines = [f"diff --git {left} {right}\n"]
    if operation and operation.to:
        lines += [f"rename from {_quote(old)}\n", f"rename to {_quote(new)}\n"]
    elif operation:
        lines.append(f"deleted file mode {'100755' if os.access(file.path, os.X_OK) else '100644'}\n")
        edits, right = [anchored(file.base, 0, len(file.base), (), 0)], "/dev/null"
    elif not file.exists:
        lines.append("new file mode 100644\n")
        left = "/dev/null"
    if edits := [hunk for hunk in edits if hunk.old or hunk.new]:
        # A tab tells patch tools where a name with spaces ends.
        lines += [
            f"{mark} {name}{chr(9) * (' ' in name)}\n" for mark, name in (("---", left), ("+++", right))
        ]
        lines += _body(file.base, edits, disk.has_bom(file.path), keep_bom=right != "/dev/null")
    return "".join(lines)


def _body(base: list[str], hunks: list[Hunk], bom: bool, keep_bom: bool) -> Iterator[str]:
    groups: list[list[Hunk]] = []
    for hunk in hunks:
        if groups and hunk.start - groups[-1][-1].end <= 2 * CONTEXT:
            groups[-1].append(hunk)
        else:
            groups.append([hunk])
    offset = 0
    for group in groups:
        first = at = max(group[0].start - CONTEXT, 0)
        rows: list[tuple[str, str]] = []
        for hunk in group:
            rows += [(" ", line) for line in base[at : hunk.start]]
            rows += [*(("-", line) for line in hunk.old), *(("+", line) for line in hunk.new)]
            at = hunk.end
        rows += [(" ", line) for line in base[at : at + CONTEXT]]
        if bom and first == 0:
            rows = _with_bom(rows, keep_bom)
        old, new = (sum(mark != other for mark, _ in rows) for other in "+-")
        yield f"@@ -{first + bool(old)},{old} +{first + offset + bool(new)},{new} @@\n"
        for mark, line in rows:
            yield mark + line + ("" if line.endswith("\n") else "\n\\ No newline at end of file\n")
        offset += new - old


def _with_bom(rows: list[tuple[str, str]], keep: bool) -> list[tuple[str, str]]:
    """The BOM belongs to whichever line comes first, before and after."""
    if rows[0][0] == " ":
        return [(" ", BOM + rows[0][1]), *rows[1:]]
    # Rewrite the first context line too: it may be the first line of one side.
    cut = next((n + 1 for n, (mark, _) in enumerate(rows) if mark == " "), len(rows))
    sides = []
    for sign, other in ("-+", "+-"):
        lines = [line for mark, line in rows[:cut] if mark != other] or [""]
        lines[0] = BOM * (keep or sign == "-") + lines[0]
        sides += [(sign, line) for line in lines if line]
    return sides + rows[cut:]


def _name(path: Path, top: Path) -> str:
    return Path(os.path.relpath(path, top)).as_posix() if path.is_absolute() else path.as_posix()


def _quote(name: str) -> str:
    escaped = re.sub(r'["\\\x00-\x1f]', lambda match: f"\\{ord(match[0]):03o}", name)
    return name if escaped == name else f'"{escaped}"'
