"""Mentions, rules, named prompts, and the editor's other language servers."""

import re
import subprocess
from pathlib import Path

from lsp_client import Editor
from scripted import edit


def test_mentions_attach_text_and_complete(project, model):
    (project / "lib").mkdir()
    (project / "lib/shapes.py").write_text("import math\n\n\ndef area(r):\n    return math.pi * r\n")
    (project / "my notes.txt").write_text("".join(f"note {n}\n" for n in range(1, 50)))
    (project / "a.txt").write_text("committed\n")
    git = "git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm a"
    subprocess.run(git, shell=True, cwd=project, check=True)
    with Editor(project, plugin=True) as editor:
        problem = {
            "uri": editor.uri("lib/shapes.py"),
            "line": 4,
            "severity": "error",
            "message": "not squared",
        }
        editor.handlers["draftline/diagnostics"] = lambda _: [problem]
        editor.open("a.txt", "unsaved\n")
        editor.ask('see @"my notes.txt":10-11, @area, @diagnostics and @diff. Mail a@b.c about @nothing')
        assert "note 10\nnote 11\n</file>" in model.sent() and "note 12" not in model.sent()
        assert "math.pi * r" in model.sent() and "import math" not in model.sent()
        assert "lib/shapes.py:5 error: not squared" in model.sent()
        assert "-committed\n+unsaved" in model.sent()
        assert [notice["text"].split()[0] for notice in editor.events("notice")] == ["@nothing"]
        editor.ask("and @lib/shapes.py?")
        assert "import math" in model.last_message()
        completions = [editor.command("complete", {"prefix": p}) for p in ("@sha", "@my", "@are", "@dif")]
        assert completions == [["@lib/shapes.py"], ['@"my notes.txt"'], ["@area"], ["@diff"]]


def test_rules_come_from_the_user_then_the_root_down(project, model, home):
    for folder, rule in (
        (home / ".config/draftline", "mine"),
        (project, "root"),
        (project / "a", "near"),
        (project / "b", "far"),
    ):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "AGENTS.md").write_text(f"rule-{rule}\n")
    with Editor(project) as editor:
        editor.open("a/deep/x.py", "")
        editor.ask("go", "a/deep/x.py")
    assert re.findall(r"rule-(\w+)", model.sent()) == ["mine", "root", "near"]


def test_a_named_prompt_is_a_code_action(project, model, home):
    (folder := home / ".config/draftline/prompts").mkdir(parents=True)
    (folder / "Add types.md").write_bytes(b"\xef\xbb\xbfAdd type hints.\r\n")
    with Editor(project) as editor:
        editor.open("a.py", "")
        editor.pick(editor.actions("a.py")["Add types"])
        editor.finish(1)
    assert model.last_message().endswith("\n\nAdd type hints.")


def test_a_new_error_after_an_accept_offers_fix(project, model):
    model.reply("[done]", edit("a.py", "1", "nope"))
    with Editor(project, plugin=True) as editor:
        editor.open("a.py", "x = 1\n")
        editor.ask("go", "a.py")
        problem = {"uri": editor.uri("a.py"), "line": 0, "severity": "error", "message": "nope is undefined"}
        editor.handlers["draftline/diagnostics"] = lambda _: [problem] * ("nope" in editor.text("a.py"))
        editor.command("accept")
        (offer,) = editor.wait(lambda: editor.events("offer"))
        editor.pick({"command": offer})
        editor.finish(2)
    assert "a.py:1 error: nope is undefined" in model.last_message()


def test_an_image_goes_with_the_prompt(project, model):
    (project / "shot.png").write_bytes(b"PNG")
    with Editor(project) as editor:
        editor.ask("look", images=[editor.uri("shot.png"), "data:image/gif;base64,R0lG"])
    parts = model.requests[0]["messages"][-1]["content"]
    urls = [part["image_url"]["url"] for part in parts if "image_url" in part]
    assert urls == ["data:image/png;base64,UE5H", "data:image/gif;base64,R0lG"]


def test_the_protocol_page_names_every_command_and_message(project):
    root = Path(__file__).parents[2]
    page = (root / "docs/protocol.md").read_text()
    source = "".join(path.read_text() for path in (root / "server/draftline/lsp").glob("*.py"))
    with Editor(project) as editor:
        commands = editor.capabilities["executeCommandProvider"]["commands"]
    assert set(re.findall(r"^\| `(draftline\.\w+)`", page, re.M)) == set(commands)
    assert set(re.findall(r"`(draftline/\w+)`", page)) == set(re.findall(r'"(draftline/\w+)"', source))
