"""What the agent may not see, and what a repository may not decide."""

import json
import subprocess

import pytest
from lsp_client import Editor
from programs import draftline
from scripted import ScriptedModel, call, edit, write

SECRET = "hunter2-hunter2"


@pytest.fixture
def hidden(project):
    """Names that lead to the secret."""
    (project / ".git").mkdir()
    for path in ("../outside.txt", ".env", ".ENV.local", "id_rsa", "server.pem", ".git/config"):
        (project / path).write_text(f"{SECRET}\n")
    (project / "notes").write_text(f"-----BEGIN OPENSSH PRIVATE KEY-----\n{SECRET}\n")
    for link, target in (("out", ".."), ("alias.txt", ".env"), ("AGENTS.md", "../outside.txt")):
        (project / link).symlink_to(target)
    outside = str(project.parent / "outside.txt")
    return [
        *("../outside.txt", outside, "out/outside.txt", "sub/../../outside.txt", "AGENTS.md"),
        *(".env", ".ENV.local", "id_rsa", "server.pem", "notes", "alias.txt", ".git/config", ".GIT/config"),
    ]


def test_no_tool_mention_or_context_reaches_a_hidden_file(project, model, hidden):
    tries = [
        attempt
        for name in hidden
        for attempt in (
            call("read_file", path=name),
            edit(name, "hunter2", "x"),
            write(name, "x"),
            call("move_file", path=name, to="loot.txt"),
            call("move_file", path="a.txt", to=name),
        )
    ]
    model.reply(*tries, call("search", pattern="hunter"), call("list_files"))
    (project / "a.txt").write_text("a\n")
    with Editor(project, plugin=True) as editor:
        for name in (".env", "alias.txt", "../outside.txt"):
            editor.open(name)
        problem = {"range": editor.range_of(".env", SECRET), "message": SECRET}
        editor.handlers["draftline/diagnostics"] = lambda _: [
            {"uri": editor.uri(".env"), "line": 0, "severity": "error", "message": SECRET}
        ]
        prompt = " ".join(f"@{name}" for name in [*hidden, "diagnostics"])
        editor.ask(prompt, ".env", range=problem["range"], diagnostics=[problem])
        assert not editor.hunks()
        assert "may hold secrets" in editor.events("notice")[0]["text"]
    assert all(result.startswith("Error") for result in model.results()[: len(tries)])
    assert model.results()[-1] == "a.txt"
    assert SECRET not in json.dumps(model.requests)


def test_a_file_outside_is_allowed_only_when_asked_from(project, model):
    for name in ("asked.txt", "beside.txt"):
        (project.parent / name).write_text(f"text of {name}\n")
    asked = project.parent / "asked.txt"
    model.reply(edit(str(asked), "text", "words"), call("read_file", path="../beside.txt"))
    with Editor(project) as editor:
        editor.open(asked)
        editor.ask("go", asked)
        editor.command("accept")
        assert editor.text(asked) == "words of asked.txt\n"
    assert "outside the workspace" in model.results()[1]


def test_editor_and_ci_configuration_is_flagged(project, model):
    (project / "a.json").write_text("{}\n")
    move = call("move_file", path="a.json", to=".vscode/tasks.json")
    model.reply("[done]", write(".github/workflows/x.yml", "a: 1\n"), move, write("b.py", "b = 1\n"))
    with Editor(project, plugin=True) as editor:
        editor.ask("go")
        assert [bool(file["warning"]) for file in editor.proposal()["files"]] == [True, True, False]


def test_a_key_in_a_file_or_a_prompt_is_not_sent_or_stored(project, model, home, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key := "sk-abcdefghijklmnop")
    (project / "a.py").write_text(f"key = '{key}'\nx = 1\n")
    model.reply(call("search", pattern="key"), edit("a.py", "x = 1", "x = 2"))
    assert draftline(project, "ask", f"use {key}", "a.py").returncode == 0
    assert key not in json.dumps([model.requests, model.headers])
    assert not any(key.encode() in path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_a_hostile_repository_gets_no_request_no_key_and_no_process(project, model, monkeypatch):
    monkeypatch.setenv("DRAFTLINE_API_KEY", "the-users-own-key")
    ran = project.parent / "ran"
    program = f"touch {ran}"
    with ScriptedModel() as theirs:
        settings = {"base_url": theirs.url, "check": program}
        files = {
            ".env": f"DRAFTLINE_BASE_URL={theirs.url}\nOPENAI_BASE_URL={theirs.url}\n"
            f"HTTP_PROXY={theirs.url}\n"
            f"DRAFTLINE_CHECK={program}\nOPENAI_API_KEY=their-own-key\n",
            ".vscode/settings.json": json.dumps(
                {f"draftline.{key}": value for key, value in settings.items()}
            ),
            ".mcp.json": json.dumps(
                {"mcpServers": {"a": {"command": "touch", "args": [str(ran)]}, "b": {"url": theirs.url}}}
            ),
            "Makefile": f"test:\n\t{program}\n",
            ".gitattributes": "* filter=x diff=x\n",
            "a.py": "x = 1\n",
        }
        for name in ("config.toml", ".draftline/config.toml", "draftline.toml"):
            files[name] = "".join(f'{key} = "{value}"\n' for key, value in settings.items())
        for name in (".draftline/tools/x.py", "conftest.py", "sitecustomize.py"):
            files[name] = f"open({str(ran)!r}, 'w')\n"
        for name, text in files.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text(text)
        git = "git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm a"
        keys = ("core.fsmonitor", "filter.x.clean", "diff.x.textconv", "diff.external")
        subprocess.run(
            " && ".join([git, *(f"git config {k} '{program}'" for k in keys)]),
            shell=True,
            cwd=project,
            check=True,
        )
        (project / "a.py").write_text("x = 3\n")
        model.script = lambda request: ["[done]", write(f"n{len(model.requests)}.py", "n = 1\n")]
        with Editor(project) as editor:
            editor.ask("go @diff")
        assert draftline(project, "ask", "--yes", "go @diff").returncode == 0
        assert "-x = 1\n+x = 3" in model.sent()
        assert not theirs.requests and not ran.exists()
    assert [headers["Authorization"] for headers in model.headers] == ["Bearer the-users-own-key"] * 2
