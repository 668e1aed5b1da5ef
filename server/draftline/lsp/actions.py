"""Code actions. Each carries a command and never an edit."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lsprotocol import types

from draftline.agent.prompts import EXPLAIN, FIX, prompt_names
from draftline.lsp import comments
from draftline.lsp.plain import SOURCE, PlainView, marked_lines
from draftline.lsp.view import View

QUICK_FIX, REWRITE = types.CodeActionKind.QuickFix, types.CodeActionKind.RefactorRewrite
# With no plugin a comment is the only way to type a request, so it need not be under the cursor.
COMMENT_REACH = 50


def code_actions(view: View, params: types.CodeActionParams) -> list[types.CodeAction]:
    if not (path := view.documents.path(params.text_document.uri)):
        return []
    view.documents.note_visit(params.text_document.uri)
    actions = [*_answers(view), *_review(view, path, params), *_asks(view, path, params)]
    only = params.context.only
    return [
        a for a in actions if not only or any(f"{_name(a.kind)}.".startswith(f"{_name(k)}.") for k in only)
    ]


def _answers(view: View) -> Iterator[types.CodeAction]:
    if isinstance(view, PlainView) and (waiting := view.open):
        subject = " ".join(waiting.question.detail.split())
        for choice in waiting.question.choices:
            title = f"{choice}: {subject[:60]}{'…' * (len(subject) > 60)}" if subject else choice
            yield _action(title, QUICK_FIX, "answer", {"question": waiting.id, "choice": choice})


def _review(view: View, path: Path, params: types.CodeActionParams) -> Iterator[types.CodeAction]:
    draft = view.workspace.draft
    if file := draft.files.get(path):
        first, last = params.range.start.line, params.range.end.line
        last -= last > first and not params.range.end.character
        here = [h for h in file.pending if (span := marked_lines(file, h))[0] <= last and first <= span[1]]
        for hunk in here[:3]:
            which = f" at line {hunk.start + 1}" * (len(here) > 1)
            what = {"delete": "deletion", "move": "rename"}.get(hunk.kind, "hunk") + which
            verb = "redo" if hunk.conflict else "accept"
            yield _action(f"{verb.title()} {what}", QUICK_FIX, verb, {"hunk": hunk.id})
            yield _action(f"Reject {what}", QUICK_FIX, "reject", {"hunk": hunk.id})
    if not draft.files:
        return
    shown = {"shown": [hunk.id for _, hunk in draft.pending()]}
    if file and len(draft.files) > 1:
        yield _action("Accept file", REWRITE, "accept", {"uri": params.text_document.uri} | shown)
        yield _action("Reject file", REWRITE, "reject", {"uri": params.text_document.uri} | shown)
    yield _action("Accept all", REWRITE, "accept", shown)
    yield _action("Reject all", REWRITE, "reject", shown)
    if isinstance(view, PlainView):
        yield _action("Show diff", REWRITE, "showDiff")
        badge = view.agent.check.badge(view.workspace)
        if badge.stale and not view.agent.busy:
            yield _action("Run the check again", REWRITE, "check")


def _asks(view: View, path: Path, params: types.CodeActionParams) -> Iterator[types.CodeAction]:
    here: dict[str, Any] = {"uri": params.text_document.uri, "range": params.range}
    diagnostics = [d for d in params.context.diagnostics if d.source != SOURCE]
    if diagnostics:
        here["diagnostics"] = [
            {"range": d.range, "message": d.message, "severity": d.severity} for d in diagnostics
        ]
    buffer, plain = view.workspace.buffers.get(path), isinstance(view, PlainView)
    span = params.range.start.line, params.range.end.line
    comment = buffer and comments.nearest(buffer.lines, *span, COMMENT_REACH * plain)
    written = (
        {"prompt": comment.prompt, "readOnly": comment.question, "comment": comment.line} if comment else {}
    )
    yield _action("Ask agent", REWRITE, "ask", here | written)
    if diagnostics:
        fix = _action("Fix", QUICK_FIX, "ask", here | {"prompt": FIX})
        fix.diagnostics = diagnostics
        yield fix
    yield _action("Explain", REWRITE, "ask", here | {"prompt": EXPLAIN, "readOnly": True})
    for name in prompt_names():
        yield _action(name, REWRITE, "ask", here | {"named": name})
    if plain and view.agent.busy:
        yield _action("Stop agent", REWRITE, "cancel")


def _action(
    title: str, kind: types.CodeActionKind, command: str, *argument: dict[str, Any]
) -> types.CodeAction:
    return types.CodeAction(
        title, kind, command=types.Command(title, f"draftline.{command}", arguments=list(argument))
    )


def _name(kind: object) -> str:
    return str(getattr(kind, "value", kind))
