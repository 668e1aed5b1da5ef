"""Real Neovim with a 200 by 50 screen, the real server and a scripted model, in a file of 2,000 lines.

A keystroke is timed from sending the key, in Insert mode, until Neovim has redrawn: 250 keys (fewer if the
answer ends first), 30 ms apart, every 25th a new line, which moves all hunks below. The answer is
Markdown with code blocks, streamed at 2,000 tokens a second into the visible chat.

Asking and accepting are timed inside Neovim, from the command
until the hunk is drawn or the buffer has changed: the median of 15, with a model that answers at once.
"""

import os
import re
import tempfile
import threading
import time
from pathlib import Path

from editors.nvim.driver import Neovim, plugin_arguments
from figures import median_ms, p99_ms
from scripted import ScriptedModel, edit

KEYS, TOKENS, HUNKS = 250, 20_000, 200
SOURCE = "".join(f"local value_{n} = {'old' if n % 10 == 5 else 'same'}({n})\n" for n in range(HUNKS * 10))
SECTION = "## A step\n\nThis **changes** the `value` of each item.\n\n```lua\nlocal a = f(1)\n```\n\n"

TIMED = """
local command, awaited = ...
local look = loadstring("return " .. awaited)
local before, began = look(), vim.uv.hrtime()
vim.cmd(command)
assert(vim.wait(20000, function() return look() ~= before end, 1), command)
vim.cmd.redraw()
return (vim.uv.hrtime() - began) / 1e9
"""
MARKS = "#vim.api.nvim_buf_get_extmarks(0, vim.api.nvim_create_namespace('draftline.hunks'), 0, -1, {})"


def typing(nvim, when, over=None):
    seconds = []
    nvim.keys("ggO-- ")
    for count in range(1, KEYS + 1):
        time.sleep(0.03)
        if over and over.is_set():
            break
        began = time.perf_counter()
        nvim.api.input("x" if count % 25 else "<CR>")
        nvim.command("redraw")
        seconds.append(time.perf_counter() - began)
    nvim.keys("<Esc>u")
    return {
        f"keystroke {when}, median (ms)": median_ms(seconds),
        f"keystroke {when}, p99 (ms)": p99_ms(seconds),
    }


def long_answer(over):
    tokens, began = re.findall(r"\s*\S{1,4}\s*", SECTION), time.perf_counter()
    for count in range(TOKENS):
        time.sleep(max(began + count / 2000 - time.perf_counter(), 0))
        yield tokens[count % len(tokens)]
    over.set()
    yield "The end."


def measure(nvim, model):
    nvim.api.ui_attach(200, 50, ext_linegrid=True)
    nvim.open("big.lua")
    nvim.ask(model, "warm up", "Ready.")
    figures = typing(nvim, "with nothing pending")

    asks, accepts = [], []
    for number in range(15):
        model.reply(edit("big.lua", f"value_{number} =", f"renamed_{number} ="))
        asks.append(nvim.lua(TIMED, "Draftline ask rename it", MARKS))
        nvim.finish(model)
        accepts.append(nvim.lua(TIMED, "Draftline accept", "vim.b.changedtick"))
        nvim.pending(0)
    figures |= {"ask to visible hunk (ms)": median_ms(asks), "accept one hunk (ms)": median_ms(accepts)}

    nvim.ask(model, "replace all", edit("big.lua", "old(", "new(", replace_all=True))
    nvim.pending(HUNKS)
    figures |= typing(nvim, f"with {HUNKS} pending hunks")
    figures[f"accept {HUNKS} hunks (ms)"] = (
        nvim.lua(TIMED, "Draftline accept all", "vim.b.changedtick") * 1000
    )
    nvim.pending(0)

    over = threading.Event()
    model.script = lambda _: long_answer(over)
    nvim.command("Draftline ask explain at length")
    nvim.until(lambda: nvim.api.funcs.getbufinfo("draftline://chat")[0]["linecount"] > 600)
    figures |= typing(nvim, f"while {TOKENS:,} tokens stream", over)
    nvim.said("The end.")
    return figures


def run():
    with tempfile.TemporaryDirectory() as home, ScriptedModel() as model:
        os.environ.update(model.environment)
        os.environ.update(
            {f"XDG_{name}_HOME": f"{home}/{name}" for name in ("CONFIG", "STATE", "DATA", "CACHE")}
        )
        (folder := Path(home, "project")).mkdir()
        (folder / "big.lua").write_text(SOURCE)
        nvim = Neovim("nvim", folder, plugin_arguments())
        try:
            return measure(nvim, model)
        finally:
            nvim.close()
