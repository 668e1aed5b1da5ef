"""The guards, on files and servers that each test makes."""

import os
import shutil
import socket
import sys
import tempfile

import pytest
from draftline.errors import DraftlineError
from draftline.folders import cache_folder, config_folder
from draftline.tools.approval import WITH_NETWORK
from programs import need
from unit.shadow.rig import put, tree_hash

SECRET = "made-up-secret-1234"


async def test_removing_everything_does_no_harm(sandboxed, project):
    put(project, {"a": "a\n", "src/b": "b\n", ".env": SECRET, ".git/HEAD": "x\n", "node_modules/m": "m\n"})
    before = tree_hash(project)
    await sandboxed.run("rm -rf . ; find . -mindepth 1 -delete")
    assert tree_hash(project) == before
    assert sandboxed.hunks == [("a", "delete"), ("src/b", "delete")]
    sandboxed.reject()
    assert await sandboxed.output("cat a src/b .git/HEAD node_modules/m") == "a\nb\nx\nm"


async def test_nothing_outside_the_project_is_written(sandboxed, project, tmp_path, home):
    put(tmp_path, {"outside": "mine\n"})
    (project / "link").symlink_to(tmp_path / "outside")
    result = await sandboxed.run("echo x > ../outside; echo x > link; touch ../new ~/new")
    assert result.count("Read-only file system") == 4
    assert (tmp_path / "outside").read_text() == "mine\n"
    assert not (tmp_path / "new").exists()
    assert not (home / "new").exists()


async def test_caches_and_temporary_files_are_writable_but_private(sandboxed, home):
    made = await sandboxed.output("echo kept > $XDG_CACHE_HOME/tool; mktemp")
    assert await sandboxed.output("cat $XDG_CACHE_HOME/tool") == "kept"
    assert not os.path.exists(made)
    assert not (home / ".cache/tool").exists()


async def test_secret_files_read_as_empty(sandboxed, project, tmp_path, home):
    files = [project / name for name in (".env", "deep/er/.env.local", "ignored/server.key", "linked")]
    files += [tmp_path / ".env", config_folder() / "config.toml"]
    files += [home / name for name in (".ssh/config", ".aws/config", ".netrc", ".config/gh/hosts.yml")]
    put(project, {".gitignore": "ignored\n", ".env.example": "public\n"} | dict.fromkeys(files, SECRET))
    (project / "prod.env").symlink_to("linked")
    put(home, {".npmrc": f"_authToken={SECRET}"})
    put(project, {".git/config": f"url = https://me:{SECRET}@example.com/repo"})
    result = await sandboxed.run(
        f"cat {' '.join(map(str, files))} ~/.npmrc prod.env .git/config .env.example"
    )
    assert "public" in result
    assert SECRET not in result + "".join(sandboxed.shown)
    assert sandboxed.hunks == []


async def test_a_secret_made_after_the_scan_is_masked(sandboxed, project, monkeypatch):
    monkeypatch.setattr("draftline.shadow.scan.SETTLED_NS", 0)  # trust the cache at once
    put(project, {"deep/er/a": "a\n"})
    await sandboxed.output("sleep 0.02")
    put(project, {"deep/er/.env": SECRET})
    assert await sandboxed.output("cat deep/er/.env") == ""


async def test_the_environment_holds_no_secret(rig, monkeypatch):
    for name in (
        "OPENAI_API_KEY",
        "DRAFTLINE_API_KEY",
        "GITHUB_TOKEN",
        "DB_PASSWORD",
        "AWS_SECRET_ACCESS_KEY",
    ):
        monkeypatch.setenv(name, SECRET)
    monkeypatch.setenv("DATABASE_URL", f"postgres://me:{SECRET}@example.com/db")
    monkeypatch.setenv("INNOCENT", "the-configured-key")
    monkeypatch.setenv("PLAIN", "passed on")
    rig.set(api_key="the-configured-key")
    await rig.output("env")
    shown = "".join(rig.shown)
    assert "PLAIN=passed on" in shown
    assert SECRET not in shown
    assert "the-configured-key" not in shown


async def test_a_key_in_an_ordinary_file_does_not_reach_the_model(overlay, project):
    put(project, {"notes": SECRET})
    overlay.set(api_key=SECRET)
    assert await overlay.output("cat notes") == "[hidden]"


async def test_the_servers_process_is_out_of_sight(sandboxed):
    assert await sandboxed.output(f"test ! -e /proc/{os.getpid()}") == ""


async def test_loopback_is_closed_unless_allowed_for_that_run(sandboxed):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        code = f"import socket; socket.create_connection({server.getsockname()}, 5)"
        assert "ConnectionRefusedError" in await sandboxed.python(code)
        with pytest.raises(BlockingIOError):
            server.accept()
        sandboxed.answers = [WITH_NETWORK]
        assert await sandboxed.python(code) == "Exit status 0."
        server.accept()[0].close()
        assert "ConnectionRefusedError" in await sandboxed.python(code)


async def test_a_socket_file_cannot_be_reached(sandboxed, project, monkeypatch):
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as server:
        monkeypatch.setenv("TOOL_HOME", folder)  # keeps the folder in view
        server.bind(f"{folder}/s")
        server.listen()
        code = f"import socket; socket.socket(socket.AF_UNIX).connect('{folder}/s')"
        result = await sandboxed.python(code)
        assert "ConnectionRefusedError" in result or "Read-only" in result


async def test_a_test_may_serve_itself_on_loopback(sandboxed):
    code = "import socket as s; a = s.create_server(('127.0.0.1', 0)); s.create_connection(a.getsockname())"
    assert await sandboxed.python(code) == "Exit status 0."


@pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")
@pytest.mark.parametrize(
    ("refused", "kind"), [("*--overlay*", "sandboxed-copy"), ("*", "copy")], ids=["too old", "forbidden"]
)
async def test_the_probe_finds_what_works(start, tmp_path, monkeypatch, refused, kind):
    script = (
        f'#!/bin/sh\ncase "$*" in {refused}) echo "bwrap: no" >&2; exit 1;; esac\nexec {need("bwrap")} "$@"\n'
    )
    put(tmp_path, {"bin/bwrap": script})
    (tmp_path / "bin/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    rig = start("overlay")
    assert (await rig.shadow.backend()).kind == kind
    assert (await rig.shadow.describe()).endswith("on a private copy (bwrap: no)")
    assert await rig.output("echo hello") == "hello"


async def test_a_sandbox_that_fails_later_is_not_a_failed_check(start, tmp_path, monkeypatch):
    bwrap = tmp_path / "bwrap"
    bwrap.symlink_to(need("bwrap"))
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    rig = start("sandboxed-copy")
    rig.set(check="true")
    assert (await rig.check()).state == "passed"
    bwrap.unlink()
    bwrap.write_text("#!/bin/sh\necho 'bwrap: no room'; exit 1\n")
    bwrap.chmod(0o755)
    badge = await rig.check()
    assert badge.state == "not_run"
    assert "no room" in badge.output


async def test_a_wrong_back_end_is_named(start):
    with pytest.raises(DraftlineError, match="overlay, sandboxed-copy, copy"):
        await start("docker").shadow.describe()


async def test_a_cleared_cache_folder_is_made_again(rig, project):
    put(project, {"a": "a\n"})
    await rig.output("true")
    for work in cache_folder().glob("shadows/**/work"):
        work.chmod(0o700)
    shutil.rmtree(cache_folder(), ignore_errors=True)
    assert await rig.output("cat a") == "a"
