"""An edit lands in the one right place, or is refused with a hint. Lines end at "\\n" and nowhere else."""

import re
from collections.abc import Iterator
from itertools import islice

from draftline.errors import DraftlineError
from draftline.workspace import hints
from draftline.workspace.hints import TRUNCATED
from draftline.workspace.indents import SPACE
from draftline.workspace.matches import Match, ending_at, find, keep_unchanged

__all__ = ["TRUNCATED", "AlreadyApplied", "apply_edit", "rewrite"]

BOM = "\ufeff"
MATCHES_SHOWN = 5

NUMBERED = re.compile(r" *(\d{1,9})(\t|: ?| ?\| ?|→)")
ESCAPES = {"n": "\n", "r": "", "t": "\t", '"': '"', "\\": "\\"}

_COMMENT = r"(?:#|//|--|/\*|\{/\*|<!--|;|%)"
_DOTS = r"(?:\.\.\.|…)"
_LEFT_OUT = r"\b(?:rest of|existing|unchanged|remaining|remains?|same as|as before|previous|omitted|other)\b"
_PART = r"(?:code|file|function|method|class|implementation|body|imports)s?"
PLACEHOLDER = re.compile(
    rf"(?:{_COMMENT}+\s*[(\[]?{_DOTS}|[(\[]?{_DOTS}[ (\[]).*{_LEFT_OUT}"
    rf"|{_COMMENT}+\W*(?:keep |the )?{_LEFT_OUT}.*\b(?:{_PART}|here|unchanged|same)\W*{_DOTS}\W*$"
    rf"|{_COMMENT}+\W*(?:the )?(?:rest of|existing|remaining) (?:\w+ ){{0,2}}{_PART}"
    r"(?: is| are| stays?| remains?| goes)?\W*(?:unchanged|the same|as before|omitted|here)\W*$",
    re.IGNORECASE,
)
BARE_PLACEHOLDER = re.compile(rf"{_COMMENT}+\s*{_DOTS}\W*$")


class AlreadyApplied(DraftlineError):
    """The text already reads as the edit would leave it."""


def apply_edit(text: str, old: str, new: str, replace_all: bool = False) -> str:
    """`text` with `old` replaced by `new`, forgiving only the slips that cannot change meaning."""
    if text.startswith(BOM):
        return BOM + apply_edit(text[1:], old.removeprefix(BOM), new.removeprefix(BOM), replace_all)
    old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
    if not old.strip(SPACE + "\n"):
        if text.strip():
            raise DraftlineError("old_str is blank but the file is not. Quote the lines to change.")
        return rewrite(text, new)
    if old == new:
        raise DraftlineError("old_str and new_str are the same, so nothing would change.")

    readings = list(_readings(old, new))
    for quoted, wanted, whole_lines in readings:
        for exact in (True, False):
            found = (m for m in find(text, quoted, exact) if m.starts_line or not whole_lines)
            if matches := list(found if replace_all else islice(found, MATCHES_SHOWN + 1)):
                _refuse_placeholders(text, quoted, wanted)
                if len(matches) > 1 and not replace_all:
                    raise DraftlineError(hints.ambiguous(text, [m.core[0] for m in matches], MATCHES_SHOWN))
                return _replace(text, matches, quoted, wanted)
    raise _not_found(text, *readings[-1][:2], inside_word=old in text)


def rewrite(text: str, content: str) -> str:
    """`content` in the form of `text`: its BOM, line endings and final newline, or lack of one."""
    if text.startswith(BOM):
        return BOM + rewrite(text[1:], content.removeprefix(BOM))
    _refuse_placeholders(text, text, content)
    if not text or not content:
        return content
    lines = text.removesuffix("\n").split("\n")
    ending = ending_at(text, 0)
    if not text.endswith("\n"):
        lines[-1] += ending[:-1]
    before = [line.removesuffix("\r") for line in lines]
    after = content.replace("\r\n", "\n").removesuffix("\n").split("\n")
    result = "".join(keep_unchanged([line + "\n" for line in lines], before, after, ending))
    return result if text.endswith("\n") else result[:-1].removesuffix("\r")


def _readings(old: str, new: str) -> Iterator[tuple[str, str, bool]]:
    """What the model may have meant, most literal first, and whether that must start a line."""
    yield old, new, False
    if "\n" not in old and "\\n" in old and _unescaped(old).strip():
        old, new = _unescaped(old), new if "\n" in new else _unescaped(new)
        yield old, new, False
    marks = [NUMBERED.match(line) for line in old.strip("\n").split("\n")]
    numbers = [int(mark[1]) for mark in marks if mark]
    if numbers and numbers == list(range(numbers[0], numbers[0] + len(marks))):
        near = range(numbers[0], numbers[-1] + new.count("\n") + 2)
        if _unnumbered(old, near).strip():
            yield _unnumbered(old, near), _unnumbered(new, near), True


def _unescaped(text: str) -> str:
    return re.sub(r'\\([nrt"\\])', lambda escape: ESCAPES[escape[1]], text)


def _unnumbered(text: str, numbers: range) -> str:
    marked = ((NUMBERED.match(line), line) for line in text.split("\n"))
    return "\n".join(
        line[mark.end() :] if mark and int(mark[1]) in numbers else line for mark, line in marked
    )


def _replace(text: str, matches: list[Match], old: str, new: str) -> str:
    # An edit that only adds text still matches once it is applied.
    done = (m.core for m in find(text, new, exact=False)) if _adds_to(old, new) else iter(())
    applied = next(done, None)
    parts: list[str] = []
    position = 0
    for match in matches:
        while applied and applied[1] < match.core[1]:
            applied = next(done, None)
        if match.start >= position and not (applied and applied[0] <= match.core[0]):
            parts += text[position : match.start], match.replacement(new)
            position = match.end
    result = "".join([*parts, text[position:]])
    if result == text:
        raise AlreadyApplied(hints.applied(text, *matches[0].core))
    return result


def _adds_to(old: str, new: str) -> bool:
    old, new = "".join(old.split()), "".join(new.split())
    return old != new and old in new


def _not_found(text: str, old: str, new: str, inside_word: bool) -> DraftlineError:
    lines = text.split("\n")
    near = hints.nearest(lines, old)
    there = list(islice(find(text, new, exact=False), 2)) if new.strip(SPACE + "\n") else []
    # What is left of a deletion is there whether or not the deletion was made, so it proves nothing.
    if len(there) == 1 and there[0].starts_line and not _adds_to(new, old):
        first, last = (text.count("\n", 0, offset) for offset in there[0].core)
        if not near or (first < near.stop and last >= near.start):
            return AlreadyApplied(hints.applied(text, *there[0].core))
    return DraftlineError(hints.missing(lines, near, inside_word))


def _refuse_placeholders(text: str, old: str, new: str) -> None:
    shrinks = new.count("\n") < old.count("\n")
    known = set(old.split("\n"))
    for line in (line.strip() for line in new.split("\n") if line not in known):
        if TRUNCATED in line and line not in text:
            raise DraftlineError(
                f"The new text holds the marker `{TRUNCATED}`, which is not part of the file. "
                "Read the lines that were cut, or edit a smaller part."
            )
        stands_in = len(line) < 200 and (
            PLACEHOLDER.match(line) or (shrinks and BARE_PLACEHOLDER.match(line))
        )
        if stands_in and line not in (old if shrinks else text):
            raise DraftlineError(
                f"`{line}` is a placeholder, and would be written in place of real code. "
                "Write the code out in full, or edit a smaller part."
            )
