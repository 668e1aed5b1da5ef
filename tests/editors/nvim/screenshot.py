"""Makes docs/images/neovim.png: real Neovim under tmux, the real server and check, and a scripted model.

Given a folder, it writes every step there instead, light and dark.
"""

import html
import os
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from editors.nvim.driver import CHECKOUT, plugin_arguments
from editors.tmux import Terminal
from playwright.sync_api import sync_playwright
from programs import need
from rich.console import Console
from rich.text import Text
from scripted import ScriptedModel, call, edit, write

COLUMNS, LINES = 136, 39

CART = """\
local Cart = {}
Cart.__index = Cart

function Cart.new()
  return setmetatable({ items = {} }, Cart)
end

function Cart:add(name, price, count)
  table.insert(self.items, { name = name, price = price, count = count })
end

function Cart:total()
  local sum = 0
  for _, item in ipairs(self.items) do
    sum = sum + item.price
  end
  return sum
end

function Cart:receipt()
  return ("Total: %.2f"):format(self:total())
end

return Cart
"""
TEST = """\
local cart = dofile("cart.lua").new()
cart:add("pen", 2, 3)
cart:add("notebook", 5)
assert(cart:total() == 11)
print("1 test passed")
"""
ANSWER = """\
`total` ignored the count (cart.lua:15).

- It now multiplies price by **count**.
- `add` takes a missing count as 1.
"""


def script(model):
    model.reply(
        {"reasoning_content": "The loop adds each price once, whatever the item's count."},
        call("search", pattern="count"),
    )
    model.reply(
        edit("cart.lua", "sum + item.price", "sum + item.price * item.count"),
        edit("cart.lua", "  table.insert(", "  count = count or 1\n  table.insert("),
        write("test.lua", TEST),
        call("run_command", command="nvim -l test.lua"),
    )
    model.reply(ANSWER)


def steps(folder, background):
    """Each step's name and coloured screen."""
    (folder / "cart.lua").write_text(CART)
    (folder / ".gitignore").write_text("nvim.log\n")
    options = f"set termguicolors nohlsearch number noruler laststatus=3 background={background} shortmess+=F"
    status = "let &statusline = \" %t%=%{%v:lua.require'draftline'.statusline()%} \""
    command = [need("nvim"), *plugin_arguments(settings={"check": "nvim -l test.lua"})]
    with ScriptedModel() as model:
        os.environ.update(model.environment)
        script(model)
        with Terminal(
            [*command, "-c", options, "-c", status, "cart.lua"], folder, COLUMNS, LINES
        ) as terminal:

            def step(name, typed, awaited):
                terminal.enter(typed)
                terminal.shows(awaited)
                time.sleep(0.5)
                return name, terminal.screen(colours=True)

            yield step("empty", ":Draftline toggle", "scripted")
            yield step(
                "question", ":Draftline ask Three pens cost the same as one. Fix it, with a test.", "Deny"
            )
            step("", ":Draftline answer Allow", "check passed")
            yield step("review", ":echo", "check passed")
            yield step("diff", ":Draftline diff", "proposed")
            yield step("conflict", "q:15s/$/ -- mine/ | Draftline list", "conflict")
            yield step("new", ":clast", "dofile")


def page(screen):
    console, rows = Console(), []
    for line in Text.from_ansi(screen).split()[:LINES]:
        cells = []
        for text, style, _ in line.render(console):
            css = style.get_html_style() if style else ""
            cells += [f'<span style="{css}">{html.escape(character)}</span>' for character in text]
        rows.append(f"<div>{''.join(cells)}</div>")
    css = (
        "main { width: max-content; font: 15px/18px 'DejaVu Sans Mono' } div { display: flex; height: 18px }"
    )
    return f"<style>{css} span {{ width: 9px; white-space: pre }}</style><main>{''.join(rows)}</main>"


def main(gallery=None):
    screens = {}
    for background in ("dark", "light") if gallery else ("dark",):
        with tempfile.TemporaryDirectory() as home:
            for name in ("CONFIG", "STATE", "DATA", "CACHE"):
                os.environ[f"XDG_{name}_HOME"] = f"{home}/{name}"
            (folder := Path(home, "shop")).mkdir()
            for name, screen in steps(folder, background):
                if gallery:
                    screens[Path(gallery, f"{name}-{background}.png")] = screen
                elif name == "review":
                    screens[CHECKOUT / "docs/images/neovim.png"] = screen
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=need("chromium")).new_page(device_scale_factor=2)
        for path, screen in screens.items():
            tab.set_content(page(screen))
            tab.locator("main").screenshot(path=path)


if __name__ == "__main__":
    main(*sys.argv[1:])
