"""Outlines and syntax errors, from ast-grep.

The parser holds the GIL, so a large file is parsed in pieces: a thread that calls these functions
then lets the event loop run in between.
"""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from rapidfuzz.distance import Postfix, Prefix

from draftline.workspace.grammars import BINDINGS, DEFINITIONS, language_of

if TYPE_CHECKING:
    from ast_grep_py import Rule, SgNode

PIECE = 3_000
CHECKED_WHOLE = 12_000
LONGEST_LINE = 3_000
LARGEST_PIECE = 250_000
LARGEST_OUTLINE = 3_000_000
ERRORS_SHOWN = 3
WIDTH = 120

# A line at the margin after a blank one nearly always starts a top-level statement.
BOUNDARY = re.compile(r"\n\r?\n(?=[A-Za-z@#/])(?!(?:else|elif|except|finally|end)\b)")
FUNCTION_VALUES = {"arrow_function", "function_expression", "generator_function"}
STATEMENTS = re.compile(r"(?:expression|export)_statement|\w+_declaration|var_spec_list")


@dataclass(frozen=True, slots=True)
class Symbol:
    """A definition. Lines count from 0, `end` is exclusive, and `header` is the line that names it."""

    name: str
    start: int
    end: int
    header: str
    depth: int


def outline(path: Path, text: str) -> list[Symbol]:
    """The file's definitions in order; none for an unknown language or past LARGEST_OUTLINE characters."""
    language = language_of(path)
    if not language or language not in DEFINITIONS or len(text) > LARGEST_OUTLINE:
        return []
    text = text.removeprefix("\ufeff")
    symbols: list[Symbol] = []
    start = line = 0
    size = PIECE
    while start < len(text):
        boundary = BOUNDARY.search(text, start + size)
        end = boundary.end() if boundary else len(text)
        # Parsing stops within a statement that is longer than LARGEST_PIECE.
        piece = text[start : min(end, start + LARGEST_PIECE)]
        found, broken = (_remembered if len(piece) < 4 * PIECE else _read)(piece, language)
        if boundary and broken and end - start < LARGEST_PIECE / 2:
            size = 2 * (end - start)  # the cut may be inside a string or a block
            continue
        symbols += (Symbol(s.name, line + s.start, line + s.end, s.header, s.depth) for s in found)
        start, line, size = end, line + text.count("\n", start, end), PIECE
    return symbols


def _read(piece: str, language: str) -> tuple[list[Symbol], bool]:
    """A piece's definitions, and whether it has a syntax error."""
    root = _parse(piece, language)
    return list(_symbols(root, language, piece.split("\n"), 0)), bool(root.find(kind="ERROR"))


# Between two asks, most of a large file stays the same.
_remembered = lru_cache(maxsize=256)(_read)


def outline_round(path: Path, text: str, wanted: list[int]) -> list[Symbol]:
    """At least the definitions that hold the `wanted` lines: only their top-level statements are parsed."""
    language = language_of(path)
    if not language or language not in DEFINITIONS or len(text) > LARGEST_OUTLINE:
        return []
    lines = text.split("\n")
    # Minified code is slow to parse, and has no one definition round a line.
    wanted = [line for line in wanted if line < len(lines) and len(lines[line]) < LONGEST_LINE]
    symbols: list[Symbol] = []
    first = start = 0
    for end in chain((boundary.end() for boundary in BOUNDARY.finditer(text)), [len(text)]):
        last = first + text.count("\n", start, end) + (end == len(text))
        if any(first <= line < last for line in wanted):
            root = _parse(text[start : min(end, start + LARGEST_PIECE)], language)
            if end - start < len(text) and root.find(kind="ERROR"):
                return outline(path, text)  # the cut may be inside a string or a block
            symbols += _symbols(root, language, lines, first)
        if last > max(wanted, default=0):
            break
        first, start = last, end
    return symbols


def _symbols(root: "SgNode", language: str, lines: list[str], first: int) -> Iterator[Symbol]:
    bindings = BINDINGS.get(language, "").split()
    open_ends: list[int] = []
    rules: list[Rule] = [{"kind": kind} for kind in DEFINITIONS[language].split() + bindings]
    if language == "python":  # Judging each local variable here would cost more than the parse.
        rules[-1]["inside"] = {"kind": "expression_statement", "inside": {"kind": "module"}}
    for node in root.find_all(any=rules):
        name = _bound_name(node) if node.kind() in bindings else _defined_name(node)
        if not name:
            continue
        parent = node.parent()
        span = (parent if parent and parent.kind() == "decorated_definition" else node).range()
        open_ends = [end for end in open_ends if end > span.start.index]
        start, end = first + span.start.line, first + span.end.line + bool(span.end.column)
        header = lines[first + name.range().start.line][: WIDTH * 2].strip()[:WIDTH]
        short = re.split(r"\.|::?", name.text().partition("<")[0])[-1]
        yield Symbol(short, start, end, header, len(open_ends))
        open_ends.append(span.end.index)


def enclosing(symbols: list[Symbol], line: int) -> Symbol | None:
    """The innermost symbol that holds the line."""
    return next((symbol for symbol in reversed(symbols) if symbol.start <= line < symbol.end), None)


def new_errors(path: Path, before: str, after: str) -> list[str]:
    """Syntax errors that an edit brought. Of a large file, only the statements round the edit are read."""
    language = language_of(path)
    if not language or before == after:
        return []
    before, after = before.removeprefix("\ufeff"), after.removeprefix("\ufeff")
    start, tail = _untouched(before, after) if len(after) > CHECKED_WHOLE else (0, 0)
    first = after.count("\n", 0, start)
    before, after = before[start : len(before) - tail], after[start : len(after) - tail]
    if max(len(before), len(after)) > LARGEST_PIECE:
        return []

    errors = _errors(_parse(after, language))
    if language == "python":
        error = _python_error(after)
        if not error:
            return []
        # tree-sitter forgives bad indentation, and this Python may be older than the project's.
        if (errors or isinstance(error, IndentationError)) and not _python_error(before):
            return [f"line {first + (error.lineno or 1)}: {error.msg}"]
    old = Counter(message for _, message in _errors(_parse(before, language))) if errors else Counter()
    if len(errors) <= old.total():
        return []
    fresh = Counter(message for _, message in errors) - old
    return [f"line {first + line + 1}: {message}" for line, message in errors if message in fresh][
        :ERRORS_SHOWN
    ]


def _parse(text: str, language: str) -> "SgNode":
    from ast_grep_py import SgRoot

    return SgRoot(text, language).root()


def _untouched(before: str, after: str) -> tuple[int, int]:
    """How many characters at each end are whole statements that the edit left alone."""
    head = Prefix.similarity(before, after)
    tail = min(Postfix.similarity(before, after), min(len(before), len(after)) - head)
    starts = [found.end() for found in BOUNDARY.finditer(after, max(0, head - LARGEST_PIECE), head)]
    end = BOUNDARY.search(after, len(after) - tail)
    return starts[-1] if starts else 0, len(after) - end.end() if end else 0


def _errors(root: "SgNode") -> list[tuple[int, str]]:
    errors = []
    for node in root.find_all(any=[{"kind": "ERROR"}, {"regex": r"\A\z"}]):
        if node.kind() == "ERROR":
            near = node.text().strip().partition("\n")[0].strip()[:WIDTH]
            errors.append((node.range().start.line, f"syntax error near `{near}`"))
        elif not node.is_named() or node.kind().endswith("identifier"):
            errors.append((node.range().start.line, f"missing `{node.kind()}`"))
    return errors


def _python_error(text: str) -> SyntaxError | None:
    try:
        ast.parse(text)
    except SyntaxError as error:
        return error
    except (ValueError, RecursionError, MemoryError):
        pass  # a null byte, or nesting too deep to judge
    return None


def _defined_name(node: "SgNode") -> "SgNode | None":
    if node.kind().endswith("_specifier") and not node.field("body"):
        return None  # `struct point p;` uses the type
    if name := node.field("name"):
        return name
    if node.kind() == "impl_item":
        return node.field("type")
    if declarator := node.field("declarator"):
        while inner := declarator.field("declarator") or (
            declarator.kind().endswith("_declarator") and declarator.named_children()[-1]
        ):
            declarator = inner
        return declarator
    return next((child for child in node.children() if child.kind().endswith("identifier")), None)


def _bound_name(node: "SgNode") -> "SgNode | None":
    name = node.field("name") or node.field("left") or node.field("key") or node.field("property")
    value = node.field("value") or node.field("right")
    if not name:
        return None
    if value and value.kind() in FUNCTION_VALUES:
        return name
    above = node.parent()
    while above and not above.kind().endswith("function_declaration") and STATEMENTS.fullmatch(above.kind()):
        above = above.parent()
    return name if name.kind() == "identifier" and above and not above.parent() else None
