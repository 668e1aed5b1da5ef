"""The user goes on working during a turn and during review."""

import threading

import pytest
from lsp_client import Editor
from scripted import call, edit, write

TEXT = "one\ntwo\nthree\nfour\nfive\nsix\n"


@pytest.fixture
def editor(project, model):
    """With two hunks pending in a.txt, which is open and saved."""
    (project / "a.txt").write_text(TEXT)
    model.reply("[done]", edit("a.txt", "two", "TWO"), edit("a.txt", "five\n", "five\nnew\n"))
    with Editor(project, plugin=True) as editor:
        editor.open("a.txt")
        editor.ask("go", "a.txt")
        yield editor


def conflicts(editor):
    return [hunk["conflict"] for hunk in editor.hunks()]


def test_hunks_follow_typing_and_keep_their_ids(editor):
    ids = [hunk["id"] for hunk in editor.hunks()]
    editor.type("a.txt", "one", "zero\none!")
    editor.wait(lambda: [hunk["start"] for hunk in editor.hunks()] == [2, 6])
    assert editor.command("accept")["accepted"] == ids
    assert editor.command("accept")["accepted"] == []
    assert editor.text("a.txt") == "zero\none!\nTWO\nthree\nfour\nfive\nnew\nsix\n"


def test_an_overlap_is_a_conflict_that_accept_skips_and_undo_heals(editor):
    editor.type("a.txt", "two", "mine")
    assert len(editor.command("accept")["skipped"]) == 1
    assert editor.text("a.txt") == "one\nmine\nthree\nfour\nfive\nnew\nsix\n"
    assert conflicts(editor) == [True]
    editor.type("a.txt", "mine", "two")
    editor.wait(lambda: conflicts(editor) == [False])


def test_a_conflict_can_be_redone_on_the_users_text(editor, model):
    editor.type("a.txt", "two", "two and mine")
    model.reply("[done]", edit("a.txt", "two and", "TWO and"))
    editor.pick(editor.actions("a.txt", 1)["Redo hunk"])
    editor.finish(2)
    assert "two and mine" in model.last_message() and "+TWO" in model.last_message()
    editor.command("accept")
    assert "TWO and mine" in editor.text("a.txt")


def test_typing_during_a_turn_is_read_and_never_overwritten(editor, model):
    gate = threading.Event()
    stale = edit("a.txt", "three\nfour", "3\n4"), write("a.txt", "all new\n")
    model.reply("wait", gate, *stale, call("read_file", path="a.txt"))
    editor.start("more", "a.txt")
    editor.wait(lambda: editor.events("text"))
    editor.type("a.txt", "four", "my own words")
    editor.actions("a.txt")
    gate.set()
    editor.finish(2)
    edited, written, read = model.results()[-3:]
    assert edited.startswith("Error") and "changed since" in written and "my own words" in read


def test_hunks_follow_a_closed_file_through_a_branch_switch(editor, project):
    editor.close("a.txt")
    (project / "a.txt").write_text("other\nbranch\n")
    editor.wait(lambda: True in conflicts(editor))
    (project / "a.txt").write_text(TEXT)
    editor.wait(lambda: conflicts(editor) == [False, False])
    editor.command("accept")
    assert (project / "a.txt").read_text() == "one\nTWO\nthree\nfour\nfive\nnew\nsix\n"


def test_hunks_follow_a_rename(editor, project):
    (project / "a.txt").rename(project / "b.txt")
    editor.close("a.txt")
    editor.open("b.txt")
    editor.notify(
        "workspace/didRenameFiles",
        {"files": [{"oldUri": editor.uri("a.txt"), "newUri": editor.uri("b.txt")}]},
    )
    editor.wait(lambda: editor.hunks()[0]["name"] == "b.txt")
    editor.command("accept")
    assert editor.text("b.txt") == "one\nTWO\nthree\nfour\nfive\nnew\nsix\n"


def test_a_deleted_file_is_not_brought_back(editor, project):
    editor.close("a.txt")
    (project / "a.txt").unlink()
    editor.wait(lambda: conflicts(editor) == [True, True])
    assert not editor.command("accept")["accepted"]
    assert not editor.all("workspace/applyEdit")


def test_an_editor_that_says_applied_is_not_believed_until_the_text_shows(editor):
    editor.handlers["workspace/applyEdit"] = lambda params: {"applied": True}
    assert editor.command("accept")["accepted"] == []
    assert "did not show" in editor.events("notice")[0]["text"]
    assert len(editor.hunks()) == 2
    editor.apply_edit(editor.all("workspace/applyEdit")[0])
    editor.wait(lambda: not editor.hunks())


def test_an_edit_refused_for_a_keystroke_is_sent_again(editor):
    def type_first(params):
        del editor.handlers["workspace/applyEdit"]
        editor.type("a.txt", "one", "first\none")
        return editor.apply_edit(params)

    editor.handlers["workspace/applyEdit"] = type_first
    editor.command("accept")
    assert editor.text("a.txt") == "first\none\nTWO\nthree\nfour\nfive\nnew\nsix\n"


def test_reverting_a_turn_is_a_proposal_that_keeps_later_typing(editor):
    editor.command("accept")
    editor.type("a.txt", "four", "four, mine")
    editor.command("revert")
    assert "TWO" in editor.text("a.txt")
    editor.command("accept")
    assert editor.text("a.txt") == TEXT.replace("four", "four, mine")


def test_only_new_renamed_and_closed_files_are_saved(editor, project, model):
    for name in ("closed.txt", "old.txt", "gone.txt"):
        (project / name).write_text(TEXT)
    model.reply(
        "[done]",
        write("sub/new.txt", "new\n"),
        edit("closed.txt", "one", "1"),
        edit("closed.txt", "six", "6"),
        call("move_file", path="old.txt", to="moved.txt"),
        edit("moved.txt", "one", "1"),
        call("move_file", path="gone.txt", to=""),
    )
    editor.ask("more")
    editor.command("accept", {"hunk": next(h["id"] for h in editor.hunks() if h["name"] == "closed.txt")})
    editor.command("accept")
    assert {path.name: path.read_text() for path in project.rglob("*.txt")} == {
        "a.txt": TEXT,
        "new.txt": "new\n",
        "closed.txt": TEXT.replace("one", "1").replace("six", "6"),
        "moved.txt": TEXT.replace("one", "1"),
    }
    editor.command("revert")
    editor.command("accept", {"save": True})
    assert {p.name: p.read_text() for p in project.rglob("*.txt") if p.name != "a.txt"} == dict.fromkeys(
        ("closed.txt", "old.txt", "gone.txt"), TEXT
    )


def test_a_new_file_is_never_created_over_one_that_appeared(editor, project, model):
    model.reply("[done]", write("new.txt", "agent\n"))
    editor.ask("more")
    (project / "new.txt").write_text("mine\n")
    assert editor.command("accept", {"uri": editor.uri("new.txt")})["accepted"] == []
    assert (project / "new.txt").read_text() == "mine\n"
