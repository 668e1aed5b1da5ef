import base64
import json
import os
import signal
import sys

import psutil
from programs import need
from scripted import call, edit

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
HOSTILE = "<script>alert(1)</script> ![x](x.png) %{execute('let g:ran=1')} vim: set tw=7:"


def test_prompt_buffer_and_follow_ups(nvim, model, project):
    (project / "main.py").write_text("first = 1\nsecond = 2\n")
    (project / "notes.txt").write_text("one\nthe mentioned text\n")
    (project / "shot.png").write_bytes(base64.b64decode(PIXEL))
    nvim.open("main.py")

    model.reply({"reasoning_content": "Private musing."}, f"See `notes.txt:2`. {HOSTILE}\n```lua\nunclosed")
    nvim.keys("jV:Draftline chat<CR>explain<CR>with @no")
    nvim.until(lambda: nvim.api.funcs.pumvisible())
    nvim.keys("<C-n><C-y><C-s>")
    nvim.said("unclosed\n```")
    nvim.finish(model)
    assert "explain\nwith @notes.txt" in model.sent() and "the mentioned text" in model.sent()
    assert (nvim.name(), nvim.lines()) == ("draftline://prompt", [""])
    assert HOSTILE in nvim.chat() and not nvim.api.funcs.exists("g:ran")
    assert nvim.api.funcs.getcompletion("Draftline ask see @no", "cmdline") == ["@notes.txt"]

    bar = nvim.bar("prompt")
    assert "tokens" in bar["str"]
    assert {"DraftlineContextSystem", "DraftlineContextUser"} <= {part["group"] for part in bar["highlights"]}

    nvim.keys("<Esc>")
    assert "Private musing" not in nvim.chat()
    nvim.press_in_chat("Reasoning")
    assert "Private musing" in nvim.chat()
    nvim.press_in_chat("notes.txt:2")
    assert (nvim.name(), nvim.api.current.line) == ("notes.txt", "the mentioned text")

    nvim.ask(model, "a tpyo", "First try.")
    model.reply("Second try.")
    nvim.command("Draftline resend")
    assert nvim.lines() == ["a tpyo"]
    nvim.keys("<C-w>typo<C-s><Esc>")
    nvim.said("Second try.")
    assert "tpyo" not in model.sent() + nvim.chat()

    model.reply("A plan.")
    nvim.command("Draftline model other")
    nvim.noted("uses other")
    nvim.command("Draftline image shot.png")
    nvim.command("Draftline plan how?")
    nvim.said("A plan.")
    request = json.dumps(model.requests[-1])
    assert model.requests[-1]["model"] == "other" and "other" in nvim.bar("chat")["str"]
    assert PIXEL in request and "edit_file" not in json.dumps(model.requests[-1]["tools"])
    nvim.command("Draftline model")
    assert nvim.menu()["labels"] == ["other (in use)", "Another…"]

    nvim.keys("q")
    assert len(nvim.api.windows) == 1
    nvim.command("Draftline frobnicate")
    nvim.noted("no subcommand `frobnicate`")
    nvim.command("Draftline reject everything")
    nvim.noted("takes file, all")


def test_history_and_a_crash(nvim, model, project):
    (project / "a.py").write_text("x = 1\n")
    nvim.open("a.py")
    nvim.ask(model, "bump x", "Bumped.", edit("a.py", "1", "2"))
    nvim.said("1 hunk")

    nvim.command("Draftline toggle")
    (server,) = psutil.Process(nvim.api.funcs.getpid()).children()
    os.kill(server.pid, signal.SIGKILL)
    nvim.noted("restarted")
    nvim.until(lambda: nvim.green() == ["x = 2"])
    nvim.said("Bumped.")
    assert len(nvim.api.windows) == 1 and "proposed" not in nvim.notes()

    nvim.command("Draftline reject all")
    nvim.command("Draftline new")
    nvim.until(lambda: "Bumped." not in nvim.chat())
    nvim.command("Draftline history")
    nvim.pick("bump x")
    nvim.pick("Resume")
    nvim.said("Bumped.")
    nvim.command("Draftline export")
    nvim.until(lambda: "Bumped." in "".join(nvim.lines()))
    assert nvim.api.eval("&filetype") == "markdown"
    nvim.command("Draftline history")
    nvim.pick("bump x")
    nvim.pick("Delete")
    nvim.noted("deleted")
    nvim.command("Draftline history")
    nvim.noted("no conversations")


def test_approvals_live_output_input_and_the_check(start, model, project):
    need("bwrap")
    (project / "a.txt").write_text("red\n")
    nvim = start(settings={"check": "grep -q green a.txt"})
    nvim.open("a.txt")

    command = "echo *name*?\nread name; echo hello $name; cat"
    model.reply(call("run_command", command=command))
    nvim.command("Draftline ask greet")
    nvim.said("│ echo *name*?\n│ read name; echo hello $name; cat")
    assert "needs an answer" in nvim.status()
    assert nvim.name() == "a.txt" and not nvim.lua("return Seen.menu")
    nvim.command("Draftline answer")
    nvim.pick("type input")
    nvim.said("│ *name*?")
    nvim.noted("reads your input")
    nvim.command("Draftline input Ada")
    nvim.said("│ hello Ada")
    nvim.command("Draftline eof")
    nvim.finish(model)
    assert "hello Ada" in model.results()[-1]

    model.reply(call("run_command", command="echo $((6 * 7))"))
    nvim.command("Draftline ask count")
    nvim.said("│ echo $((6 * 7))")
    nvim.command("Draftline cancel")
    nvim.said("Not answered")
    nvim.finish(model)
    assert "│ 42" not in nvim.chat()

    model.reply(call("run_command", command="echo $((7 * 7))"))
    model.reply(edit("a.txt", "red", "green"))
    nvim.command("Draftline ask again")
    nvim.press_in_chat("▸ Always allow")
    nvim.said("✓ check passed")
    nvim.finish(model)
    assert nvim.status() == "1 hunk · ✓ check passed"
    nvim.command("wincmd p")
    nvim.keys("otyped<Esc>")
    nvim.until(lambda: "○" in nvim.status())
    nvim.command("Draftline check")
    nvim.until(lambda: "✓" in nvim.status())

    nvim.command("Draftline approvals")
    nvim.pick("7 * 7")
    nvim.noted("Revoked")
    nvim.command("Draftline approvals")
    nvim.noted("No approvals")


def test_a_real_python_language_server(nvim, model, project):
    (project / "lib.py").write_text("def area(side: int) -> int:\n    return side * side\n")
    (project / "use.py").write_text("from lib import area\n\narea(2)\nprint(mystery)  # no area here\n")
    peer = {"cmd": [sys.executable, "-m", "ty", "server"], "filetypes": ["python"], "root_dir": str(project)}
    nvim.lua("vim.lsp.config('ty', ...) vim.lsp.enable('ty')", peer)
    nvim.open("use.py")
    (found,) = nvim.until(lambda: nvim.lua("return vim.diagnostic.get(0)"))

    nvim.ask(model, "explain @diagnostics", call("lookup", symbol="area"))
    assert found["message"].splitlines()[0] in model.sent(0)
    # A search for the name would have found the comment too.
    assert "area(2)" in model.results()[-1] and "no area here" not in model.results()[-1]

    nvim.ask(model, "break it", edit("use.py", "area(2)", "area(two)"))
    nvim.command("Draftline accept all")
    nvim.said("▸ Fix")
    model.reply("Fixing.")
    nvim.command("Draftline answer fix")
    nvim.said("Fixing.")
    assert "`two`" in model.sent()
