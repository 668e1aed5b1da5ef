"""Each terminal command, from spawn to exit. Medians of 3, with a scripted model that answers at once.

Small is a 200-line file that gets 1 edit, among 20 files, with a chat of 2 turns and 1 eval task. Large is a
10,000-line file that gets 100 edits, among 5,000 files, with a chat of 100 turns and 20 eval tasks.
"""

import os
import subprocess
from collections import defaultdict
from time import perf_counter

from agents import DRAFTLINE
from figures import Sizes, median_ms
from projects import line_of, module
from scripted import call, edit
from session import scratch_project

RUNS = 3
TASK = 'version = 1\nprompts = ["Hello?"]\n[expect]\nno_edits = true\n'


def measure(lines: int, files: int, hunks: int, turns: int, tasks: int) -> dict[str, float]:
    seconds = defaultdict(list)
    with scratch_project(lines, files) as (project, model, env):

        def timed(name: str, *arguments: str, typed: str = "") -> str:
            keyboard, terminal = os.openpty()
            os.write(keyboard, typed.encode())
            began = perf_counter()
            done = subprocess.run(
                [DRAFTLINE, *arguments],
                cwd=project,
                env=env,
                stdin=terminal,
                capture_output=True,
                text=True,
                timeout=300,
            )
            seconds[f"{name}, ms"].append(perf_counter() - began)
            os.close(keyboard), os.close(terminal)
            assert done.returncode == 0, done.stdout + done.stderr
            return done.stdout

        def change(name: str, *options: str, typed: str = "") -> tuple[str, str]:
            (project / "calc.py").write_text(module(lines))
            model.reply(
                "Changed. [done]", *(edit("calc.py", line_of(n), f"{line_of(n)} + 1") for n in range(hunks))
            )
            printed = timed(name, "ask", *options, "Add one.", "calc.py", typed=typed)
            return printed, (project / "calc.py").read_text()

        (project / "tasks").mkdir()
        for n in range(tasks):
            (project / f"tasks/{n}.toml").write_text(TASK)
        for _ in range(RUNS):
            timed("`--version`", "--version")
            timed("`ask`, a question", "ask", "What is this?", "calc.py")
            assert change("`ask --diff`", "--diff")[0].count("+ 0 + 1") == hunks
            assert change("`ask --yes`", "--yes")[1].count("+ 0 + 1") == hunks
            assert change("`ask`, accepting hunk by hunk", typed="y\n" * hunks)[1].count("+ 0 + 1") == hunks
            timed("`ask`, the whole chat", "ask", typed="Why?\n" * turns + "\x04")
            timed("`ask --resume last`", "ask", "--resume", "last", "And then?")
            timed("`history`", "history")
            assert timed("`history export`", "history", "export").count("Why?") >= turns
            timed("`eval --from last`", "eval", "--from", "last")
            timed("`eval --record`", "eval", "tasks", "--record")
            timed("`eval --replay`", "eval", "tasks", "--replay")
            timed("`grants`", "grants")
            model.reply(call("read_file", path="notes.txt"))
            timed("`doctor`", "doctor")
    return {name: median_ms(times) for name, times in seconds.items()}


def run() -> dict[str, Sizes]:
    small, large = measure(200, 20, 1, 2, 1), measure(10_000, 5_000, 100, 100, 20)
    return {name: Sizes(small[name], large[name]) for name in small}
