"""The code blocks of a small model's reply, and which file each is for."""

import re
from dataclasses import dataclass
from itertools import pairwise

from rapidfuzz import fuzz

from draftline.agent.region import Region
from draftline.errors import DraftlineError
from draftline.workspace.lines import split

# Small models often end their reply without closing the block.
BLOCK = re.compile(r"^ {0,3}(`{3,})[^`\n]*\n(.*?)(?:^ {0,3}\1`*[ \t]*$|\Z)", re.MULTILINE | re.DOTALL)
HEADING = re.compile(r"(?:#+|//|/\*|--|<!--)? ?([\w./-]+\.\w+):? ?(?:\*/|-->)?\s*")
ALIKE = 75


@dataclass(frozen=True)
class Block:
    """`label` is the line above the block."""

    label: str
    code: str


def blocks_in(reply: str, cut: bool, shown: list[Region]) -> list[Block]:
    """One block may hold several files, each under a comment with its name."""
    found = list(BLOCK.finditer(reply))
    if cut and found and found[-1].end(2) == len(reply):
        found.pop()
    blocks = []
    for match in found:
        label, lines = reply[: match.start()].rstrip().rpartition("\n")[2], split(match[2])
        heads = [n for n, line in enumerate(lines) if n and _is_new_heading(line, shown)]
        for start, end in pairwise([0, *heads, len(lines)]):
            blocks.append(Block("" if start else label, "".join(lines[start:end])))
    return blocks


def _is_new_heading(line: str, shown: list[Region]) -> bool:
    return any(_heads(line, r) for r in shown) and not any(line.strip() in r.code for r in shown)


def code_for(region: Region, blocks: list[Block], shown: list[Region], wanted: list[Region]) -> str:
    """The block that names the file; where none names any file, the one in its place."""
    owners = [_owner(block, shown) for block in blocks]
    own = [block for block, owner in zip(blocks, owners, strict=True) if owner is region]
    if not own and len(wanted) == 1:
        own = [block for block, owner in zip(blocks, owners, strict=True) if not owner]
    elif not any(owners) and len(blocks) == len(wanted):
        own = [blocks[wanted.index(region)]]
    if not own:
        raise DraftlineError("The reply has no whole code block for it.")
    code = max((block.code for block in own), key=len)
    first, _, rest = code.partition("\n")
    if _heads(first, region) and _is_new_heading(first, shown):
        code = rest
    likeness = fuzz.ratio(code, region.code)
    for other in shown:
        if other is not region and fuzz.ratio(code, other.code) > max(ALIKE, likeness + 20):
            raise DraftlineError(f"It is a copy of {other.name}.")
    return code


def _owner(block: Block, shown: list[Region]) -> Region | None:
    headed = [region for region in shown if _heads(block.code.partition("\n")[0], region)]
    named = headed or [r for r in shown if re.search(rf"(?<![\w.-]){re.escape(r.path.name)}\b", block.label)]
    return named[0] if len(named) == 1 else None


def _heads(line: str, region: Region) -> bool:
    """Whether a line is only the file's name, perhaps as a comment."""
    heading = HEADING.fullmatch(line)
    return bool(heading and heading[1] in (region.name, region.path.name))
