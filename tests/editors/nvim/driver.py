"""A real Neovim with the plugin and the real server, used as a person would use it."""

import json
import sys
from contextlib import suppress
from pathlib import Path

import pynvim
from editors.tmux import until

CHECKOUT = Path(__file__).resolve().parents[3]
PLUGIN = CHECKOUT / "editors/nvim"
SERVER = [sys.executable, "-P", "-m", "draftline", "serve"]

# What a picker or a notification plugin does: replace vim.ui and vim.notify.
USER_INTERFACE = """
Seen = { notes = {} }
vim.notify = function(text) table.insert(Seen.notes, text) end
vim.ui.select = function(items, options, on_choice)
  local labels = vim.tbl_map(options.format_item or tostring, items)
  Seen.menu = { prompt = options.prompt, labels = labels }
  Pick = function(index) Seen.menu = nil on_choice(items[index], index) end
end
vim.ui.input = function(options, on_confirm)
  Seen.input = options.prompt
  Reply = function(text) Seen.input = nil on_confirm(text) end
end
"""

HUNK_MARKS = """
local namespace = vim.api.nvim_create_namespace("draftline.hunks")
return vim.api.nvim_buf_get_extmarks(0, namespace, 0, -1, { details = true })
"""


def plugin_arguments(**options):
    options = json.dumps(json.dumps({"cmd": SERVER, **options}))
    return [
        *("--clean", "-n"),
        *("--cmd", f"lua vim.opt.runtimepath:append({json.dumps(str(PLUGIN))})"),
        *("--cmd", f"lua vim.g.draftline = vim.json.decode({options})"),
    ]


class Neovim:
    def __init__(self, program, folder, arguments):
        self.folder = folder
        start = ["--cmd", f"lua vim.fn.chdir({json.dumps(str(folder))})", "--cmd", f"lua {USER_INTERFACE}"]
        size = ["--cmd", "set columns=200 lines=50 nomore"]
        self.api = pynvim.attach("child", argv=[program, "--embed", "--headless", *start, *size, *arguments])
        self.lua, self.command = self.api.exec_lua, self.api.command

    def close(self):
        with suppress(EOFError):
            self.command("qall!")
        self.api.close()

    def until(self, look):
        return until(look, lambda: f"{self.chat()}\n{self.notes()}\n{self.messages()}\n{self.lines()}")

    def open(self, name):
        self.lua("vim.cmd.edit(vim.fn.fnameescape(...))", name)
        self.until(lambda: self.lua("return #vim.lsp.get_clients({ bufnr = 0, name = 'draftline' }) > 0"))

    def keys(self, keys):
        self.api.input(keys)
        self.api.eval("0")  # answered once the keys are used up

    def lines(self):
        return self.api.current.buffer[:]

    def name(self):
        return self.api.eval("expand('%:.')")

    def messages(self):
        return self.api.command_output("messages")

    def notes(self):
        return "\n".join(self.lua("return Seen.notes"))

    def noted(self, text):
        self.until(lambda: text in self.notes())

    def chat(self):
        return "\n".join(self.api.funcs.getbufline("draftline://chat", 1, "$"))

    def said(self, text):
        self.until(lambda: text in self.chat())

    def status(self):
        return self.lua("return require('draftline').statusline()")

    def pending(self, count):
        """Wait for this many hunks."""
        self.until(lambda: self.lua("return #require('draftline.state').hunk_ids()") == count)

    def finish(self, model):
        """Wait until the model has no replies left and the turn is over."""
        self.until(
            lambda: not model.replies and self.lua("return not require('draftline.state').status.busy")
        )

    def ask(self, model, prompt, *reply):
        model.reply(*reply)
        self.command(f"Draftline ask {prompt}")
        self.finish(model)

    def menu(self):
        return self.until(lambda: self.lua("return Seen.menu"))

    def pick(self, label):
        labels = self.menu()["labels"]
        found = [index for index, text in enumerate(labels, 1) if label in text]
        assert found, labels
        self.lua("Pick(...)", found[0])

    def reply(self, text):
        self.until(lambda: self.lua("return Seen.input"))
        self.lua("Reply(...)", text)

    def press_in_chat(self, text):
        """Press Enter on the last line of the chat that holds this text."""
        self.said(text)
        row = max(number for number, line in enumerate(self.chat().split("\n"), 1) if text in line)
        self.api.funcs.win_gotoid(self.api.funcs.bufwinid("draftline://chat"))
        self.api.current.window.cursor = (row, self.lines()[row - 1].encode().index(text.encode()))
        self.keys("<CR>")

    def green(self, group="DraftlineAdd"):
        """The text of each virtual line in this buffer that has this background."""
        rows = [row for *_, mark in self.lua(HUNK_MARKS) for row in mark.get("virt_lines", ())]
        texts = ["".join(text for text, groups in row[1:] if group in str(groups)).rstrip() for row in rows]
        return list(filter(None, texts))

    def red(self, group="DraftlineDelete"):
        """The text under each mark of this group."""
        lines, found = [line.encode() for line in self.lines()], []
        for _, row, column, mark in self.lua(HUNK_MARKS):
            if mark.get("hl_group") == group:
                found += lines[row : mark["end_row"]] or [lines[row][column : mark["end_col"]]]
        return [text.decode() for text in found]

    def bar(self, part):
        """A winbar of the panel, as drawn."""
        window = self.api.funcs.bufwinid(f"draftline://{part}")
        options = {"winid": window, "use_winbar": True, "highlights": True}
        return self.api.api.eval_statusline(self.api.funcs.getwinvar(window, "&winbar"), options)


def tree(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
