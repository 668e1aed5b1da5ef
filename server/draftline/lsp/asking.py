"""The argument of `draftline.ask`, as the agent's Ask."""

import base64
from pathlib import Path
from typing import Any

from lsprotocol import types

from draftline.agent.ask import Ask, image, image_file
from draftline.agent.prompts import named_prompt
from draftline.errors import DraftlineError
from draftline.lsp.documents import Documents, local_path
from draftline.models.protocol import Image
from draftline.user import Diagnostic
from draftline.workspace.buffer import Buffer

SEVERITIES = {1: "error", 2: "warning", 3: "info", 4: "hint"}


def prompt_of(given: dict[str, Any]) -> str:
    prompt = named_prompt(given["named"]) if given.get("named") else given.get("prompt") or ""
    if not isinstance(prompt, str):
        raise TypeError("prompt must be a string")
    return prompt


def to_ask(documents: Documents, given: dict[str, Any]) -> Ask:
    path = documents.path(given["uri"]) if given.get("uri") else None
    prompt, line, lines, selected = prompt_of(given), None, None, ""
    if path and given.get("range"):
        line, lines, selected = _place(documents, path, given["range"])
    if given.get("comment") is not None and not lines:
        line = int(given["comment"])
    if given.get("comment") is not None and not given.get("readOnly"):
        prompt += "\nThen remove the comment that ends in AI!"
    diagnostics = tuple(
        Diagnostic(
            path, d["range"]["start"]["line"], SEVERITIES.get(d.get("severity"), "error"), str(d["message"])
        )
        for d in given.get("diagnostics") or ()
        if path
    )
    return Ask(
        prompt,
        path,
        line,
        lines,
        selected,
        diagnostics=diagnostics,
        images=tuple(map(_image, given.get("images") or ())),
        read_only=bool(given.get("readOnly")),
        new=bool(given.get("new")),
        resend=bool(given.get("resend")),
    )


def _place(documents: Documents, path: Path, span: dict[str, Any]) -> tuple[int, range | None, str]:
    """The cursor's line, and the lines and text of the selection if there is one."""
    try:
        buffer = Buffer(path, documents.workspace.draft.user_lines(path) or [])
    except DraftlineError:
        buffer = Buffer(path, [])  # The turn says why it cannot be read.
    start, end = sorted(documents.point(buffer, types.Position(**span[key])) for key in ("start", "end"))
    lines = range(start.line, min(end.line + bool(end.at), len(buffer.lines)))
    text = "".join(buffer.lines[start.line : end.line]) + buffer.line(end.line)[: end.at]
    # Helix's cursor is a selection of one character.
    selected = text[start.at :] if len(text[start.at :].strip("\r\n")) > 1 else ""
    return start.line, lines if selected else None, selected


def _image(uri: str) -> Image:
    if path := local_path(uri):
        return image_file(path)
    header, _, data = uri.partition(";base64,")
    return image(header.removeprefix("data:"), base64.b64decode(data))
