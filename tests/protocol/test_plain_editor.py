"""An editor with no plugin."""

from pathlib import Path

import pytest
from draftline.lsp.comments import nearest
from lsp_client import Editor
from scripted import call, edit


def page(editor):
    editor.wait(lambda: editor.all("window/showDocument"))
    return Path(editor.all("window/showDocument")[-1]["uri"].removeprefix("file://")).read_text()


@pytest.mark.parametrize(
    ("text", "prompt"),
    [
        ("x = 1  # double it AI!", "double it"),
        ("/* why so? AI? */\r", "why so?"),
        ("<!-- 翻译 AI! -->", "翻译"),
        ("// make this\n// faster AI!\nf()", "make this faster"),
        ("print('I love AI!')", None),
        ("# ask OpenAI!", None),
    ],
)
def test_marked_comments(text, prompt):
    comment = nearest([line + "\n" for line in text.split("\n")], 0, 0, 5)
    assert (comment and comment.prompt) == prompt


def test_a_comment_asks_and_hunks_are_diagnostics_with_actions(project, model):
    model.reply("Doubled. [done]", edit("a.py", "1  # double it AI!", "2"))
    with Editor(project) as editor:
        editor.open("a.py", "y = 0\nx = 1  # double it AI!\n")
        action = editor.actions("a.py")["Ask agent"]
        assert not model.requests
        editor.pick(action)
        assert editor.finish(1) == "Doubled. 1 change proposed in a.py: check not run. [scripted]"
        (mark,) = editor.all("textDocument/publishDiagnostics")[-1]["diagnostics"]
        assert mark["message"].endswith("- x = 1  # double it AI!\n+ x = 2")
        actions = editor.actions("a.py", 1, [mark])
        assert "Fix" not in actions and "Reject hunk" in actions
        editor.pick(actions["Show diff"])
        assert "\n+x = 2\n" in page(editor)
        editor.pick(actions["Accept hunk"])
        assert editor.text("a.py") == "y = 0\nx = 2\n"
        assert editor.all("textDocument/publishDiagnostics")[-1]["diagnostics"] == []


def test_a_bare_prompt_is_about_the_file_at_hand_and_a_long_answer_opens(project, model):
    model.reply("A line.\n" * 20)
    with Editor(project) as editor:
        editor.open("a.py", "unsaved = 1\n")
        editor.pick(editor.actions("a.py")["Ask agent"])
        assert "AI!" in editor.all("window/showMessage")[0]["message"]
        editor.command("ask", "what is this?")
        editor.finish(1)
        assert page(editor).startswith("A line.\n" * 19)
    assert "unsaved = 1" in model.sent()


def test_an_approval_is_a_code_action_where_it_cannot_be_a_question(project, model):
    def cannot(params):
        raise NotImplementedError

    model.reply(call("run_command", command="echo $((6 * 7))"))
    with Editor(project) as editor:
        editor.handlers["window/showMessageRequest"] = cannot
        editor.open("a.py", "")
        editor.start("run it")
        editor.wait(lambda: editor.all("window/showMessage"))
        editor.pick(editor.actions("a.py")["Allow: echo $((6 * 7))"])
        editor.finish(1)
    assert "42" in model.results()[0]


def test_a_models_link_stays_text_in_messages_and_progress(project, model):
    link = "[ok](command:workbench.action.terminal.new)"
    model.reply(link, call("read_file", path=link), call("run_command", command=link))
    with Editor(project) as editor:
        editor.ask("go")
        assert "](" not in str(editor.received) and "terminal.new" in str(editor.received)
