"""How long a command waits for its shadow, in projects of 1,000 and 100,000 files.

A project has files of 1 kB, ten to a folder, a .env and one drafted edit. A start is the time from asking the
shadow for `echo` to its first output; the whole run adds collecting the command's changes. Later runs are the
median of 15 (the copy: of 3). The first scan for secret files is timed alone, with a warm page cache.
A first start includes that scan. The project's files are hard links, 100 to an inode; the copy's are not.
"""

import asyncio
import os
import statistics
import tempfile
import time
from pathlib import Path
from unittest import mock

from draftline.shadow.command import Command
from draftline.shadow.scan import SETTLED_NS, SecretScan
from draftline.shadow.shadow import Shadow
from draftline.workspace.workspace import Workspace

SIZES = (1_000, 100_000)
TARGETS = {f"overlay: later start, {size:,} files (ms)": 100 for size in SIZES}


def run() -> dict[str, float]:
    figures = {}
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            root = _project(Path(folder).resolve() / "project", size)
            started = time.perf_counter()
            assert SecretScan(root).secrets(frozenset()) == [root / ".env"]
            found = {"first secret scan": (time.perf_counter() - started) * 1000}
            for backend, repeats in (("overlay", 15), ("copy", 3)):
                variables = {"DRAFTLINE_SHADOW": backend, "XDG_CACHE_HOME": f"{folder}/cache"}
                with mock.patch.dict(os.environ, variables):
                    found |= asyncio.run(_measure(root, backend, repeats))
        figures |= {f"{name}, {size:,} files (ms)": round(value, 1) for name, value in found.items()}
    return figures


def _project(root, size):
    for number in range(size // 10):
        folder = root / f"package{number // 100}" / f"module{number % 100}"
        folder.mkdir(parents=True)
        for name in range(10):
            file = folder / f"file{name}.py"
            if number % 100:
                # Some disks take a millisecond to free each file's blocks.
                file.hardlink_to(folder.with_name("module0") / file.name)
            else:
                file.write_bytes(b"value = 1\n" * 100)
    (root / ".env").write_text("KEY=1\n")
    os.sync()
    time.sleep(SETTLED_NS / 1e9)  # the scan does not trust the timestamps of a folder that has just changed
    return root


async def _measure(root, backend, repeats):
    workspace = Workspace([root])
    workspace.draft.propose(root / "package0/module0/file0.py", "value = 2\n")
    shadow = Shadow(workspace)
    try:
        if (await shadow.backend()).kind != backend:
            raise RuntimeError(f"The {backend} is not available: {await shadow.describe()}")
        first, *later = [await _once(shadow) for _ in range(repeats + 1)]
    finally:
        shadow.close()
    return {
        f"{backend}: first start": first[0],
        f"{backend}: later start": statistics.median(start for start, _ in later),
        f"{backend}: later whole run": statistics.median(whole for _, whole in later),
    }


async def _once(shadow):
    started, shown = time.perf_counter(), []
    result = await shadow.run(Command("echo"), seconds=60, show=lambda _: shown.append(time.perf_counter()))
    assert result.status == 0
    return (shown[0] - started) * 1000, (time.perf_counter() - started) * 1000


if __name__ == "__main__":
    for name, value in run().items():
        print(f"{name}: {value}")
