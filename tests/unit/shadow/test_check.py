import asyncio
from pathlib import Path

import pytest
from draftline.shadow.failures import new_failures
from draftline.tools.suggest_check import suggest_check
from draftline.user import DENY
from draftline.workspace.buffer import Buffer
from programs import need
from unit.shadow import projects
from unit.shadow.rig import put, until


@pytest.mark.parametrize(
    ("disk", "draft", "state"),
    [
        ("exit 1", "echo FAILED; exit 0", "passed"),
        ("exit 0", "echo all passed; exit 1", "failed"),
        ("echo FAILED a; exit 1", ": ; echo FAILED a; exit 1", "already_failing"),
        ("echo FAILED a; exit 1", "echo FAILED a; echo FAILED b; exit 1", "failed"),
        ("echo FAILED a; echo FAILED b; exit 1", "echo FAILED a; exit 1", "already_failing"),
        ("no-such-program", "no-such-program #", "not_run"),
    ],
)
async def test_the_badge_comes_from_the_exit_status(overlay, project, disk, draft, state):
    put(project, {"test.sh": disk})
    overlay.set(check="sh test.sh")
    overlay.edit("test.sh", draft)
    badge = await overlay.check()
    assert (badge.state, badge.stale, badge.command) == (state, False, "sh test.sh")
    assert overlay.states == ["running", state]
    assert not overlay.questions


async def test_the_run_without_the_draft_keeps_unsaved_text_and_shares_no_outputs(rig, project):
    put(project, {".gitignore": "built\n", "a": "bad\n"})
    rig.workspace.open(Buffer(project / "a", ["good\n"]))
    rig.edit("a", "worse\n")
    rig.set(check="test -e built || cp a built; grep good built")
    assert (await rig.check()).state == "failed"


async def test_the_badge_goes_stale_and_a_rerun_renews_it(overlay):
    overlay.set(check="grep good a; touch left-by-the-check")
    assert overlay.badge.state == "not_run"
    overlay.edit("a", "good\n")
    await overlay.check()
    assert overlay.hunks == [("a", "create")]
    overlay.edit("a", "good too\n")
    assert (overlay.badge.stale, overlay.badge.label) == (True, "check passed (stale)")
    assert not (await overlay.check(asked=True)).stale


async def test_an_edit_during_the_check_leaves_it_stale(overlay):
    overlay.set(check="echo started; sleep 0.3")
    run = asyncio.create_task(overlay.check())
    await until(lambda: overlay.shown)
    overlay.edit("a", "late\n")
    assert (await run).stale


async def test_a_stopped_check_was_not_run(overlay):
    overlay.set(check="echo started; sleep 100")
    run = asyncio.create_task(overlay.check())
    await until(lambda: overlay.shown)
    run.cancel()
    await asyncio.wait([run])
    assert overlay.states == ["running", "not_run"]


async def test_a_suggested_check_is_approved_once(overlay, start, project):
    need("make")
    put(project, {"Makefile": "test:\n\ttrue\n"})
    assert (await overlay.check()).state == "passed"
    assert [question.detail for question in overlay.questions] == ["make test"]
    later = start("overlay")
    assert (await later.check()).state == "passed"
    assert not later.questions


async def test_a_denied_check_is_offered_again_only_on_request(rig, project):
    need("make")
    put(project, {"Makefile": "test:\n\ttrue\n"})
    rig.answers = [DENY]
    assert [(await rig.check()).state for _ in range(2)] == ["not_run", "not_run"]
    assert len(rig.questions) == 1
    assert (await rig.check(asked=True)).state == "passed"


async def test_with_no_command_nothing_is_asked(copy):
    badge = await copy.check()
    assert (badge.state, copy.questions) == ("not_run", [])
    assert "`check` setting" in badge.output


async def test_an_edit_outside_the_workspace_makes_the_check_untrusted(overlay):
    overlay.workspace.gate.admit(untitled := Path("untitled:1"))
    overlay.draft.propose(untitled, "text\n")
    overlay.set(check="true")
    assert (await overlay.check()).state == "untrusted"


@pytest.mark.parametrize("finder", [False, True], ids=["path", "finder"])
async def test_a_copy_never_tests_the_original_through_an_editable_install(copy, project, tmp_path, finder):
    source = projects.python(project, tmp_path / "env", finder).source
    copy.edit(source, "def add(a, b):\n    return 0\n")
    passes_on_the_original = "-c 'import calc; assert calc.add(3, 2) == 1'"
    copy.set(check=f"{tmp_path}/env/bin/python {passes_on_the_original}")
    assert (await copy.check()).state == "failed"
    copy.set(check=f"{tmp_path}/env/bin/python -I {passes_on_the_original}")
    assert (await copy.check()).state == "untrusted"


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"Cargo.toml": ""}, "cargo test"),
        ({"go.mod": ""}, "go test ./..."),
        ({"tests/test_a.py": ""}, "pytest"),
        ({"pyproject.toml": "[tool.pytest]", ".venv/bin/python": ""}, "python -m pytest"),
        ({"package.json": '{"scripts": {"test": "jest"}}'}, "npm test"),
        ({"package.json": '{"scripts": {"test": "jest"}}', "pnpm-lock.yaml": ""}, "pnpm test"),
        ({"package.json": '{"scripts": {"test": "echo Error: no test specified"}}'}, ""),
        ({"package.json": "[broken", "Makefile": "all:\ntest: all\n"}, "make test"),
        ({"Makefile": "test := 1\n"}, ""),
    ],
)
def test_suggestions(project, files, command):
    put(project, files)
    assert suggest_check(project) == command


@pytest.mark.parametrize(
    ("before", "after", "new"),
    [
        ("E   assert -1 == 5", "E   assert 6 == 5", True),
        ("test a ... FAILED", "test a ... FAILED\ntest b ... FAILED", True),
        ("    a_test.go:3: got 1", "    a_test.go:3: got 3", True),
        ("AssertionError", "SyntaxError: invalid syntax", True),
        ("a.py:4: AssertionError", "a.py:9: AssertionError", False),
        ("2 failed in 0.1s", "1 failed, 1 passed in 0.3s", False),
        ("E  <A at 0x7f01> in /tmp/x1/a", "E  <A at 0x7f99> in /tmp/y2/a", False),
        ("not ok 1 - adds\n# fail 2", "ok 1 - reports an error\nnot ok 2 - adds\n# fail 1", False),
        ("--- FAIL: TestA (0.01s)", "--- FAIL: TestA (0.20s)", False),
        ("thread 'a' (17) panicked at a.rs:7:5:", "thread 'a' (29) panicked at a.rs:8:5:", False),
    ],
)
def test_new_failures_are_told_from_noise(before, after, new):
    assert bool(new_failures(before, after)) == new
