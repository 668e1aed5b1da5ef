"""The main job over LSP: ask, see, accept."""

import threading

import pytest
from lsp_client import Editor, Failed
from scripted import call, edit, write

CALC = "def add(a, b):\n    return a - b\n\n\ndef sub(a, b):\n    return a + b\n"
FIXES = edit("calc.py", "return a - b", "return a + b  # sum"), edit("calc.py", "a + b\n", "a - b\n")


def test_two_hunks_in_unsaved_text_one_accepted_one_rejected(project, model):
    (project / "calc.py").write_text("saved\n")
    model.reply("Fixing both. [done]", *FIXES)
    with Editor(project, plugin=True) as editor:
        editor.open("calc.py", CALC)
        assert editor.ask("fix", "calc.py") == "2 changes proposed in calc.py: check not run."
        assert len(model.requests) == 1
        assert "return a - b" in model.sent()
        assert "".join(event["text"] for event in editor.events("text")) == "Fixing both. "
        assert not editor.all("workspace/applyEdit")
        first, second = editor.hunks()
        assert (first["start"], first["newWords"][0]) == (1, [0, 13, 14])
        assert editor.command("accept", {"hunk": first["id"]}) == {"accepted": [first["id"]], "skipped": []}
        editor.command("reject", {"hunk": second["id"]})
        assert editor.text("calc.py") == CALC.replace("a - b", "a + b  # sum")
        assert not editor.hunks()
        editor.ask("and now?", "calc.py")
    assert "accepted changes to calc.py" in model.last_message()
    assert (
        "rejected this change to calc.py: line 6\n-    return a + b\n+    return a - b"
        in model.last_message()
    )
    assert (project / "calc.py").read_text() == "saved\n"


def test_three_prompts_are_one_conversation(project, model):
    model.reply(write("fizzbuzz.js", "for (let i = 1; i <= 100; i++) say(i);\n"))
    model.reply("Created.")
    model.reply("Stopping at 15. [done]", edit("fizzbuzz.js", "100", "15"))
    model.reply(call("read_file", path="fizzbuzz.js"))
    model.reply("It counts to 15.")
    with Editor(project) as editor:
        editor.ask("create fizzbuzz.js")
        editor.ask("make it stop at 15")
        assert editor.ask("what does this file do?").startswith("It counts to 15.")
        assert not list(project.iterdir())
        editor.command("accept")
        assert editor.text("fizzbuzz.js") == "for (let i = 1; i <= 15; i++) say(i);\n"
        kinds = [params["value"]["kind"] for params in editor.all("$/progress")]
        assert [kind for kind in kinds if kind != "report"] == ["begin", "end"] * 3
    assert "create fizzbuzz.js" in model.sent()
    for earlier, later in zip(model.requests, model.requests[1:], strict=False):
        assert later["messages"][: len(earlier["messages"])] == earlier["messages"]
        assert later["tools"] == earlier["tools"]


def test_hunks_show_and_can_be_accepted_while_the_model_talks(project, model):
    gate = threading.Event()
    model.reply(FIXES[0], "more", gate, FIXES[1])
    with Editor(project, plugin=True) as editor:
        editor.open("calc.py", CALC)
        editor.start("fix", "calc.py")
        editor.wait(editor.hunks)
        editor.command("accept")
        assert "# sum" in editor.text("calc.py")
        gate.set()
        editor.finish(1)
        assert [hunk["start"] for hunk in editor.hunks()] == [5]


def test_the_first_message_carries_selection_open_files_and_diagnostics(project, model):
    with Editor(project) as editor:
        editor.open("calc.py", CALC)
        editor.open("other.py", "private = 1\n")
        problem = {"range": editor.range_of("calc.py", "a - b"), "message": "wrong sign", "severity": 1}
        editor.ask("why?", "calc.py", range=problem["range"], diagnostics=[problem])
        assert '<selection lines="2-2">\na - b\n</selection>' in model.sent()
        assert "Also open: other.py" in model.sent() and "private" not in model.sent()
        assert "calc.py:2 error: wrong sign" in model.sent()
        editor.ask("again", "calc.py")
    assert model.sent().count("def sub") == 1


def test_a_large_file_goes_as_an_outline_and_a_window(project, model):
    text = "".join(f"def f{n}():\n    return {n} * 7\n\n\n" for n in range(3000))
    with Editor(project) as editor:
        editor.open("big.py", text)
        at = editor.range_of("big.py", "return 2000")["start"]
        editor.ask("why?", "big.py", range={"start": at, "end": at})
    assert "return 2000 * 7" in model.sent() and "return 5 * 7" not in model.sent()
    assert "7601: def f1900():" in model.sent()
    assert model.sizes[0] < 25_000


def test_explain_gets_no_edit_tools_and_fix_gets_the_diagnostic(project, model):
    model.reply(FIXES[0])
    with Editor(project, plugin=True) as editor:
        editor.open("calc.py", CALC)
        problem = {"range": editor.range_of("calc.py", "a - b"), "message": "wrong sign"}
        assert list(editor.actions("calc.py")) == ["Ask agent", "Explain", "Write tests", "Add docs"]
        editor.pick(editor.actions("calc.py")["Explain"])
        editor.finish(1)
        names = {tool["function"]["name"] for tool in model.requests[0]["tools"]}
        assert names == {"read_file", "list_files", "search", "lookup"}
        assert "read-only" in model.results()[0] and not editor.hunks()
        editor.pick(editor.actions("calc.py", 1, [problem])["Fix"])
        editor.finish(2)
        assert "wrong sign" in model.last_message()
        editor.pick(editor.actions("calc.py")["Ask agent"])
        assert editor.all("draftline/prompt")[0]["uri"] == editor.uri("calc.py")


def test_bad_calls_become_short_results(project, model):
    model.reply(
        call("teleport"), call("read_file"), call("read_file", path="no.py"), call("read_file", path=3)
    )
    model.reply("I changed it.")
    with Editor(project) as editor:
        assert "no changes proposed" in editor.ask("change it")
    wanted = ["no tool teleport", "path is missing", "no.py does not exist", "must be of type string"]
    assert all(part in result for part, result in zip(wanted, model.results(), strict=True))


def test_the_done_mark_does_not_end_a_turn_whose_edit_went_wrong(project, model):
    model.reply("[done]", edit("calc.py", "nothing like it", "x"))
    model.reply("[done]", edit("calc.py", "def sub(a, b):", "def sub(a, b:"))
    model.reply("[done]", call("read_file", path="calc.py"))
    with Editor(project) as editor:
        editor.open("calc.py", CALC)
        editor.ask("fix", "calc.py")
    assert len(model.requests) == 4
    assert "syntax errors" in model.results()[1]


@pytest.mark.parametrize(
    ("same", "reason", "steps"), [(True, "same read_file call", 4), (False, "5 steps", 5)]
)
def test_limits_say_why_and_keep_the_draft(project, model, same, reason, steps):
    model.reply(write("a.txt", "a\n"))
    model.script = lambda request: [call("read_file", path="a.txt", limit=1 if same else len(model.requests))]
    with Editor(project, plugin=True, settings={"max_steps": 5}) as editor:
        assert reason in editor.ask("go")
        assert len(editor.hunks()) == 1
    assert len(model.requests) == steps


def test_stop_keeps_the_draft_and_a_second_ask_is_queued(project, model):
    gate = threading.Event()
    model.reply(write("a.txt", "a\n"), "thinking", threading.Event())
    model.reply("first", gate)
    with Editor(project, plugin=True) as editor:
        editor.start("one")
        editor.wait(editor.hunks)
        editor.command("cancel")
        assert editor.finish(1) == "Stopped."
        editor.start("two")
        editor.start("three")
        editor.wait(lambda: editor.all("draftline/status")[-1]["queued"] == 1)
        gate.set()
        editor.finish(3)
        assert [event["outcome"] for event in editor.events("ended")] == ["stopped", "done", "done"]
        assert len(editor.hunks()) == 1 and not editor.all("draftline/status")[-1]["busy"]
    assert model.results() == ["Edited."]


def test_resend_replaces_the_last_turn(project, model):
    model.reply("[done]", write("a.txt", "a\n"))
    model.reply("[done]", write("b.txt", "b\n"))
    with Editor(project, plugin=True) as editor:
        editor.ask("make the wrong file")
        editor.ask("make the right file", resend=True)
        assert [hunk["name"] for hunk in editor.hunks()] == ["b.txt"]
    assert "wrong" not in model.sent() and "a.txt" not in model.sent()


def test_a_refused_request_ends_the_turn_with_one_message(project, model):
    model.refuse = lambda request: (401, "bad key")
    with Editor(project) as editor:
        assert "DRAFTLINE_API_KEY" in editor.ask("hello")
        assert [params["type"] for params in editor.all("window/showMessage")] == [1]


def test_bad_requests_are_answered_and_accept_nothing(project, model):
    model.reply("[done]", write("a.txt", "a\n"))
    with Editor(project, plugin=True) as editor:
        editor.ask("go")
        for name, argument in [("accept", {"hunkId": 1}), ("redo", {}), ("ask", {"prompt": 3}), ("nope", {})]:
            with pytest.raises(Failed):
                editor.command(name, argument)
        with pytest.raises(Failed, match="codeAction"):
            editor.request("textDocument/codeAction", {"range": 1})
        assert len(editor.hunks()) == 1
