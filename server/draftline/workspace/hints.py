"""What a refused edit is told. Similarity is used here, and never to place an edit."""

from rapidfuzz import fuzz, process

# How every marker that we put in tool output starts.
TRUNCATED = "[draftline: truncated"
LINES_SHOWN = 30
LINE_WIDTH = 240
LEAST_SIMILAR = 60


def nearest(lines: list[str], old: str) -> range:
    """The lines most like `old`; empty when nothing is."""
    quoted = old.strip("\n").split("\n")
    probes = {max(range(len(quoted)), key=lambda i: len(quoted[i].strip())), 0}
    starts = {
        max(0, found - i)
        for i in probes
        for _, _, found in process.extract(
            quoted[i][: LINE_WIDTH * 4], lines, scorer=fuzz.ratio, limit=5, score_cutoff=LEAST_SIMILAR
        )
    }

    def squeezed(block: list[str]) -> str:
        return "\n".join(line[:LINE_WIDTH].strip() for line in block[:LINES_SHOWN])

    def likeness(start: int) -> float:
        return fuzz.ratio(squeezed(quoted), squeezed(lines[start : start + len(quoted)]))

    best = max(sorted(starts), key=likeness, default=None)
    return range(0) if best is None else range(best, min(best + len(quoted), len(lines)))


def missing(lines: list[str], near: range, inside_word: bool) -> str:
    cause = "old_str is only found as part of a longer word" if inside_word else "old_str is not in the file"
    if not near:
        return f"{cause}. Read the file again, and quote whole lines exactly."
    shown = range(max(0, near.start - 1), min(near.stop + 1, len(lines)))[:LINES_SHOWN]
    return f"{cause}. The nearest text is now:\n" + "\n".join(_numbered(n, lines[n]) for n in shown)


def ambiguous(text: str, offsets: list[int], most: int) -> str:
    count = f"more than {most}" if len(offsets) > most else len(offsets)
    places = "\n".join(_line_at(text, offset) for offset in offsets[:most])
    return f"old_str matches {count} places. Quote more lines round yours, or set replace_all.\n{places}"


def applied(text: str, start: int, end: int) -> str:
    first, last = (text.count("\n", 0, offset) + 1 for offset in (start, end))
    where = f"line {first}" if first == last else f"lines {first}-{last}"
    return f"This edit is already applied: new_str is at {where}."


def _line_at(text: str, offset: int) -> str:
    start = text.rfind("\n", 0, offset) + 1
    return _numbered(text.count("\n", 0, start), text[start : start + LINE_WIDTH + 1].partition("\n")[0])


def _numbered(index: int, line: str) -> str:
    line = line.removesuffix("\r")
    return (
        f"{index + 1}: {line}"
        if len(line) <= LINE_WIDTH
        else f"{index + 1}: {line[:LINE_WIDTH]} {TRUNCATED}]"
    )
