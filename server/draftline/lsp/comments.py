"""A request written in the code: a comment that ends in `AI!` (edit) or `AI?` (question)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

OPENER = r"(?:#+|//+|--+|;+|/\*+|<!--|%+)"
MARKED = re.compile(rf"(?:^\s*|\s){OPENER}\s*(.*?)\s*\bAI([!?])\s*(?:\*/|-->)?\s*$")
CONTINUED = re.compile(rf"\s*{OPENER}\s+(\S.*?)\s*$")


@dataclass(frozen=True)
class Comment:
    line: int
    prompt: str
    question: bool


def nearest(lines: Sequence[str], first: int, last: int, reach: int) -> Comment | None:
    near = range(max(first - reach, 0), min(last + reach + 1, len(lines), first + 2_000))
    marked = [n for n in near if "AI" in lines[n][-40:] and len(lines[n]) < 2_000 and MARKED.search(lines[n])]
    if not marked:
        return None
    line = start = min(marked, key=lambda n: max(first - n, n - last, 0))
    found = MARKED.search(lines[line])
    assert found
    words = [found[1]]
    # A request may fill several comment lines.
    while (
        found.start() == 0
        and start
        and start - 1 not in marked
        and (above := CONTINUED.match(lines[start - 1]))
    ):
        start -= 1
        words.insert(0, above[1])
    prompt = " ".join(words).strip()
    return Comment(line, prompt, found[2] == "?") if prompt else None
