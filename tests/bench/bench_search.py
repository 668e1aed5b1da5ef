"""How search, lookup and the start of a turn grow with a project of 1,000 and of 100,000 files.

Files are 40 lines of Python, 50 to a folder, in a warm page cache; one is open and one is drafted. The rare
name is in 10 files and the common one in all. Bare ripgrep is `rg -n PATTERN .` into a pipe, run in turn
with the search tool; each figure is the median of 9 runs (100,000 files: of 3). The first request is timed
from the ask to its arrival at a scripted model on loopback, in a new conversation. A stall is the longest
gap between the event loop's 1 ms timers, while `^(a+)+$` and then `a` are searched for in a line of 10 MB.
"""

import asyncio
import os
import subprocess
import tempfile
import time
from pathlib import Path
from unittest import mock

from draftline.agent.agent import Agent
from draftline.agent.ask import Ask
from draftline.agent.choice import Choice
from draftline.tools.lookup import lookup
from draftline.tools.search import search
from draftline.user import User
from draftline.workspace.ripgrep import program
from figures import Figure, median_ms
from scripted import ScriptedModel
from tool_context import context_on, open_buffer, put

SIZES = {1_000: 9, 100_000: 3}
PATTERNS = {"a rare name": "rare_name", "a regex": r"rare_\w+\(", "a common name": "common_name"}
FUNCTION = "def step_{}(items):\n" + "    items = [item + 1 for item in items]\n" * 5 + "    return {}\n\n\n"


def run() -> dict[str, float | Figure]:
    figures = {}
    with tempfile.TemporaryDirectory() as folder, ScriptedModel() as model:
        home = {f"XDG_{kind}_HOME": f"{folder}/{kind}" for kind in ("CONFIG", "STATE", "CACHE")}
        with mock.patch.dict(os.environ, home | model.environment):
            for size in SIZES:
                figures |= asyncio.run(
                    _measure(_project(Path(folder).resolve() / str(size), size), size, model)
                )
            figures |= asyncio.run(_stall(Path(folder).resolve() / "line"))
    return figures


def _project(root, size):
    for n in range(size):
        ends = ["common_name", "rare_name()" if n % (size // 10) == 0 else "items", "items", "items"]
        path = root / f"p{n // 2500}/m{n // 50}/f{n}.py"
        if n % 50 == 0:
            path.parent.mkdir(parents=True)
        path.write_text(
            "import os\n\n\n" + "".join(FUNCTION.format(f"{n}_{k}", end) for k, end in enumerate(ends))
        )
    return root


async def _measure(root, size, model):
    context, path = context_on(root), root / "p0/m0/f1.py"
    open_buffer(context, path, path.read_text() + "# typed\n")
    context.workspace.draft.propose(root / "new.py", "rare_name()\n")
    figures = {}
    for what, pattern in PATTERNS.items():
        ours, bare = [], []
        for _ in range(SIZES[size]):
            started = time.perf_counter()
            subprocess.run([program(), "-n", pattern, "."], cwd=root, capture_output=True, check=True)
            bare.append(time.perf_counter() - started)
            ours.append(await _seconds(search.run(context, {"pattern": pattern})))
        figures[f"Search for {what}, {size:,} files (ms)"] = Figure(
            median_ms(ours), {"ripgrep": median_ms(bare)}, 1.5 * median_ms(bare) + 20, "1.5 × ripgrep + 20 ms"
        )
    lookups = [await _seconds(lookup.run(context, {"symbol": "step_500_2"})) for _ in range(SIZES[size])]
    figures[f"Lookup, {size:,} files (ms)"] = median_ms(lookups)

    agent = Agent(context.workspace, User(), Choice(given=None, fixed=None), history=None)
    waits = []
    for _ in range(10):
        asked, started = len(model.times), time.perf_counter()
        agent.ask(Ask("Explain this.", path=path, new=True))
        await agent.idle()
        waits.append(model.times[asked] - started)
    await agent.close()
    figures[f"Ask to first request, {size:,} files (ms)"] = median_ms(waits[1:])
    return figures


async def _stall(root):
    put(root, {"line.js": "a" * 10_000_000 + "!\n"})
    context = context_on(root)

    async def both():
        for pattern in ("^(a+)+$", "a"):
            await search.run(context, {"pattern": pattern})

    searching, gaps = asyncio.create_task(_seconds(both())), []
    while not searching.done():
        gaps.append(await _seconds(asyncio.sleep(0.001)))
    return {
        "Both searches of a 10 MB line (ms)": searching.result() * 1000,
        "Longest stall meanwhile (ms)": max(gaps) * 1000,
    }


async def _seconds(work):
    started = time.perf_counter()
    await work
    return time.perf_counter() - started
