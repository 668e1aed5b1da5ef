import pytest
from editors.nvim.driver import tree
from scripted import call, edit, write

BOM = "\ufeff"

# name: before, old, new, after
FORMS = {
    "crlf.txt": ("a\r\nb\r\nc\r\n", "b", "x\ny", "a\r\nx\r\ny\r\nc\r\n"),
    "mixed.txt": ("a\r\nb\nc\r\nd\r\n", "c", "x", "a\r\nb\nx\r\nd\r\n"),
    "bom.txt": (f"{BOM}a\nb\n", "a", "x", f"{BOM}x\nb\n"),
    "open first.txt": ("a\nb", "a", "x", "x\nb"),
    "open last.txt": ("a\nb", "b", "x", "a\nx"),
    "open append.txt": ("a\nb", "b", "b\nc", "a\nb\nc"),
    "open shorten.txt": ("a\nb", "a\nb", "a", "a"),
    "append.txt": ("a\nb\n", "b\n", "b\nc\nd\n", "a\nb\nc\nd\n"),
    "prepend.txt": ("a\nb\n", "a\n", "z\na\n", "z\na\nb\n"),
    "shorten.txt": ("a\nb\nc\n", "b\nc\n", "", "a\n"),
    "emptied.txt": ("a\n", "a\n", "", ""),
    "empty.txt": ("", "", "x\n", "x\n"),
    "é 😀 %#.txt": ("😀 日本 a 😀\n\tz\n", " a ", " b ", "😀 日本 b 😀\n\tz\n"),
    "breaks.txt": ("a\x0cb\u2028c\nd\n", "d", "x", "a\x0cb\u2028c\nx\n"),
}


@pytest.mark.parametrize("opened", [True, False], ids=["open", "closed"])
def test_bytes_outside_a_hunk_never_change(nvim, model, project, opened):
    for name, (before, *_) in FORMS.items():
        (project / name).write_bytes(before.encode())
        if opened:
            nvim.open(name)
    nvim.ask(model, "edit", *(edit(name, old, new) for name, (_, old, new, _) in FORMS.items()))
    nvim.pending(len(FORMS))
    if opened:
        nvim.open("é 😀 %#.txt")
        assert (nvim.red("DraftlineDeleteWord"), nvim.green("DraftlineAddWord")) == (["a"], ["b"])
    else:
        nvim.command("autocmd BufWritePre * call setline(1, 'formatted')")
    nvim.command("Draftline accept all save" if opened else "Draftline accept all")
    nvim.pending(0)
    nvim.until(lambda: not nvim.api.eval("filter(getbufinfo(), {_, b -> b.changed && b.name[0] == '/'})"))
    assert tree(project) == {name: after.encode() for name, (*_, after) in FORMS.items()}
    assert nvim.notes() == ""


def test_new_renamed_and_deleted_files(nvim, model, project):
    for name in ("closed", "doomed", "gone", "open"):
        (project / f"{name}.txt").write_text(f"{name}\n")
    nvim.open("doomed.txt")
    nvim.open("open.txt")
    nvim.keys("ounsaved<Esc>")
    disk = tree(project)
    nvim.ask(
        model,
        "reorganise",
        write("deep/er/new.txt", "new\n"),
        write("dos.bat", "a\r\nb\r\n"),
        write("__init__.py", ""),
        write("taken.txt", "the agent's\n"),
        edit("closed.txt", "closed", "edited"),
        call("move_file", path="closed.txt", to="sub/closed.txt"),
        call("move_file", path="open.txt", to="moved.txt"),
        call("move_file", path="doomed.txt", to=""),
        call("move_file", path="gone.txt", to=""),
    )
    nvim.pending(9)
    assert tree(project) == disk
    (project / "taken.txt").write_text("the user's\n")
    nvim.command("Draftline accept all")
    nvim.said("1 left pending")
    assert tree(project) == {
        "deep/er/new.txt": b"new\n",
        "dos.bat": b"a\r\nb\r\n",
        "__init__.py": b"",
        "taken.txt": b"the user's\n",
        "sub/closed.txt": b"edited\n",
        "moved.txt": b"open\nunsaved\n",
    }
    assert [info["name"] for info in nvim.api.funcs.getbufinfo({"buflisted": 1})] == [f"{project}/moved.txt"]

    nvim.command("Draftline reject all")
    nvim.ask(model, "again", edit("moved.txt", "unsaved", "renamed"))
    nvim.command("Draftline accept")
    nvim.until(lambda: nvim.lines() == ["open", "renamed"])
    nvim.command("write")

    nvim.command("enew")
    nvim.keys("iuntitled text<Esc>")
    nvim.ask(model, "shout", edit("untitled:buffer", "text", "TEXT"))
    nvim.until(lambda: nvim.green() == ["untitled TEXT"])
    nvim.command("Draftline accept all save")
    nvim.until(lambda: nvim.lines() == ["untitled TEXT"])


def test_an_unsafe_edit_is_refused(nvim, project):
    for name in ("a.txt", "b.txt"):
        (project / name).write_text("mine\n")
    disk, a, b = tree(project), (project / "a.txt").as_uri(), (project / "b.txt").as_uri()
    nvim.open("a.txt")
    nvim.keys("Ax<Esc>")
    top = {"line": 0, "character": 0}
    edits = [{"range": {"start": top, "end": top}, "newText": "lost\n"}]
    for change, reason in (
        ({"textDocument": {"uri": a, "version": 0}, "edits": edits}, "has changed"),
        ({"kind": "create", "uri": b}, "already exists"),
        ({"kind": "rename", "oldUri": a, "newUri": b}, "already exists"),
    ):
        answer = nvim.lua(
            "return require('draftline.edit').apply(...)", {"edit": {"documentChanges": [change]}}
        )
        assert not answer["applied"] and reason in answer["failureReason"]
    assert (nvim.lines(), tree(project)) == (["minex"], disk)


def test_projects_and_renamed_buffers(nvim, model, project):
    for name in ("one", "two"):
        (project / name / ".git").mkdir(parents=True)
        (project / name / "a.txt").write_text(f"{name}\n")
        nvim.open(f"{name}/a.txt")
    nvim.ask(model, "shout", edit("a.txt", "two", "TWO"))
    nvim.until(lambda: nvim.green() == ["TWO"])
    nvim.command("Draftline reject")
    nvim.pending(0)

    nvim.command("saveas two/b.txt")
    nvim.keys("Atyped<Esc>")
    nvim.ask(model, "again", edit("b.txt", "twotyped", "right"))
    nvim.until(lambda: nvim.green() == ["right"])
    nvim.command("setlocal nomodifiable")
    nvim.command("Draftline accept")
    nvim.said("not modifiable")
    nvim.command("setlocal modifiable")
    nvim.command("1,$Draftline accept")
    nvim.until(lambda: nvim.lines() == ["right"])
