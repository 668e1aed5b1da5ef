"""Lines that match a pattern, in the files as the agent sees them.

ripgrep does all the matching, in a process that is ended at a time limit. It runs twice: to count the
matches in each file, then to fetch the first few. Open and drafted files reach it joined, on stdin.
"""

import asyncio
import codecs
import os
import re
from asyncio.subprocess import PIPE
from bisect import bisect_right
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import translate
from itertools import accumulate
from pathlib import Path

from draftline.errors import DraftlineError
from draftline.workspace import disk
from draftline.workspace.gate import Gate
from draftline.workspace.hints import TRUNCATED
from draftline.workspace.listing import split_glob
from draftline.workspace.ripgrep import WALKING, program
from draftline.workspace.syntax import Symbol, outline_round
from draftline.workspace.workspace import Workspace

SECONDS = 20
WIDTH = 200
LONGEST_PATTERN = 4000
# The gate reads each file that it judges. Past this many, the count is rounded instead, so that it
# does not tell whether a hidden file matched.
COUNTED_FILES = 45
STDIN = b"<stdin>"
PRINTING = ("--no-messages", "--no-ignore-messages", "--crlf", "--null", "--with-filename")
FETCHING = ("--threads=1", "--line-number", "--column", f"--max-columns={WIDTH}", "--max-columns-preview")
COUNT = re.compile(rb"([^\0]+)\0(\d+)\r?\n")
LINE = re.compile(rb"^([^\0\n]+)\0(\d+):(\d+):(.*)", re.MULTILINE)
BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")


class BadPattern(DraftlineError):
    """ripgrep cannot compile the pattern."""


@dataclass(frozen=True)
class File:
    """Matching lines by number from 0, and the definitions round them."""

    path: Path
    lines: dict[int, str]
    symbols: list[Symbol]


@dataclass(frozen=True)
class Found:
    files: list[File]
    rest: int = 0
    exact: bool = True

    @property
    def how_many_more(self) -> str:
        rounded = round(self.rest, 2 - max(len(str(self.rest)), 3))
        return f"{self.rest:,}" if self.exact else f"about {max(rounded, 10):,}"


@dataclass(frozen=True)
class _Scope:
    places: list[Path]
    globs: tuple[re.Pattern[str], ...] = ()
    options: tuple[str, ...] = ()

    def holds(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self.places)) and self.fits(str(path))

    def fits(self, path: str) -> bool:
        if not self.globs:
            return True
        below = path[len(str(self.places[0])) :].replace(os.sep, "/").lstrip("/")
        return any(glob.match(below) or glob.match(below.rpartition("/")[2]) for glob in self.globs)


def literal(text: str) -> str:
    """`text` as a pattern. re.escape also escapes characters that ripgrep wants bare."""
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)


async def find(workspace: Workspace, patterns: list[str], where: str = "", limit: int = 40) -> Found:
    """The first `limit` lines that match any pattern: open and drafted files first, then by path."""
    if any(not p or len(p) > LONGEST_PATTERN or re.search("[\0\n\ud800-\udfff]", p) for p in patterns):
        raise DraftlineError(f"The pattern must be one line of text, of 1 to {LONGEST_PATTERN} characters.")
    overlay, scope = _overlay(workspace), _scope(workspace, where)
    texts = {path: data for path, data in overlay.items() if data and (not where or scope.holds(path))}
    places = [str(place) for place in scope.places if place not in overlay and os.path.exists(place)]
    wanted = [f"--regexp={pattern}" for pattern in patterns]
    joined = b"".join(texts.values())
    try:
        async with asyncio.timeout(SECONDS):
            output = await _ripgrep([*wanted, *scope.options, "--count"], places, joined)
            counts, total, exact = await asyncio.to_thread(_tally, output, workspace.gate, scope, overlay)
            before = accumulate(counts.values(), initial=0)
            first = [name for name in counts if next(before) < limit]
            output = await _ripgrep(
                [*wanted, *FETCHING, f"--max-count={limit}"],
                [os.fsdecode(name) for name in first if name != STDIN],
                joined if STDIN in first else b"",
            )
    except TimeoutError:
        raise DraftlineError(f"The search took over {SECONDS} s. Simplify it or give a path.") from None
    files = await asyncio.to_thread(_files, output, first, texts, limit)
    rest = max(total - sum(len(file.lines) for file in files), 0)
    return Found(files, rest, exact)


def _overlay(workspace: Workspace) -> dict[Path, bytes]:
    """Open and drafted files as whole lines that ripgrep will not take for binary; empty if gone."""
    files = workspace.overlay()
    for path in {*workspace.buffers, *workspace.draft.paths()}:
        if not path.is_absolute() and workspace.gate.allows(path):  # untitled
            files[path] = (workspace.draft.text(path) or "").encode(errors="replace")
    plain = {path: (files[path] or b"").removeprefix(codecs.BOM_UTF8) for path in sorted(files)}
    return {
        path: data and data.replace(b"\0", b" ").removesuffix(b"\n") + b"\n" for path, data in plain.items()
    }


def _scope(workspace: Workspace, where: str) -> _Scope:
    gate = workspace.gate
    if not where:
        roots = list(dict.fromkeys(gate.roots))
        return _Scope([root for root in roots if not any(other in root.parents for other in roots)])
    place = gate.resolve(where)
    if os.path.isdir(place) or any(place in path.parents for path in workspace.draft.paths()):
        return _Scope([place])
    if workspace.draft.text(place) is not None:
        return _Scope([place])
    # Braces are a wildcard too, so the folder ends before them.
    folder, glob = split_glob(BRACES.sub("*", where))
    if not glob:
        raise DraftlineError(f"{where} does not exist. Give a file, a folder or a glob such as src/*.py.")
    globs = _spelt_out(where.removeprefix(f"{folder}/"))
    endings = [re.split(r"[^\w.-]", glob)[-1] for glob in globs]
    return _Scope(
        [gate.resolve(folder)],
        tuple(re.compile(translate(glob.replace("**/", "*"))) for glob in globs),
        # This only saves work. Unlike --glob, a type does not bring back ignored files.
        (*(f"--type-add=wanted:*{ending}" for ending in endings), "--type=wanted"),
    )


def _spelt_out(glob: str) -> list[str]:
    if not (braces := BRACES.search(glob)):
        return [glob]
    head, tail = glob[: braces.start()], glob[braces.end() :]
    return [f"{head}{choice}{rest}" for choice in braces[1].split(",") for rest in _spelt_out(tail)][:100]


async def _ripgrep(options: list[str], places: list[str], stdin: bytes) -> bytes:
    if not (places or stdin):
        return b""
    process = await asyncio.create_subprocess_exec(
        program(),
        *PRINTING,
        *WALKING,
        f"--max-filesize={disk.SIZE_LIMIT}",
        *options,
        "--",
        *places,
        *["-"] * bool(stdin),
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE,
    )
    try:
        output, errors = await process.communicate(stdin)
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()
    if errors and not output:
        lines = errors.decode(errors="replace").splitlines()
        reason = next((line for line in lines if line.startswith("error: ")), lines[0])
        raise BadPattern(reason.removeprefix("error: ").removeprefix("rg: ")[:WIDTH])
    return output


def _tally(
    output: bytes, gate: Gate, scope: _Scope, overlaid: Iterable[Path]
) -> tuple[dict[bytes, int], int, bool]:
    """Counts for the first allowed files, the total, and whether the gate saw every file in that total."""
    counts: dict[bytes, bytes] = dict(COUNT.findall(output))
    allowed = {STDIN: int(counts.pop(STDIN))} if STDIN in counts else {}
    for path in overlaid:
        counts.pop(os.fsencode(path), None)
    names = sorted(name for name in counts if not scope.globs or scope.fits(os.fsdecode(name)))
    for at, name in enumerate(names):
        if len(allowed) == COUNTED_FILES:
            return allowed, sum(allowed.values()) + sum(int(counts[name]) for name in names[at:]), False
        if (spelt := os.fsdecode(name)).isprintable() and gate.allows(Path(spelt)):
            allowed[name] = int(counts[name])
    return allowed, sum(allowed.values()), True


def _files(output: bytes, order: list[bytes], texts: dict[Path, bytes], limit: int) -> list[File]:
    paths = list(texts)
    starts = list(accumulate((text.count(b"\n") for text in texts.values()), initial=0))
    rank = {name: n for n, name in enumerate(order)}
    rows = sorted((row for row in LINE.findall(output) if row[0] in rank), key=lambda row: rank[row[0]])
    hits: dict[Path, list[tuple[int, int, bytes]]] = {}
    for name, number, column, preview in rows[:limit]:
        line = int(number) - 1
        if name == STDIN:
            index = bisect_right(starts, line) - 1
            path, line = paths[index], line - starts[index]
        else:
            path = Path(os.fsdecode(name))
        hits.setdefault(path, []).append((line, int(column) - 1, preview))
    files = []
    for path, found in hits.items():
        data = texts.get(path) or disk.head(path, disk.SIZE_LIMIT).removeprefix(codecs.BOM_UTF8)
        lines = {line: _excerpt(data, line, column, preview) for line, column, preview in found}
        files.append(File(path, lines, outline_round(path, data.decode(errors="replace"), list(lines))))
    return files


def _excerpt(data: bytes, line: int, column: int, preview: bytes) -> str:
    """The line, or the part of a long one that holds the match."""
    if len(preview) > WIDTH and (whole := data.split(b"\n", line + 1)[line : line + 1]):
        start = max(0, min(column - WIDTH // 4, len(whole[0]) - WIDTH))
        part = whole[0][start : start + WIDTH].decode(errors="ignore").removesuffix("\r")
        return f"{part} {TRUNCATED}]" if len(whole[0].removesuffix(b"\r")) > WIDTH else part
    return preview.decode(errors="replace").removesuffix("\r")
