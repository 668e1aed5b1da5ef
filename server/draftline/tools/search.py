"""The search tool."""

from draftline.tools.tool import Context, tool
from draftline.workspace.gate import Gate
from draftline.workspace.hints import TRUNCATED
from draftline.workspace.search import BadPattern, Found, find, literal
from draftline.workspace.syntax import enclosing


@tool()
async def search(context: Context, pattern: str, path: str = "") -> str:
    """Regex search; path may be a glob."""
    workspace, note = context.workspace, ""
    where = "" if path in (".", "./") else path
    try:
        # Models paste code such as `items[0]` unescaped, so the text itself always matches too.
        found = await find(workspace, list(dict.fromkeys([pattern, literal(pattern)])), where)
    except BadPattern as error:
        found = await find(workspace, [literal(pattern)], where)
        note = f"Searched as plain text, since it is not a valid regex: {error}.\n"
    return note + (listed(workspace.gate, found) or "No matches.")


def listed(gate: Gate, found: Found) -> str:
    """Each file's name, then its lines, under the name of the definition that holds them."""
    rows = []
    for file in found.files:
        heading = None
        for line, text in file.lines.items():
            symbol = enclosing(file.symbols, line)
            name = gate.name(file.path) + (f", in {symbol.name}" if symbol else "")
            if name != heading:
                rows.append(heading := name)
            rows.append(f"{line + 1}: {text}")
    if found.rest:
        rows.append(f"{TRUNCATED}: {found.how_many_more} more lines match. Narrow the search.]")
    return "\n".join(rows)
