"""How long one edit_file call takes on an open buffer of 50,000 and of 500,000 lines.

The buffer is generated Python whose functions differ only in a number, so that most lines of a quote occur
all through it. A call is timed whole: matching, making the hunk and checking the syntax. The forgiving edit
has line numbers, the wrong indentation and a dropped blank line at once; the refused one includes finding
its hint. Each figure is the median of 7 edits at different places, the earlier ones still pending.
"""

import asyncio
import tempfile
import textwrap
import time
from contextlib import nullcontext
from pathlib import Path

import pytest
from draftline.errors import DraftlineError
from draftline.tools.edit_file import edit_file
from figures import median_ms
from tool_context import context_on, open_buffer

SIZES = (50_000, 500_000)
KINDS = ("exact", "forgiving", "refused")
TARGETS = {f"{kind.capitalize()} edit, 50,000 lines (ms)": 50 for kind in KINDS}
BODY = """\
    total = 0
    for item in items:
        total += item.price * {n}

    if total < 0:
        raise ValueError("negative")
    return total
"""


def run() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        return {
            f"{kind.capitalize()} edit, {size:,} lines (ms)": asyncio.run(
                _time(Path(folder).resolve(), kind, size)
            )
            for size in SIZES
            for kind in KINDS
        }


async def _time(root, kind, size):
    context = context_on(root)
    text = "".join(f"def total_{n}(items):\n{BODY.format(n=n)}\n\n" for n in range(size // 10))
    open_buffer(context, root / "big.py", text)
    seconds = []
    for eighth in range(1, 8):
        n = size // 10 * eighth // 8
        old = BODY.format(n=n)
        if kind == "forgiving":
            old = textwrap.dedent(old).replace("\n\n", "\n")
        new = old.replace("price", "cost")
        if kind == "forgiving":
            old = "".join(f"{at}: {line}" for at, line in enumerate(old.splitlines(True), n * 10 + 2))
        if kind == "refused":
            old = old.replace("total < 0", "total <= 0")
            new = new.replace("negative", "bad")
        with pytest.raises(DraftlineError, match="nearest") if kind == "refused" else nullcontext():
            started = time.perf_counter()
            await edit_file.run(context, {"path": "big.py", "old_str": old, "new_str": new})
        seconds.append(time.perf_counter() - started)
    assert context.workspace.draft.text(root / "big.py").count("item.cost") == (0 if kind == "refused" else 7)
    return median_ms(seconds)
