"""What a command does to files becomes hunks."""

import asyncio

from draftline.shadow.changes import MAX_FILES
from draftline.workspace.buffer import Buffer, Point
from unit.shadow.rig import put, tree_hash, until


async def test_source_changes_become_hunks_and_ignored_ones_do_not(rig, project):
    put(project, {".gitignore": "*.log\nout/\n", "a": "x\r\n", "bom": "\ufeffx\n", "same": "s\n"})
    before = tree_hash(project)
    result = await rig.run(
        "sed -i s/x/y/ a bom; touch same; mkdir out src; echo n | tee src/new x.log out/o >/dev/null"
    )
    assert result == "Exit status 0.\nChanged in the proposal: a, bom, src/new"
    assert rig.hunks == [("a", "edit"), ("bom", "edit"), ("src/new", "create")]
    assert (rig.text("a"), rig.text("bom")) == ("y\r\n", "y\n")
    assert tree_hash(project) == before
    rig.reject()
    assert await rig.output("cat a; test ! -e src/new") == "x"


async def test_deletions_need_their_own_confirmation(rig, project):
    put(project, {"a": "a\n", "dir/b": "b\n", "dir/sub/c": "c\n", "again/d": "d\n", "again/e": "e\n"})
    rig.edit("made", "by the model\n")
    await rig.output("rm -r a dir again made; mkdir again; echo e > again/e")
    assert rig.hunks == [(name, "delete") for name in ("a", "again/d", "dir/b", "dir/sub/c")]
    assert all(hunk.confirm for _, hunk in rig.draft.pending())
    assert await rig.output("find . -type f") == "./again/e"


async def test_what_the_gate_or_a_diff_cannot_take_is_named_and_dropped(rig, project):
    put(project, {".env": "KEY=1\n", "image": b"\xff\0"})
    result = await rig.output(
        r"echo x > .env; echo x > id_rsa; printf '\0' > blob; rm image; ln -s blob link; mkfifo pipe;"
        r"head -c 6000000 /dev/zero > big; echo x > $(printf 'odd\377')"
    )
    assert rig.hunks == []
    for part in (
        ".env (a secret file)",
        "id_rsa (may hold secrets",
        "blob (not text)",
        "image (not text)",
        "link (not a regular file)",
        "pipe (not a regular file)",
        "big (too large)",
        "odd?",
    ):
        assert part in result
    assert await rig.output("ls -A; cat .env") == ".env\nimage"


async def test_a_link_left_by_a_command_leads_no_write_out_of_the_view(rig, project, tmp_path):
    put(tmp_path, {"outside/a": "mine\n"})
    put(project, {".gitignore": "out\n"})
    await rig.output(f"ln -s {tmp_path}/outside out")
    rig.edit("out/a", "draft\n")
    assert await rig.output("cat out/a") == "draft"
    assert (tmp_path / "outside/a").read_text() == "mine\n"


async def test_a_new_ignore_rule_hides_no_edit(rig, project):
    put(project, {"a": "a\n"})
    await rig.output("echo a > .gitignore; echo b > a")
    assert rig.hunks == [(".gitignore", "create"), ("a", "edit")]


async def test_typing_during_a_command_is_kept(overlay, project):
    buffer = Buffer(project / "a", [f"{n}\n" for n in range(9)])
    overlay.workspace.open(buffer)
    run = asyncio.create_task(overlay.run("sed -i s/8/eight/ a; echo ready; sleep 0.3"))
    await until(lambda: overlay.shown)
    overlay.workspace.edit(buffer, Point(0, 0), Point(0, 1), "typed")
    overlay.workspace.edited(buffer)
    await run
    assert overlay.text("a").split() == ["typed", *"1234567", "eight"]


async def test_a_file_saved_during_a_command_is_not_undone(rig, project):
    put(project, {"a": "old\n"})
    run = asyncio.create_task(rig.run("echo command >> a; sleep 0.02; echo ready; sleep 0.3"))
    await until(lambda: rig.shown)
    put(project, {"a": "saved\n"})
    assert "a (changed on disk meanwhile)" in await run
    assert rig.hunks == []


async def test_too_many_changes_are_all_dropped(overlay):
    assert "too many to review" in await overlay.output(f"touch $(seq {MAX_FILES + 1})")
    assert overlay.hunks == []
    assert await overlay.output("ls") == ""


async def test_a_command_that_was_ended_changes_nothing(overlay):
    overlay.set(command_timeout=1)
    assert "half done" in await overlay.run("echo half > a; sleep 100")
    assert overlay.hunks == []
