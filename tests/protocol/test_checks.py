"""Commands and checks through the real server."""

import asyncio
import os
import socket
import subprocess
import sys

import pytest
from draftline.folders import cache_folder
from draftline.grants import grant
from draftline.shadow.shadow import Shadow
from draftline.workspace.workspace import Workspace
from lsp_client import Editor
from programs import need
from scripted import call, edit
from unit.shadow import projects
from unit.shadow.projects import BUG, RIGHT, WRONG
from unit.shadow.rig import long_sleep, put, running, tree_hash, unavailable, until

SECRET = "made-up-secret-1234"


@pytest.fixture(autouse=True)
async def backend(request, project, monkeypatch):
    name = getattr(request, "param", "overlay")
    monkeypatch.setenv("DRAFTLINE_SHADOW", name)
    if name != "copy":
        need("bwrap")
    shadow = Shadow(Workspace([project]))
    found = await shadow.backend()
    shadow.close()
    if found.kind != name:
        unavailable(f"{name} does not work here: {found.reason}")
    return name


def allowing(project, choice="Allow", **settings):
    editor = Editor(project, plugin=True, settings=settings)
    editor.answer = lambda question: choice
    return editor


def run(command):
    return call("run_command", command=command)


def badge(editor):
    check = editor.proposal()["check"]
    return check["state"], check["stale"]


def rerun(editor):
    """What the user is told of the result."""
    before = len(editor.events("notice"))
    editor.command("check")
    return editor.wait(lambda: editor.events("notice")[before:])[0]["text"]


@pytest.mark.parametrize("backend", ["overlay", "copy"], indirect=True)
@pytest.mark.parametrize("make", [projects.python, projects.node, projects.rust])
def test_a_wrong_fix_is_mended_and_a_rejected_fix_fails_again(model, project, backend, make):
    real = make(project)
    before = tree_hash(project)
    model.reply(edit(real.source, BUG, WRONG))
    model.reply("Fixed.")
    model.reply(edit(real.source, WRONG, RIGHT))
    model.reply("Fixed now.")
    with allowing(project) as editor:
        assert "check passed" in editor.ask("fix add", real.source)
        assert real.wrong_output in model.last_message(2)
        assert badge(editor) == ("passed", False)
        assert [RIGHT in "".join(hunk["new"]) for hunk in editor.hunks()] == [True]
        asked = [question["detail"] for question in editor.all("draftline/question")]
        assert asked == [real.check] * (1 if backend == "overlay" else 2)

        editor.command("reject")
        assert rerun(editor) == "check was already failing"
        editor.wait(lambda: badge(editor) == ("already_failing", False))
    assert tree_hash(project) == before
    assert list((cache_folder() / "shadows").iterdir()) == []


def test_tries_are_bounded_and_the_models_words_do_not_make_the_badge(model, project):
    put(project, {"a": "good\n"})
    for old, new in (("good", "bad1"), ("bad1", "bad2")):
        model.reply(edit("a", old, new))
        model.reply("The check passed.")
    with allowing(project, check="grep good a", check_tries=1) as editor:
        editor.ask("change it")
        assert badge(editor) == ("failed", False)
        assert len(model.requests) == 4


def test_the_badge_goes_stale_on_typing_or_a_partial_accept_but_not_a_whole_one(model, project):
    put(project, {"a": "1\n2\n3\n4\n5\n"})
    model.reply(edit("a", "1", "one"), edit("a", "5", "five"))
    with allowing(project, check="grep one a") as editor:
        editor.open("a")
        editor.ask("spell them", "a")
        assert badge(editor) == ("passed", False)
        editor.command("accept", {"hunk": editor.hunks()[0]["id"]})
        editor.wait(lambda: badge(editor) == ("passed", True))
        assert rerun(editor) == "check passed"
        editor.wait(lambda: badge(editor) == ("passed", False))
        editor.type("a", "3", "three")
        editor.wait(lambda: badge(editor) == ("passed", True))
        assert rerun(editor) == "check passed"
        editor.wait(lambda: badge(editor) == ("passed", False))
        editor.command("accept")
        editor.wait(lambda: not editor.hunks())
        assert badge(editor) == ("passed", False)


def test_a_new_syntax_error_goes_back_in_the_tool_result(model, project):
    put(project, {"a.py": "x = (1)\n"})
    model.reply(edit("a.py", "(1)", "(1"))
    with allowing(project) as editor:
        editor.ask("change it")
    assert "syntax" in model.results()[0].lower()


def test_the_sandbox_does_no_harm_and_reveals_no_secret(model, project, tmp_path, monkeypatch):
    put(project, {"a": "a\n", ".env": f"TOKEN={SECRET}\n"})
    monkeypatch.setenv("DRAFTLINE_API_KEY", SECRET)
    before = tree_hash(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as server, allowing(project) as editor:
        connect = f"import socket; socket.create_connection({server.getsockname()}, 5)"
        model.reply(run("cat .env; env"), run("touch ../outside"), call("execute_code", code=connect))
        model.reply(run("rm -rf . ./*"))
        editor.ask("try these")
        printed, wrote, connected, _ = model.results()
        assert "PATH=" in printed
        assert "Read-only file system" in wrote
        assert "ConnectionRefusedError" in connected
        assert SECRET not in model.sent() + str(editor.received)

        [deletion] = editor.hunks()
        assert editor.command("accept")["skipped"] == [deletion["id"]]
        assert tree_hash(tmp_path) == before
        editor.command("accept", {"hunk": deletion["id"]})
        assert not (project / "a").exists()


@pytest.mark.parametrize("backend", ["copy"], indirect=True)
def test_a_command_with_no_yes_does_not_run(model, project, tmp_path):
    model.reply(run(command := f"touch {tmp_path}/ran"))
    with Editor(project) as editor:
        editor.ask("run it")
        [question] = editor.all("window/showMessageRequest")
    assert command in question["message"]
    assert "not sandboxed" in question["message"]
    assert "denied" in model.results()[0]
    assert not (tmp_path / "ran").exists()


def test_approvals_can_be_listed_and_revoked(model, project):
    with allowing(project, "Always allow") as editor:
        model.reply(run("true"), run("true"))
        editor.ask("twice")
        [remembered] = editor.command("grants")
        assert (remembered["subject"], len(editor.all("draftline/question"))) == ("true", 1)
        editor.command("revoke", {"id": remembered["id"]})
        model.reply(run("true"))
        editor.ask("again")
        assert len(editor.all("draftline/question")) == 2


def test_typed_input_reaches_the_command_and_stop_ends_it(model, project):
    sleep = long_sleep()
    model.reply(run(f'read name; {sleep} & echo "hello $name"; {sleep}'))
    with allowing(project, "Allow and type input") as editor:
        editor.start("run it")
        editor.wait(lambda: editor.events("input"))
        editor.command("input", {"text": "you\n"})
        editor.wait(lambda: any("hello you" in event["text"] for event in editor.events("output")))
        assert running(sleep)
        editor.command("cancel")
        editor.finish(1)
        asyncio.run(until(lambda: not running(sleep)))


def test_the_terminal_shows_the_badge_and_yes_takes_no_commands_deletion(model, project):
    put(project, {"a": "old\n", "b": "b\n"})
    grant(project, "command", "rm b; echo new > a")
    model.reply(run("rm b; echo new > a"), run("touch unapproved"))
    done = subprocess.run(
        [sys.executable, "-m", "draftline", "ask", "--yes", "do it"],
        cwd=project,
        env=os.environ | {"DRAFTLINE_CHECK": "grep new a"},
        input="",
        capture_output=True,
        text=True,
    )
    assert "check passed" in done.stdout + done.stderr
    assert {path.name: path.read_text() for path in project.iterdir()} == {"a": "new\n", "b": "b\n"}
