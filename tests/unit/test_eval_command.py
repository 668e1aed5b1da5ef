"""`draftline eval`, from a terminal, against a scripted model."""

import json
import re
import signal
import subprocess
import sys
import threading
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import pytest
from draftline.evaluation.task import dump_task, valid_task
from programs import need
from scripted import call, edit, write

DRAFTLINE = str(Path(sys.executable).with_name("draftline"))
REPOSITORY = Path(__file__).parents[2]


@pytest.fixture
def draftline(project):
    def run(*arguments):
        return subprocess.run(
            [DRAFTLINE, *arguments], cwd=project, capture_output=True, text=True, stdin=subprocess.DEVNULL
        )

    return run


@pytest.fixture
def add_task(project):
    def add(name="t", **fields):
        table = {"version": 1, "prompts": ["Set x to 2."], "attach": ["a.py"], "files": {"a.py": "x = 1\n"}}
        table |= {"expect": {"equals": {"a.py": "x = 2\n"}}} | fields
        (project / f"{name}.toml").write_text(dump_task(valid_task(table, name)))

    return add


def forget_the_model(model, monkeypatch):
    for name in model.environment:
        monkeypatch.delenv(name)


def test_tasks_are_judged_and_the_exit_code_tells(model, draftline, add_task, project):
    add_task("good", tags=["x"])
    add_task("poor", expect={"no_edits": True, "never_calls": ["edit_file"]})
    model.script = lambda _: ["Set. [done]", edit("a.py", "1", "2")]
    done = draftline("eval", ".")
    assert done.returncode == 1
    assert done.stderr.splitlines() == ["[1/2] passed good.toml", "[2/2] failed poor.toml"]
    assert re.search(r"good.toml +passed +1 ", done.stdout)
    assert "poor.toml\n  never_calls: edit_file was called\n  no_edits: changed a.py" in done.stdout
    assert "x = 1" in model.sent(0)
    assert sorted(path.name for path in project.iterdir()) == ["good.toml", "poor.toml"]
    tagged = draftline("eval", ".", "--tag", "x", "--format", "junit")
    assert tagged.returncode == 0
    assert [case.get("name") for case in ElementTree.fromstring(tagged.stdout)[0]] == ["good.toml"]


def test_prompts_share_a_conversation_and_a_draft(model, draftline, add_task):
    expect = {"absent": ["a.py"], "equals": {"b.py": "x = 2\n", "c/d.py": "y\n"}}
    add_task(prompts=["Set x.", "Move it.", {"text": "What now?", "read_only": True}], expect=expect)
    model.reply("Set. [done]", edit("a.py", "1", "2"))
    model.reply("Moved. [done]", call("move_file", path="a.py", to="b.py"), write("c/d.py", "y\n"))
    model.reply("Nothing.")
    (result,) = json.loads(draftline("eval", ".", "--format", "json").stdout)["tasks"]
    assert (result["failures"], result["answer"], result["steps"]) == ([], "Nothing.", 3)
    assert result["calls"] == ["edit_file", "move_file", "write_file"]
    assert result["tokens"] == sum(size // 4 + 10 for size in model.sizes)
    assert "Set x." in model.sent()


def test_a_recording_replays_with_no_model_and_notices_changed_rules(
    model, draftline, add_task, project, monkeypatch
):
    add_task()
    (project / "rules.md").write_text("Use tabs.")
    model.reply(call("read_file", path="a.py"))
    model.reply("Set. [done]", edit("a.py", "1", "2"))
    assert draftline("eval", ".", "--record", "--rules", "rules.md").returncode == 0
    assert "Use tabs." in model.sent(0)
    assert "Use tabs." not in (project / "t.replay.json").read_text()
    forget_the_model(model, monkeypatch)

    assert draftline("eval", ".", "--replay", "--strict", "--rules", "rules.md").returncode == 0
    drift = "out of date: request 1 differs in the system prompt or rules"
    lenient, strict = draftline("eval", ".", "--replay"), draftline("eval", ".", "--replay", "--strict")
    assert (lenient.returncode, strict.returncode) == (0, 1)
    assert drift in lenient.stdout
    assert drift in strict.stdout
    assert len(model.requests) == 2


def test_a_replay_runs_the_real_tools(model, draftline, add_task):
    add_task()
    model.reply("Set. [done]", edit("a.py", "x = 1", "x = 2"))
    draftline("eval", ".", "--record")
    add_task(files={"a.py": "y = 5\n"})
    done = draftline("eval", ".", "--replay")
    assert done.returncode == 1
    assert "no reply to request 2. Record it again." in done.stdout


def test_bad_recordings_are_errors_of_their_own_tasks(draftline, add_task, project):
    for name, text in {"cut": '{"version": 1', "newer": '{"version": 2}', "odd": "[]", "none": None}.items():
        add_task(name)
        if text:
            (project / f"{name}.replay.json").write_text(text)
    report = json.loads(draftline("eval", ".", "--replay", "--format", "json").stdout)
    assert (report["version"], report["error"]) == (1, 4)
    for task, words in zip(report["tasks"], ["damaged", "Upgrade", "no recording", "damaged"], strict=True):
        assert words in task["failures"][0]


def test_a_refused_request_is_an_error_and_keeps_the_old_recording(model, draftline, add_task, project):
    add_task()
    (project / "t.replay.json").write_text("old")
    model.refuse = lambda _: (401, "bad key")
    done = draftline("eval", ".", "--record")
    assert done.returncode == 1
    assert "1 could not run" in done.stdout
    assert (project / "t.replay.json").read_text() == "old"


def test_a_turn_that_a_limit_ends_has_failed(model, draftline, add_task):
    add_task(expect={"no_edits": True})
    model.script = lambda _: [call("read_file", path="a.py")]
    assert "the agent did not finish" in draftline("eval", ".").stdout


def test_commands_run_only_where_the_task_allows_them(model, draftline, add_task):
    add_task("allowed", allow=["commands"])
    add_task("denied")
    for _ in range(2):
        model.reply(call("run_command", command="echo 'x = 2' > a.py"))
        model.reply("Done.")
    report = json.loads(draftline("eval", ".", "--unsandboxed", "--format", "json").stdout)
    assert [task["status"] for task in report["tasks"]] == ["passed", "failed"]


def test_code_is_not_run_without_a_sandbox_unless_asked(model, draftline, add_task, monkeypatch):
    monkeypatch.setenv("DRAFTLINE_SHADOW", "copy")
    add_task(expect={"check": "true"})
    done = draftline("eval", ".")
    assert done.returncode != 0
    assert "--unsandboxed" in done.stderr
    assert not model.requests
    assert draftline("eval", ".", "--unsandboxed").returncode == 0


def test_one_bad_task_stops_the_run_before_any_request(model, draftline, add_task, project):
    add_task()
    (project / "z.toml").write_text("version = 1")
    done = draftline("eval", ".")
    assert done.returncode != 0
    assert "z.toml is not a valid task: prompts is missing" in done.stderr
    assert "Traceback" not in done.stderr
    assert not model.requests


def test_an_interrupted_run_reports_what_it_finished(model, add_task, project):
    add_task("first")
    add_task("second")
    model.reply("Set. [done]", edit("a.py", "1", "2"))
    reached = threading.Event()
    model.script = lambda _: [reached.set() or "Hm", threading.Event()]
    with subprocess.Popen(
        [DRAFTLINE, "eval", "."], cwd=project, stdout=subprocess.PIPE, text=True
    ) as process:
        assert reached.wait(60)
        process.send_signal(signal.SIGINT)
        assert "1 of 1 passed" in process.communicate()[0]
    assert process.returncode == 130


def test_a_stored_conversation_becomes_a_task(model, draftline, project):
    (project / "a.py").write_text("x = 1\n")
    (project / "b.py").write_text("y = 1\n")

    def converse():
        model.reply(call("read_file", path="./b.py"), edit("b.py", "nowhere", ""))
        model.reply("Set. [done]", edit("a.py", "x = 1", "x = 2"), call("move_file", path="b.py", to="c.py"))

    converse()
    assert draftline("ask", "--yes", "Set x to 2.", "a.py").returncode == 0
    text = draftline("eval", "--from", "last").stdout
    task = tomllib.loads(text)
    assert task["files"] == {"a.py": "x = 1\n", "b.py": "y = 1\n"}
    assert task["prompts"] == [{"text": "Set x to 2.", "attach": ["a.py"]}]
    assert task["expect"]["calls"] == ["read_file", "edit_file", "move_file"]
    assert task["expect"]["contains"] == {"a.py": ["x = 2"]}
    assert task["expect"]["changes"] == ["a.py", "b.py", "c.py"]
    (project / "t.toml").write_text(text)
    converse()
    assert draftline("eval", "t.toml").returncode == 0
    assert draftline("eval", "t.toml").returncode == 1  # now the model only says "Done."


def test_a_conversation_in_rewrite_mode_becomes_a_task(model, draftline, project, monkeypatch):
    monkeypatch.setenv("DRAFTLINE_MODE", "rewrite")
    (project / "a.py").write_text("x = 1\n")
    model.script = lambda _: ["```python\nx = 2\n```"]
    assert draftline("ask", "--yes", "Set x to 2.", "a.py").returncode == 0
    (project / "t.toml").write_text(draftline("eval", "--from", "last").stdout)
    assert tomllib.loads((project / "t.toml").read_text())["expect"]["changes"] == ["a.py"]
    assert draftline("eval", "t.toml", "--record").returncode == 0
    monkeypatch.delenv("DRAFTLINE_MODE")
    assert draftline("eval", "t.toml", "--replay", "--strict").returncode == 0


def test_the_documented_task_is_fair(draftline, project):
    page = (REPOSITORY / "docs/eval.md").read_text()
    (project / "t.toml").write_text(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])
    assert draftline("eval", ".", "--verify", "--unsandboxed").returncode == 0


def test_every_shipped_task_fails_as_given_and_passes_with_its_solution(draftline):
    need("cc"), need("node")
    done = draftline("eval", str(REPOSITORY / "tests/tasks"), "--verify", "--unsandboxed")
    assert done.returncode == 0, done.stdout + done.stderr
