"""Stored conversations, and long ones. KILLS=100 runs the crash test at length."""

import json
import os
import random
import sqlite3
import threading
import time
from pathlib import Path

import pytest
from lsp_client import Editor, Failed
from programs import draftline
from scripted import call, edit, write


def test_list_resume_export_and_delete(project, model, home):
    (project / "a.txt").write_text("one\ntwo\n")
    model.reply("Here. [done]", edit("a.txt", "two", "TWO"))
    with Editor(project, plugin=True) as editor:
        editor.ask("first", "a.txt")
        editor.command("new")
        editor.ask("second")
        assert "first" not in model.sent()
        second, first = editor.command("history")
        assert [(c["title"], c["pending"]) for c in (first, second)] == [("first", 0), ("second", 1)]
        editor.command("resume", {"id": first["id"]})
        assert not editor.hunks()
        assert [e["type"] for e in editor.events()[-6:]] == [
            "reset",
            "asked",
            "text",
            "tool",
            "result",
            "ended",
        ]
        editor.ask("third")
        assert "first" in model.sent() and "second" not in model.sent()
        assert "Here.\n" in editor.command("export", {"format": "markdown"})
        records = list(map(json.loads, editor.command("export", {"format": "jsonl"}).splitlines()))
        assert records[0]["version"] == 1 and records[1]["prompt"] == "first"
        editor.command("resume", {"id": second["id"]})
        assert len(editor.hunks()) == 1
        editor.command("forget", {"id": first["id"]})
    assert "second  (1 pending)" in draftline(project, "history").stdout
    assert "second" in draftline(project, "history", "export").stdout
    assert draftline(project, "ask", "--resume", "last", "--yes").returncode == 0
    assert (project / "a.txt").read_text() == "one\nTWO\n"
    assert draftline(project, "history", "delete", second["id"]).returncode == 0
    assert not draftline(project, "history").stdout
    assert (home / ".local/state/draftline/history.sqlite3").stat().st_mode & 0o077 == 0


def test_two_editors_share_a_project(project, model):
    model.reply("[done]", write("a.txt", "a\n"))
    with Editor(project, plugin=True) as one:
        one.ask("editor one")
        one.command("history")
        with Editor(project, plugin=True) as two:
            two.ask("editor two")
            assert not two.hunks() and "editor one" not in model.sent()
            with pytest.raises(Failed, match="another editor"):
                two.command("resume", {"id": two.command("history")[1]["id"]})
            one.ask("again")
            assert [c["title"] for c in two.command("history")] == ["editor one", "editor two"]


def test_history_from_a_newer_release_is_left_alone_and_the_turn_runs(project, model, home):
    (folder := home / ".local/state/draftline").mkdir(parents=True)
    sqlite3.connect(folder / "history.sqlite3").execute("PRAGMA user_version = 99").connection.close()
    done = draftline(project, "ask", "hello")
    assert done.returncode == 0 and "newer Draftline" in done.stderr


class Pause(threading.Event):
    def wait(self, timeout=None):
        time.sleep(0.004)
        return True


@pytest.mark.timeout(1200)
def test_a_killed_turn_reopens_with_its_hunks_on_the_current_text(project, model):
    moments = random.Random(7)
    lines = [f"value_{n} = {n}\n" for n in range(60)]
    for kill in range(int(os.environ.get("KILLS", 4))):
        (folder := project / str(kill)).mkdir()
        (folder / "a.py").write_text("".join(lines))
        model.replies.clear()
        for n in range(0, 60, 6):
            one, two = (edit("a.py", f"value_{at} = {at}\n", f"value_{at} = 'new'\n") for at in (n, n + 3))
            model.reply("Editing", Pause(), one, Pause(), call("read_file", path="a.py"), two, Pause())
        model.reply("Nearly", threading.Event())
        with Editor(folder, plugin=True) as editor:
            editor.start("the request", "a.py")
            shown = moments.randrange(1, 60)
            editor.wait(lambda editor=editor, shown=shown: len(editor.events()) > shown)
            time.sleep(moments.random() / 50)
            editor.kill()
            seen = len(editor.hunks())
        model.replies.clear()
        (folder / "a.py").write_text("".join(["# typed since\n", *lines]))
        with Editor(folder, plugin=True) as editor:
            editor.ask("go on")
            assert editor.events("ended")[-1]["outcome"] == "done"
            assert "the request" in model.sent()
            back = len(editor.hunks())
            assert back >= seen - 2  # the last reply may have been shown a moment before it was stored
            editor.command("accept")
        changed = [f"value_{n} = 'new'\n" if n % 3 == 0 and n < 3 * back else lines[n] for n in range(60)]
        assert (folder / "a.py").read_text() == "".join(["# typed since\n", *changed])


@pytest.mark.parametrize(
    "settings", [{"context_window": 8192}, {}], ids=["known window", "learnt from errors"]
)
def test_300_steps_in_an_8k_window(project, model, settings):
    for n in range(300):
        (project / f"{n}.txt").write_text(f"file {n}\n" + "some words in a line\n" * 60)
    steps = iter(range(300))

    def script(request):
        if "tools" not in request:
            return ["A summary."]
        assert "read them all" in json.dumps(request)
        return (
            ["All read."]
            if (n := next(steps, None)) is None
            else ["Next.", call("read_file", path=f"{n}.txt")]
        )

    model.script = script
    too_long = "This model's maximum context length is 8192 tokens."
    model.refuse = lambda request: (400, too_long) if model.sizes[-1] // 4 > 8192 else None
    with Editor(project, plugin=True, settings=settings | {"max_steps": 400}) as editor:
        editor.ask("read them all")
        assert editor.events("ended")[0]["outcome"] == "done"
        assert editor.events("text")[-1]["text"].endswith("All read.")
        assert editor.all("draftline/status")[-1]["context"]["window"] == 8192
    assert "file 299" in model.sent() and "A summary." in model.sent()
    assert sum(size // 4 > 8192 for size in model.sizes) == (0 if settings else 1)


def test_switching_model_keeps_the_conversation(project, model):
    with Editor(project, plugin=True) as editor:
        editor.ask("first")
        editor.command("useModel", {"model": "other"})
        editor.ask("second")
        assert editor.all("draftline/status")[-1]["model"] == "other"
    assert model.requests[-1]["model"] == "other" and "first" in model.sent()


def test_a_turn_stops_at_its_spending_limit(project, model):
    model.script = lambda request: [call("read_file", path=f"{len(model.requests)}.txt")]
    model.cost = 0.4
    with Editor(project, plugin=True, settings={"max_cost": 1}) as editor:
        assert "$1.20" in editor.ask("go")
        assert editor.all("draftline/status")[-1]["context"]["label"].endswith("0% cached · $1.2000")


def test_history_of_version_1_opens_whole(project, model, home):
    (folder := home / ".local/state/draftline").mkdir(parents=True)
    dump = Path(__file__).with_name("history_v1.sql").read_text().replace("PROJECT", str(project))
    sqlite3.connect(folder / "history.sqlite3").executescript(dump).connection.close()
    (project / "a.txt").write_text("one\ntwo\n")
    (project / "b.txt").write_text("b\n")
    assert draftline(project, "ask", "--resume", "last", "--yes", "go on").returncode == 0
    assert "shout two" in model.sent() and "Withdrawn." not in model.sent()
    assert {path.name: path.read_text() for path in project.iterdir()} == {
        "a.txt": "one\nTWO\n",
        "c.txt": "b\n",
    }
