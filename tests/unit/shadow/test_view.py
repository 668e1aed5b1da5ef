"""What a command sees, on every back end."""

import os
import subprocess

import pytest
from draftline.errors import DraftlineError
from draftline.workspace.buffer import Buffer
from programs import need
from unit.shadow.rig import put, tree_hash


async def test_draft_lies_over_buffers_over_disk(rig, project):
    put(project, dict.fromkeys(["disk", "open", "edited", "gone", "old"], "disk\n"))
    before = tree_hash(project)
    rig.workspace.open(Buffer(project / "open", ["unsaved\n"]))
    rig.edit("edited", "draft\n")
    rig.edit("new/deep/file", "new\n")
    rig.draft.delete(project / "gone")
    rig.draft.move(project / "old", project / "moved")
    hunks = rig.hunks
    assert (await rig.output("grep -r . | sort")).split() == [
        "disk:disk",
        "edited:draft",
        "moved:disk",
        "new/deep/file:new",
        "open:unsaved",
    ]
    assert rig.hunks == hunks
    rig.reject()
    assert (await rig.output("ls; cat edited")).split() == ["disk", "edited", "gone", "old", "open", "disk"]
    assert tree_hash(project) == before


async def test_later_runs_follow_the_disk(rig, project):
    put(project, {"a": "one\n", "b": "b\n", "c/d": "d\n"})
    await rig.output("cat a")
    (project / "b").unlink()
    (project / "c/d").unlink()
    (project / "c").rmdir()
    put(project, {"a": "two\n", "b/e": "e\n", "c": "c\n"})
    assert await rig.output("cat a b/e c") == "two\ne\nc"


async def test_an_edited_script_keeps_its_mode(rig, project):
    put(project, {"run.sh": "#!/bin/sh\necho old\n"})
    (project / "run.sh").chmod(0o755)
    rig.edit("run.sh", "#!/bin/sh\necho new\n")
    assert await rig.output("./run.sh") == "new"


async def test_outputs_last_until_a_hunk_is_rejected(rig, project):
    put(project, {".gitignore": "build/\n", "a": "1\n2\n3\n4\n5\n"})
    rig.edit("a", "one\n2\n3\n4\nfive\n")
    assert await rig.output("mkdir build; cp a build/a") == ""
    assert await rig.output("head -1 build/a") == "one"
    rig.reject(hunk=rig.draft.pending()[0][1].id)
    assert await rig.output("ls; head -1 a") == "a\n1"
    assert not (project / "build").exists()


async def test_an_output_does_not_mask_the_users_newer_file(rig, project):
    put(project, {".gitignore": "*.log\n"})
    await rig.output("echo shadow > x.log; sleep 0.02")
    put(project, {"x.log": "user\n"})
    assert await rig.output("cat x.log") == "user"


async def test_an_edit_beats_bytecode_of_the_same_size_and_second(rig, project):
    put(project, {"m.py": "x = 1\n"})
    subprocess.run(["python3", "-m", "compileall", "-q", project], check=True)
    for value in "23":
        rig.edit("m.py", f"x = {value}\n")
        code = "import sys; sys.dont_write_bytecode = False; import m; print(m.x)"
        assert await rig.python(code) == f"Exit status 0.\n{value}"


async def test_git_sees_the_draft_and_cannot_change_the_repository(rig, project):
    put(project, {"a": "old\n"})
    commit = f"{need('git')} -c user.name=t -c user.email=t@example.com commit -qam"
    subprocess.run(f"git init -q && git add a && {commit} first", shell=True, cwd=project, check=True)
    before = tree_hash(project)
    rig.edit("a", "new\n")
    assert "+new" in await rig.output(f"git diff && {commit} second")
    assert await rig.output("git log --format=%s") == "first"
    assert tree_hash(project) == before


@pytest.mark.parametrize("backend", ["overlay", "sandboxed-copy", "copy"])
async def test_every_workspace_folder_is_in_view(start, project, backend):
    other = project.with_name("other folder")
    put(other, {"a": "old\n"})
    rig = start(backend, project, other)
    rig.draft.propose(other / "a", "new\n")
    assert await rig.output("cat '../other folder/a'") == "new"


async def test_absolute_paths_lead_to_the_draft(sandboxed, project):
    sandboxed.edit("a", "new\n")
    assert await sandboxed.output(f"pwd; cat {project}/a") == f"{project}\nnew"


async def test_a_copy_refuses_the_projects_absolute_path_and_hides_its_own(copy, project):
    with pytest.raises(DraftlineError, match="use relative paths"):
        await copy.run(f"touch {project}/a")
    assert not copy.questions
    assert await copy.output("pwd") == str(project)


async def test_an_absolute_link_in_a_copy_stays_in_the_copy(copy, project):
    put(project, {"a": "old\n"})
    os.symlink(project / "a", project / "link")
    copy.edit("a", "new\n")
    assert (await copy.output("cat link; echo more >> link")).startswith("new")
    assert (project / "a").read_text() == "old\n"


@pytest.mark.parametrize("command", ["", " ", "a\0b", "echo \ud800", "x" * 200_000], ids=range(5))
async def test_an_impossible_command_is_refused_before_asking(copy, command):
    with pytest.raises(DraftlineError, match="Not run"):
        await copy.run(command)
    assert not copy.questions
