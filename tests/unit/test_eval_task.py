"""The task format, the judge, the reports and recordings."""

import json
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import pytest
from draftline.errors import DraftlineError
from draftline.evaluation.judge import Attempt, judge, verify
from draftline.evaluation.report import Result, as_json, as_junit, as_table, wilson
from draftline.evaluation.task import dump_task, find_tasks, load_task, valid_task
from draftline.models.protocol import AssistantMessage, ContextOverflow, Reply, Request, Usage
from draftline.models.replay import Player, Recorder

HEAD = 'version = 1\nprompts = ["Go."]\n'
EXPECT = "[expect]\nno_edits = true\n"


def task(**fields):
    return valid_task({"version": 1, "prompts": ["Go."], "files": {"a.py": "x = 1\n"}, **fields}, "test")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = ", "Cannot read the task"),
        ('prompts = ["Go."]\n' + EXPECT, "version is missing"),
        ("version = 2", "version 2 task. Upgrade"),
        ("version = 1\nprompts = []\n" + EXPECT, "prompts: List should have at least 1"),
        ('version = 1\nprompts = [" "]\n' + EXPECT, "prompts.0.text: it is empty"),
        ('version = 1\nprompts = [{txt = "a"}]\n' + EXPECT, "prompts.0.txt is unknown (use text, attach"),
        (HEAD + "[expect]", "asserts nothing"),
        (HEAD + "[expect]\nmax_step = 3", "expect.max_step is unknown (use check, calls,"),
        (HEAD + "[expect]\nmax_steps = 0", "expect.max_steps: Input should be greater than 0"),
        (HEAD + '[expect]\ncalls = "edit_file"', "expect.calls: Input should be a valid list"),
        (HEAD + '[expect]\nanswer_matches = "("', "not a regular expression"),
        (HEAD + EXPECT + '[settings]\nbase_url = "http://x"', "settings.base_url is unknown"),
        (HEAD + 'attach = ["a.py"]\n' + EXPECT, "attach names a.py"),
        (HEAD + EXPECT + '[files]\n"../a" = ""', "inside the task's project"),
        (HEAD + EXPECT + '[hidden]\n"/a" = ""', "inside the task's project"),
        (HEAD + EXPECT + '[files]\n"C:a" = ""', "inside the task's project"),
        (HEAD + EXPECT + '[files]\na.py = ""', "files.a: it is a table (put a name with a dot in quotes)"),
        (HEAD + EXPECT + '[files]\na = ""\n"a/b" = ""', "a is both a file and a folder"),
    ],
)
def test_a_bad_task_file_is_named_with_its_fault(tmp_path, text, message):
    (file := tmp_path / "bad.toml").write_text(text)
    with pytest.raises(DraftlineError) as error:
        load_task(file)
    assert message in str(error.value)
    assert str(file) in str(error.value)


@pytest.mark.parametrize("text", ["a\nb\n", "a\r\nb\r\n", "\n\"\"\"\\\t\x1b é '''"])
def test_a_task_survives_being_written(text):
    prompts = ["Go.", {"text": "Why?", "read_only": True}]
    given = task(prompts=prompts, files={"a.txt": text}, expect={"no_edits": True})
    assert valid_task(tomllib.loads(dump_task(given)), "test") == given


DONE = Attempt({"a.py": "x = 2\n"}, "It is Two.", ("read_file", "search", "edit_file"), 3, 500, 40)


@pytest.mark.parametrize(
    ("key", "met", "unmet", "message"),
    [
        ("calls", ["read_file", "edit_file"], ["edit_file", "read_file"], "in that order; got read_file"),
        ("never_calls", ["run_command"], ["search"], "search was called"),
        ("answer_contains", ["two"], ["three"], "lacks 'three'"),
        ("answer_matches", r"\bTwo\b", "^Two", "nothing in the answer matches"),
        ("changes", ["a.py"], ["a.py", "b.py"], "changed a.py"),
        ("equals", {"a.py": "x = 2\n"}, {"a.py": "x = 3\n"}, "-x = 3\n+x = 2"),
        ("contains", {"a.py": ["2"]}, {"a.py": ["1"]}, "a.py lacks '1'"),
        ("lacks", {"a.py": ["1"]}, {"a.py": ["2"]}, "a.py contains '2'"),
        ("lacks", {"a.py": ["1"]}, {"b.py": ["2"]}, "b.py does not exist"),
        ("absent", ["b.py"], ["a.py"], "a.py exists"),
        ("max_steps", 3, 2, "3 is over 2"),
        ("max_tokens", 500, 499, "500 is over 499"),
        ("max_ms", 40, 39, "40 is over 39"),
        ("check", "grep 2 a.py", "echo why; grep 1 a.py", "exited with 1\nwhy"),
    ],
)
async def test_each_assertion_can_pass_and_fail(key, met, unmet, message):
    assert await judge(task(expect={key: met}), DONE, unsandboxed=True) == []
    (failure,) = await judge(task(expect={key: unmet}), DONE, unsandboxed=True)
    assert message in failure


@pytest.mark.parametrize("files", [{}, {"a.py": "x = 2\n"}, {"a.py": "x = 1\n", "b.py": ""}])
async def test_no_edits_sees_a_deletion_a_change_and_a_new_file(files):
    assert await judge(task(expect={"no_edits": True}), Attempt(files))


async def test_a_token_limit_does_not_pass_for_want_of_a_count():
    assert await judge(task(expect={"max_tokens": 9}), Attempt({}, steps=1))


async def test_the_agent_cannot_replace_a_hidden_file():
    given = task(expect={"check": "sh check.sh"}, hidden={"check.sh": "exit 1"})
    assert await judge(given, Attempt({"check.sh": "exit 0"}), unsandboxed=True)


async def test_verify_finds_an_unfair_task():
    (easy,) = await verify(task(expect={"answer_contains": ["x = 1"]}, solution={"answer": "x = 1"}))
    assert "passes with no edit" in easy
    (hard,) = await verify(task(expect={"answer_contains": ["two"]}, solution={"answer": "one"}))
    assert "the solution fails" in hard


def test_both_halves_hold_every_kind_of_task_and_every_language():
    kinds = {"fix", "rename", "new-file", "two-files", "question", "python", "javascript", "c"}
    for half in ("tune", "held_out"):
        tasks = find_tasks([Path(__file__).parents[1] / "tasks" / half])
        assert len(tasks) >= 30
        assert {tag for found in tasks.values() for tag in found.tags} == kinds


def test_wilson_intervals():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)


def test_reports_keep_a_models_text_as_text():
    text = "</failure>]]> & \x1b[2J\0\ud800"
    results = [
        Result("a.toml", "passed", "m", ms=1500),
        Result("<b>.toml", "failed", "m", [text], answer=text),
        Result("c.toml", "error", failures=["No key."]),
    ]
    suite = ElementTree.fromstring(as_junit(results).encode())[0]
    assert [suite.get(key) for key in ("tests", "failures", "errors", "time")] == ["3", "1", "1", "1.500"]
    assert suite[1].find("failure").text == r"</failure>]]> & \x1b[2J\x00\ud800"
    assert suite[2].find("error").text == "No key."
    assert json.loads(as_json(results))["tasks"][1]["answer"] == text
    assert "\x1b" not in as_table(results)
    assert as_table(results).endswith("1 of 3 passed (95% interval 6% to 79%) with m; 1 could not run.")


async def test_a_recording_holds_overflows_and_moves_with_the_project(tmp_path):
    class Model:
        name, window, small = "m", 100, False

        async def stream(self, request):
            if request.system == "long":
                raise ContextOverflow("Too long.", 50)
            yield Reply(AssistantMessage(f"See {request.system}.", reasoning="private"), Usage(3, 1, 2))

    async def converse(model, root):
        with pytest.raises(ContextOverflow) as overflow:
            await anext(model.stream(Request("long", ())))
        assert overflow.value.window == 50
        return [chunk async for chunk in model.stream(Request(f"{root}/a.py", ()))][-1]

    recorder = Recorder(Model(), tmp_path / "then")
    await converse(recorder, tmp_path / "then")
    recorder.save(file := tmp_path / "t.replay.json")
    player = Player(file, now := tmp_path / 'n"ow')
    assert player.drift == "only 0 of 2 replies were asked for"
    assert await converse(player, now) == Reply(AssistantMessage(f"See {now}/a.py."), Usage(3, 1, 2))
    assert not player.drift
