"""From `draftline.cancel` to the end of the turn, in each state that a turn can wait in. The worst of 5."""

import threading
import time

from draftline.user import ALLOW
from scripted import call, write
from session import session

RUNS = 5
SLEEP = "echo started; sleep 1000"
STATES = ("a silent model", "a streaming reply", "a wait to retry", "a question", "a command", "the check")
TARGETS = {f"during {state}, ms": 100 for state in STATES}


def enter(state, editor, model):
    """Script a turn that will stay in the state. Returns the type of event that shows it has."""
    editor.answer = lambda _: threading.Event().wait() if state == "a question" else ALLOW
    model.refuse = lambda _: (503, "overloaded") if state == "a wait to retry" else None
    editor.command("configure", {"check": SLEEP if state == "the check" else ""})
    if state == "a wait to retry":
        return "retry"
    parts, event = {
        "a silent model": ([threading.Event()], "asked"),
        "a streaming reply": (["Half", threading.Event()], "text"),
        "a question": ([call("run_command", command=SLEEP)], "tool"),
        "a command": ([call("run_command", command=SLEEP)], "output"),
        "the check": (["[done]", write("new.py", "x = 1\n")], "output"),
    }[state]
    model.reply(*parts)
    return event


def stop(state, editor, model):
    editor.received.clear()
    event = enter(state, editor, model)
    editor.start("Go.", new=True)
    editor.wait(lambda: editor.events(event))
    time.sleep(0.1)
    began = time.perf_counter()
    editor.command("cancel")
    assert editor.finish(1) == "Stopped."
    took = time.perf_counter() - began
    editor.command("reject")
    return 1000 * took


def run():
    with session() as (editor, model):
        return {f"during {s}, ms": max(stop(s, editor, model) for _ in range(RUNS)) for s in STATES}
