"""Each feature through LSP, from the editor's message to the answer or the turn's end. Medians of 5.

Small is a 200-line file with 1 pending hunk, among 20 files, in a conversation of 2 turns. Large is a
10,000-line file with 100 hunks, among 5,000 files, in a conversation of 100 turns. A turn starts a new
conversation, and its scripted model answers at once. The scripted editor's own time is included. After
typing, the server waits 50 ms on purpose before it sends hunks that have only moved.
"""

import threading
from collections import defaultdict
from contextlib import contextmanager
from time import perf_counter

from draftline.user import ALLOW
from figures import Sizes, median_ms
from projects import line_of, part
from scripted import call, edit, write
from session import session, turn

RUNS = 5
TOOLS = (
    call("read_file", path="calc.py", offset=100, limit=50),
    call("list_files"),
    call("search", pattern="part_7_3"),
    call("lookup", symbol="part_7_3"),
    edit("calc.py", line_of(7), f"{line_of(7)} + 1"),
    write("new.py", "x = 1\n" * 50),
    call("move_file", path=part(3), to="moved.py"),
    call("run_command", command="true"),
    call("execute_code", code="print(1)"),
)


class Clock:
    def __init__(self, editor) -> None:
        self.editor, self.seconds = editor, defaultdict(list)

    @contextmanager
    def __call__(self, name: str):
        began = perf_counter()
        yield
        self.seconds[f"{name}, ms"].append(perf_counter() - began)

    def command(self, name: str, *arguments):
        with self(f"`draftline.{name}`"):
            return self.editor.command(name, *arguments)


def turns(editor, model, clock: Clock) -> None:
    with clock("turn: a question"):
        turn(editor, "What is this?", new=True)
    with clock("turn: a question that mentions a definition"):
        turn(editor, "What is @part_7_3 for?", new=True)
    assert "def part_7_3" in model.sent()
    for tool in TOOLS:
        model.reply(tool)
        with clock(f"turn: `{tool.name}`, then an answer"):
            turn(editor, "Go.", new=True)
        editor.command("reject")
    editor.received.clear()
    model.reply("Thinking", threading.Event())
    editor.start("Go.", "calc.py", new=True)
    editor.wait(lambda: editor.events("text"))
    with clock("`draftline.cancel`, to the turn's end"):
        editor.command("cancel")
        editor.finish(1)


def review(editor, model, clock: Clock, hunks: int) -> None:
    def propose():
        model.reply(
            "Changed. [done]", *(edit("calc.py", line_of(n), f"{line_of(n)} + 1") for n in range(hunks))
        )
        with clock("turn: make the hunks"):
            turn(editor, "Add one.", new=True)
        assert len(editor.hunks()) == hunks

    before = editor.text("calc.py")
    propose()
    with clock("code actions"):
        editor.actions("calc.py", 2)
    for old, new in (("def scale_0", "#\ndef scale_0"), ("#\n", "")):
        editor.received.clear()
        with clock("typing a line above the hunks, to the new proposal"):
            editor.type("calc.py", old, new)
            editor.wait(editor.hunks)
    clock.command("preview", {"uri": editor.uri("calc.py")})
    clock.command("showDiff")
    with clock("`draftline.redo`, to the turn's end"):
        editor.command("redo", {"hunk": editor.hunks()[0]["id"]})
        editor.finish(1)
    editor.command("reject")
    propose()
    clock.command("reject")
    propose()
    assert len(clock.command("accept")["accepted"]) == hunks
    clock.command("revert")
    editor.command("configure", {"check": "true"})
    with clock("`draftline.check` with `true`, to its verdict"):
        editor.command("check")
        editor.wait(lambda: editor.proposal()["check"]["state"] == "passed")
    editor.wait(lambda: not editor.all("draftline/status")[-1]["busy"])
    clock.command("configure", {})
    editor.command("accept")
    assert editor.text("calc.py") == before
    editor.close("calc.py")
    with clock("opening the file, to its first code actions"):
        editor.open("calc.py", before)
        editor.actions("calc.py")


def rewrite(editor, model, clock: Clock) -> None:
    editor.command("configure", {"mode": "rewrite"})
    function = f'def scale_7(value):\n    """Multiply a value by 7."""\n{line_of(7)}\n'
    model.reply(f"```python\n{function.replace('+ 0', '+ 1')}```")
    selection = editor.range_of("calc.py", function)
    with clock("turn: a small model rewrites a selection"):
        turn(editor, "Add one.", new=True, range=selection)
    assert editor.hunks()
    editor.command("reject")
    editor.command("configure", {})


def conversations(editor, clock: Clock, long: str) -> None:
    assert clock.command("complete", {"prefix": "@part_7"})
    newest = next(listed["id"] for listed in clock.command("history") if listed["id"] != long)
    clock.command("resume", {"id": long})
    clock.command("export", {"format": "markdown"})
    clock.command("new")
    clock.command("forget", {"id": newest})
    clock.command("models")
    clock.command("useModel", {"model": "bench"})
    clock.command("grants")


def measure(lines: int, files: int, hunks: int, past: int) -> dict[str, float]:
    with session(lines, files) as (editor, model):
        editor.answer = lambda _: ALLOW
        for n in range(past - 1):
            turn(editor, f"Question {n}?")
        (long,) = editor.command("history")
        clock = Clock(editor)
        for _ in range(RUNS):
            turns(editor, model, clock)
            rewrite(editor, model, clock)
            review(editor, model, clock, hunks)
            conversations(editor, clock, long["id"])
    return {name: median_ms(seconds) for name, seconds in clock.seconds.items()}


def run() -> dict[str, Sizes]:
    small, large = measure(200, 20, 1, 2), measure(10_000, 5_000, 100, 100)
    return {name: Sizes(small[name], large[name]) for name in small}
