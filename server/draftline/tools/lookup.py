"""The lookup tool. There is no index: ripgrep finds a name, and ast-grep tells which finds define it."""

import asyncio
import re
from contextlib import suppress
from pathlib import Path

from draftline.errors import DraftlineError
from draftline.tools.search import listed
from draftline.tools.tool import Context, tool
from draftline.user import Place
from draftline.workspace.hints import TRUNCATED
from draftline.workspace.lines import bare, split
from draftline.workspace.search import WIDTH, File, Found, find, literal
from draftline.workspace.syntax import Symbol, outline_round
from draftline.workspace.workspace import Workspace

CANDIDATES = 200
DEFINITIONS_SHOWN = 3
DEFINITIONS_NAMED = 20
BODY_LINES = 40
REFERENCES_SHOWN = 30
COMPLETIONS = 50
EDITOR_SECONDS = 5

# Lines that may define NAME, for a name with too many uses to parse them all.
LIKELY = (
    r"\b(class|def|define|enum|fn|fun|func|function|impl|interface|macro_rules!|mod|module|namespace|object"
    r"|protocol|record|struct|trait|type|typedef|union)\s+(\([^)]*\)\s*|[\w.]+[.:]|\*\s*)?NAME",
    r"^(\w[\w ()*]*[ *]|} *)NAME\s*[:=;(]",
    r"^NAME\s*([:=]|\(.*\)\s*$)",
    r"^\s*([\w<>\[\],*&:?]+[ *&:]+)*NAME\s*(<.*>)?\(.*(\{|[(,])\s*$",
    r"^\s*(public|private|protected|internal|static)\b[^=(]*NAME",
    r"NAME\s*[:=]\s*(async\s*)?(function\b|.*=>)",
)


@tool()
async def lookup(context: Context, symbol: str) -> str:
    """Definition and references."""
    workspace = context.workspace
    owner, name = _parts(symbol)
    if not name:
        raise DraftlineError("Give one name, such as parse or Parser.parse.")
    uses, files = await _candidates(workspace, _word(name))
    defined = _defining(files, owner, name)
    asked = [(path, s.start, s.end) for path, s in defined] or [
        (file.path, line, line + 1) for file in uses.files[:1] for line in list(file.lines)[:1]
    ]
    origins, references = (
        await _from_editor(context, name, asked) if len(asked) <= DEFINITIONS_SHOWN else ([], [])
    )

    parts = [_body(workspace, path, found) for path, found in defined[:DEFINITIONS_SHOWN]]
    if others := defined[DEFINITIONS_SHOWN:DEFINITIONS_NAMED]:
        rows = (f"{workspace.gate.name(path)}:{s.start + 1}: {s.header}" for path, s in others)
        parts.append("Also defined at:\n" + "\n".join(rows))
    if len(defined) > DEFINITIONS_NAMED:
        parts.append(f"{TRUNCATED}: more definitions. Look up Owner.{name}.]")
    if not defined and origins:
        parts.append("Defined at:\n" + listed(workspace.gate, await _lines_at(workspace, origins)))
    if not (parts or uses.files):
        return f"{name} is not in the project."
    parts = parts or [f"No definition of {name} was found."]

    if references:
        # The editor's servers have not seen the draft, so its files are matched by name.
        drafted = set(workspace.draft.paths())
        known = await _lines_at(workspace, [place for place in references if place.path not in drafted])
        found = Found([*(file for file in uses.files if file.path in drafted), *known.files], known.rest)
        parts.append("References, from the editor:\n" + listed(workspace.gate, _first(found)))
    else:
        parts.append("Lines with this name:\n" + listed(workspace.gate, _first(uses)))
    return "\n\n".join(parts)


async def definitions(workspace: Workspace, name: str) -> list[tuple[Path, Symbol]]:
    """Where `name` or `Owner.name` is defined."""
    owner, name = _parts(name)
    return _defining((await _candidates(workspace, _word(name)))[1], owner, name) if name else []


async def symbols_starting(workspace: Workspace, prefix: str) -> list[str]:
    if not re.fullmatch(r"\w{1,200}", prefix):
        return []
    _, files = await _candidates(workspace, rf"\b{prefix}\w*")
    names = {symbol.name for file in files for symbol in file.symbols if symbol.name.startswith(prefix)}
    return sorted(names)[:COMPLETIONS]


def _parts(symbol: str) -> tuple[str, str]:
    """The owner, if one is given, and the name."""
    *_, owner, name = "", *re.split(r"\.|::?|#|->", symbol.strip().removesuffix("()"))
    return (owner, name) if re.fullmatch(r"[\w$-]{1,200}[?!]?", name) else ("", "")


def _word(name: str) -> str:
    return rf"\b{{start-half}}{literal(name)}\b{{end-half}}"


async def _candidates(workspace: Workspace, pattern: str) -> tuple[Found, list[File]]:
    """The first uses of a name, and the files that may define it."""
    uses = await find(workspace, [pattern], limit=CANDIDATES)
    if not uses.rest:
        return uses, uses.files
    # Keywords go alone, so that calls which look like C definitions cannot crowd them out.
    groups = (LIKELY[:1], LIKELY[1:])
    likely = await asyncio.gather(
        *(
            find(workspace, [line.replace("NAME", pattern) for line in group], limit=CANDIDATES)
            for group in groups
        )
    )
    return uses, [file for found in (*likely, uses) for file in found.files]


def _defining(files: list[File], owner: str, name: str) -> list[tuple[Path, Symbol]]:
    found: dict[tuple[Path, int], Symbol] = {}
    owned = set()
    for file in files:
        for symbol in (symbol for symbol in file.symbols if symbol.name == name):
            found.setdefault((file.path, symbol.start), symbol)
            round_it = (s.name for s in file.symbols if s.start <= symbol.start < s.end)
            if owner and owner in (
                file.path.stem,
                *round_it,
                *re.findall(r"\w+", symbol.header.partition(name)[0]),
            ):
                owned.add((file.path, symbol.start))
    return [(key[0], symbol) for key, symbol in found.items() if key in owned or not owned]


def _body(workspace: Workspace, path: Path, symbol: Symbol) -> str:
    rows = [f"Defined in {workspace.gate.name(path)}:"]
    try:
        lines = split(workspace.draft.text(path) or "")[symbol.start : symbol.end]
    except DraftlineError:
        return f"{rows[0]}\n{symbol.start + 1}: {symbol.header}"
    rows += (f"{n}: {_short(line)}" for n, line in enumerate(lines[:BODY_LINES], symbol.start + 1))
    if len(lines) > BODY_LINES:
        rows.append(f"{TRUNCATED}: it ends at line {symbol.end}.]")
    return "\n".join(rows)


def _short(line: str) -> str:
    return bare(line) if len(bare(line)) <= WIDTH else f"{line[:WIDTH]} {TRUNCATED}]"


async def _from_editor(
    context: Context, name: str, spans: list[tuple[Path, int, int]]
) -> tuple[list[Place], list[Place]]:
    origins: list[Place] = []
    references: list[Place] = []
    with suppress(TimeoutError):
        async with asyncio.timeout(EDITOR_SECONDS):
            for span in spans:
                if position := _position(context.workspace, name, *span):
                    defined, used = await context.user.references(*position)
                    origins += defined
                    references += used
    return origins, references


def _position(workspace: Workspace, name: str, path: Path, start: int, end: int) -> tuple[Place, int] | None:
    """Where the name, found in these lines of the draft, stands in the user's own text."""
    word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
    with suppress(DraftlineError):
        own = workspace.draft.user_lines(path) or []
        for number, line in enumerate(split(workspace.draft.text(path) or "")[start:end], start):
            if (found := word.search(line)) and not line.lstrip().startswith("@"):
                same = [n for n, other in enumerate(own) if other == line]
                return (
                    (Place(path, min(same, key=lambda n: abs(n - number))), found.start()) if same else None
                )
    return None


async def _lines_at(workspace: Workspace, places: list[Place]) -> Found:
    wanted: dict[Path, set[int]] = {}
    for place in places:
        wanted.setdefault(place.path, set()).add(place.line)
    files: list[File] = []
    rest = 0
    for path, numbers in sorted(wanted.items()):
        if len(files) == REFERENCES_SHOWN:
            rest += len(numbers)
        elif workspace.gate.allows(path):
            with suppress(DraftlineError):
                own = workspace.draft.user_lines(path) or []
                if lines := {n: _short(own[n]) for n in sorted(numbers) if 0 <= n < len(own)}:
                    symbols = await asyncio.to_thread(outline_round, path, "".join(own), list(lines))
                    files.append(File(path, lines, symbols))
    return Found(files, rest)


def _first(found: Found) -> Found:
    files, room = [], REFERENCES_SHOWN
    for file in found.files:
        files.append(File(file.path, dict(list(file.lines.items())[: max(room, 0)]), file.symbols))
        room -= len(file.lines)
    return Found(files, found.rest + max(-room, 0), found.exact)
