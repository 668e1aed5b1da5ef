"""A scripted editor with a plugin drives `draftline serve`, with a scripted model on loopback.

The first two rows are medians of 50 one-line edits in a 200-line file, on the editor's clock, and the peak
memory is taken after them. The 1,000 code actions are asked 2 ms apart in a 5,000-line file while the agent
reads, searches and edits it without pause, with up to 20 hunks pending.
The start is the median of 9, taking turns with a pygls `LanguageServer` that has no features.
"""

import itertools
import json
import subprocess
import sys
import threading
import time
from time import perf_counter

from agents import DRAFTLINE
from figures import Figure, median_ms, p99_ms
from projects import line_of
from scripted import call, edit
from session import memory_mb, scratch_project, session

BARE = "from pygls.lsp.server import LanguageServer; LanguageServer('bare', '1').start_io()"


def edits() -> tuple[list[float], list[float], float]:
    to_request, to_hunk = [], []
    with session() as (editor, model):
        for n in range(50):
            gate, arrived = threading.Event(), threading.Event()
            reply = [gate, "Changed. [done]", edit("calc.py", line_of(n), f"{line_of(n)} + 1")]
            model.script = lambda _, reply=reply, arrived=arrived: arrived.set() or reply
            editor.received.clear()
            began = perf_counter()
            editor.start("Add one.", "calc.py", new=True)
            assert arrived.wait(60)
            to_request.append(model.times[-1] - began)
            time.sleep(0.01)  # as if the model were thinking
            began = perf_counter()
            gate.set()
            editor.finish(1)
            shown = (at for method, p, at in editor.received if method == "draftline/proposal" and p["files"])
            to_hunk.append(next(shown) - began)
            assert editor.command("accept")["accepted"]
        return to_request, to_hunk, memory_mb(editor, "VmHWM")


def code_actions() -> list[float]:
    replies = []
    with session(lines=5_000, files=20) as (editor, model):
        steps = itertools.count(1)

        def work(_):
            n = next(steps)
            if n % 10 == 0:
                return ["Done."]
            return [
                *["Working. "] * 10,
                call("read_file", path="calc.py", offset=4 * n, limit=40),
                call("search", pattern=f"scale_{n}\\b"),
                edit("calc.py", line_of(n % 20), f"{line_of(n % 20)} + 1"),
            ]

        model.script = work
        for _ in range(100):
            editor.start("Go on.", "calc.py", new=True)
        for n in range(1_000):
            began = perf_counter()
            assert "Ask agent" in editor.actions("calc.py", n)
            replies.append(perf_counter() - began)
            time.sleep(0.002)
        assert editor.all("draftline/status")[-1]["busy"] and editor.hunks()
    return replies


def initialize(argv: list[str], env: dict[str, str]) -> float:
    params = {"processId": None, "rootUri": None, "capabilities": {}}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}).encode()
    began = perf_counter()
    with subprocess.Popen(argv, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        server.stdin.flush()
        reply = server.stdout.read1()
        seconds = perf_counter() - began
        server.kill()
    assert b"capabilities" in reply, reply
    return seconds


def run() -> dict[str, Figure]:
    sys.setswitchinterval(0.0002)  # the editor and the model share this process
    to_request, to_hunk, peak = edits()
    actions = code_actions()
    with scratch_project() as (_, _, env):
        programs = [DRAFTLINE, "serve"], [sys.executable, "-c", BARE]
        starts = [[initialize(argv, env) for argv in programs] for _ in range(9)]
    ours, bare = map(median_ms, zip(*starts, strict=True))
    return {
        "ask to model request, ms": Figure(median_ms(to_request), target=15),
        "reply to visible hunk, ms": Figure(median_ms(to_hunk), target=15),
        "code action while a turn runs, median, ms": Figure(median_ms(actions)),
        "code action while a turn runs, 99th percentile, ms": Figure(p99_ms(actions), target=5),
        "spawn to initialize reply, ms": Figure(ours, {"bare pygls": bare}, 1.15 * bare, "1.15 times"),
        "peak memory of the server, MB": Figure(peak, target=90),
    }
