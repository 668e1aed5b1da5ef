"""Files as people save them, through LSP and through the terminal."""

import os
import subprocess

import pytest
from lsp_client import Editor
from programs import draftline
from scripted import call, edit, write

# name: before, the model's old and new text, after
FORMS = {
    "crlf.txt": ("a\r\nb\r\nc\r\n", "b\n", "B\nB2\n", "a\r\nB\r\nB2\r\nc\r\n"),
    "mixed.txt": ("a\r\nb\nc\r\nd\n", "c", "C", "a\r\nb\nC\r\nd\n"),
    "bom.txt": ("\ufeffa\nb\n", "a", "A", "\ufeffA\nb\n"),
    "bom-insert.txt": ("\ufeffa\r\nb\r\n", "a", "top\na", "\ufefftop\r\na\r\nb\r\n"),
    "no-newline.txt": ("a\nb", "b", "b\nc😀", "a\nb\nc😀"),
    "append.txt": ("a\n世界😀\n", "😀\n", "😀\nc\n", "a\n世界😀\nc\n"),
    "cut.txt": ("a😀\r\nb\r\n", "b\n", "", "a😀\r\n"),
    "emptied.txt": ("a\n", "a\n", "", ""),
    "empty.txt": ("", "", "a\n", "a\n"),
    "tabs.go": ("func f() {\n\tx()\n}\n", "    x()", "    x()\n    y()", "func f() {\n\tx()\n\ty()\n}\n"),
    "breaks.txt": ("a\f\nb\u2028c\x85\nd\n", "d", "D", "a\f\nb\u2028c\x85\nD\n"),
    "mon café/é 100%.txt": ("😀 世界 = 1\n", "= 1", "= 2", "😀 世界 = 2\n"),
}


@pytest.fixture
def forms(project, model):
    (project / "mon café").mkdir()
    for name, (before, *_) in FORMS.items():
        (project / name).write_bytes(before.encode())
    model.reply("[done]", *(edit(name, old, new) for name, (_, old, new, _) in FORMS.items()))


def on_disk(project):
    return {name: (project / name).read_bytes().decode() for name in FORMS}


AFTER = {name: form[3] for name, form in FORMS.items()}
BEFORE = {name: form[0] for name, form in FORMS.items()}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_each_form_in_an_editor(project, forms, encoding):
    with Editor(project, encoding=encoding) as editor:
        assert editor.capabilities["positionEncoding"] == encoding
        for name in FORMS:
            editor.open(name)
        editor.type("mon café/é 100%.txt", "世界", "地球")
        editor.type("mon café/é 100%.txt", "地球", "世界")
        editor.ask("go")
        editor.command("accept")
        assert {name: editor.text(name) for name in FORMS} == {
            n: t.lstrip("\ufeff") for n, t in AFTER.items()
        }
    assert on_disk(project) == BEFORE


def test_each_form_with_yes(project, forms):
    (project / "crlf.txt").chmod(0o750)
    assert draftline(project, "ask", "--yes", "go").returncode == 0
    assert on_disk(project) == AFTER
    assert (project / "crlf.txt").stat().st_mode & 0o777 == 0o750


def test_each_form_as_a_diff_that_git_applies(project, forms, model):
    subprocess.run(["git", "init", "-q", project.parent], check=True)
    for name in ("old name.txt", "gone.txt"):
        (project / name).write_bytes(b"\xef\xbb\xbfx\r\ny")
    moves = call("move_file", path="old name.txt", to="new/é.txt"), call("move_file", path="gone.txt", to="")
    model.replies[0] += (*moves, edit("new/é.txt", "y", "z"), write("made.txt", "m"), write("blank.txt", ""))
    replies = list(model.replies)
    assert draftline(project, "ask", "go").returncode == 0
    model.replies += replies
    patch = draftline(project, "ask", "--diff", "go", text=False).stdout
    assert on_disk(project) == BEFORE
    subprocess.run(["git", "apply"], input=patch, cwd=project, check=True)
    assert on_disk(project) == AFTER
    assert (project / "new/é.txt").read_bytes() == b"\xef\xbb\xbfx\r\nz"
    assert [(project / name).exists() for name in ("gone.txt", "made.txt", "blank.txt")] == [
        False,
        True,
        True,
    ]


def test_closed_files_that_are_not_text_say_why_and_work_when_open(project, model):
    (project / "latin.txt").write_bytes("café\n".encode("latin-1"))
    (project / "image.bin").write_bytes(b"a\0b")
    (project / "huge.txt").touch()
    os.truncate(project / "huge.txt", 2**30)
    os.mkfifo(project / "pipe")
    model.reply(*(call("read_file", path=name) for name in ("latin.txt", "image.bin", "huge.txt", "pipe")))
    with Editor(project) as editor:
        editor.ask("read")
        causes = ["not UTF-8", "binary", "16 MB", "pipe, socket or device"]
        assert all(cause in result for cause, result in zip(causes, model.results(), strict=True))
        editor.open("latin.txt", "café\n")
        model.reply("[done]", edit("latin.txt", "café", "thé"))
        editor.ask("edit")
        editor.command("accept")
        assert editor.text("latin.txt") == "thé\n"


def test_an_untitled_buffer_with_no_folder(project, model):
    model.reply("[done]", edit("untitled:Untitled-1", "a", "b"))
    with Editor(project, folders=[]) as editor:
        editor.open("untitled:Untitled-1", "a\n")
        editor.ask("go", "untitled:Untitled-1")
        editor.command("accept")
        assert editor.text("untitled:Untitled-1") == "b\n"


def test_several_folders(project, model):
    (second := project.parent / "second").mkdir()
    (second / "b.txt").write_text("b\n")
    model.reply(call("list_files"), edit("../second/b.txt", "b", "c"))
    with Editor(project, folders=[project, second]) as editor:
        editor.ask("go")
        editor.command("accept")
        assert editor.text(second / "b.txt") == "c\n"
    assert model.results()[0] == "../second/b.txt"


def test_reading_in_parts_and_listing(project, model):
    (project / "src").mkdir()
    (project / "src/a.py").write_text("".join(f"x{n} = {n}\n" for n in range(1, 9001)))
    (project / ".gitignore").write_text("*.log\n")
    (project / "noise.log").touch()
    model.reply(
        call("read_file", path="src/a.py", offset=3, limit=2),
        call("read_file", path="src/a.py"),
        write("src/a.py", "gone\n"),
        write("src/b.py", "b = 1\n"),
        call("list_files"),
        call("list_files", path="**/*.py"),
    )
    with Editor(project) as editor:
        editor.ask("go")
    part, start, overwrite, _, everything, python = model.results()
    assert part == "[lines 3-4 of 9000]\nx3 = 3\nx4 = 4"
    assert "read on with offset=" in start and "not read it whole" in overwrite
    assert (everything.split(), python.split()) == (
        [".gitignore", "src/a.py", "src/b.py"],
        ["src/a.py", "src/b.py"],
    )


def test_lone_carriage_returns_are_named_as_the_cause(project, model):
    (project / "mac.txt").write_bytes(b"a\rb\r")
    model.reply(edit("mac.txt", "a\nb", "c"))
    assert "carriage return" in draftline(project, "ask", "--yes", "go").stderr
    assert (project / "mac.txt").read_bytes() == b"a\rb\r"


def test_the_same_lines_of_another_file_are_sent_and_a_repeat_is_not(project, model):
    for name in ("a.txt", "b.txt"):
        (project / name).write_text("a line of a licence header\n" * 40)
    model.reply(*(call("read_file", path=name, limit=20) for name in ("a.txt", "b.txt", "b.txt")))
    with Editor(project) as editor:
        editor.ask("go")
    assert ["licence" in result for result in model.results()] == [True, True, False]
