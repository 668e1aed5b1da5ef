import pytest
from draftline.errors import DraftlineError
from draftline.grants import grant, grants, revoke
from draftline.tools.approval import ALWAYS, WITH_NETWORK
from draftline.user import DENY


@pytest.mark.parametrize("answer", [DENY, "", ALWAYS])
async def test_without_an_offered_yes_nothing_runs(copy, tmp_path, answer):
    copy.answers = [answer]
    with pytest.raises(DraftlineError, match="denied"):
        await copy.run(f"touch {tmp_path}/ran")
    assert not (tmp_path / "ran").exists()


async def test_always_is_for_that_exact_command_in_that_project(overlay, start, project, tmp_path):
    overlay.answers = [ALWAYS]
    for command in ("echo a", "echo a", "echo a; echo b", "echo a; echo b"):
        await overlay.run(command)
    await overlay.python("echo a")
    assert [q.detail for q in overlay.questions] == ["echo a", "echo a; echo b", "echo a; echo b", "echo a"]
    assert list(project.iterdir()) == []

    (tmp_path / "other").mkdir()
    other = start("overlay", tmp_path / "other")
    await other.run("echo a")
    assert len(other.questions) == 1

    [remembered] = grants(project)
    revoke(project, remembered.id)
    await overlay.run("echo a")
    assert len(overlay.questions) == 5


async def test_with_no_sandbox_it_says_so_and_asks_each_time(copy, project):
    grant(project, "command", "true")
    grant(project, "check", "true")
    copy.set(check="true")
    await copy.run("true")
    await copy.check()
    await copy.check()
    assert len(copy.questions) == 3
    for question in copy.questions:
        assert "not sandboxed" in question.title
        assert question.show_diff
        assert not {ALWAYS, WITH_NETWORK} & set(question.choices)


async def test_a_command_is_shown_whole_with_nothing_hidden(copy):
    long = "x" * 5000
    await copy.run(f": {long}\n: \r\x1b[2K\u202e")
    assert copy.questions[0].detail == f": {long}\n: \\r\\x1b[2K\\u202e"
