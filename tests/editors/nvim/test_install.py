import re
import shutil
import subprocess
import sys
import sysconfig

import pytest
from editors.nvim.driver import CHECKOUT, PLUGIN
from programs import need
from scripted import edit

LAZY, PACK, KEYS = re.findall(r"```lua\n(.*?)```", (CHECKOUT / "docs/neovim.md").read_text(), re.DOTALL)

# What lazy.nvim does with a `dir` spec: no packages, then the folder's plugin/ files, then setup(opts).
LIKE_LAZY = f"""
local spec = {LAZY}
vim.o.loadplugins, vim.o.packpath = false, vim.env.VIMRUNTIME
vim.opt.runtimepath:append(spec.dir)
vim.cmd.source(spec.dir .. "/plugin/draftline.lua")
require("draftline").setup(spec.opts)
"""


def install(program):
    command = [sys.executable, "-m", "draftline", "install", "nvim", "--nvim", program]
    return subprocess.run(command, capture_output=True, text=True)


def configured(start, home, text):
    (home / "init.lua").write_text(text)
    return start(["-n", "-u", str(home / "init.lua")])


def main_job(nvim, model, project):
    (project / "a.py").write_text("x = 1\n")
    nvim.open("a.py")
    nvim.ask(model, "bump", edit("a.py", "1", "2"))
    nvim.pending(1)
    nvim.command("Draftline accept")
    nvim.until(lambda: nvim.lines() == ["x = 2"])


def test_install_then_the_documented_configuration(start, program, model, project, home):
    # A project's own package of this name must not be taken for the server.
    (project / "draftline.py").write_text("raise SystemExit(1)\n")
    assert install(program).returncode == 0
    nvim = configured(start, home, KEYS)
    main_job(nvim, model, project)
    assert nvim.api.funcs.bufwinnr("draftline://chat") == 1

    nvim.command("checkhealth draftline")
    report = nvim.until(lambda: "Model: scripted" in (text := "\n".join(nvim.lines())) and text)
    assert "ERROR" not in report and "WARNING" not in report
    for name in nvim.api.funcs.getcompletion("Draftline ", "cmdline"):
        nvim.command(f"help :Draftline-{name}")
        assert f"*:Draftline-{name}*" in nvim.api.current.line


@pytest.mark.parametrize("program", ["nvim"])
def test_the_lazy_spec(start, program, model, project, home):
    for _ in range(2):
        assert install(need(program)).returncode == 0
    main_job(configured(start, home, LIKE_LAZY), model, project)


@pytest.mark.parametrize("program", ["nvim"])
def test_the_vim_pack_snippet(start, program, model, project, home, monkeypatch):
    need(program)
    repository = home / "draftline"
    shutil.copytree(PLUGIN, repository / "editors/nvim")
    for words in ("init -q", "add .", "-c user.name=t -c user.email=t@example.com commit -qm plugin"):
        subprocess.run([need("git"), *words.split()], cwd=repository, check=True)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=":")
    say_yes = "vim.fn.confirm = function() return 1 end\n"
    main_job(
        configured(start, home, say_yes + PACK.replace("/path/to/draftline", str(repository))), model, project
    )


def test_install_names_what_is_wrong(home):
    assert "--nvim" in install(str(home / "no-such-nvim")).stderr
    mine = home / ".local/share/nvim/site/pack/draftline/start/draftline/mine.lua"
    mine.parent.mkdir(parents=True)
    mine.touch()
    refused = install(need("nvim"))
    assert refused.returncode and "Move it away" in refused.stderr and mine.exists()


def test_bad_options_and_a_missing_server_are_named(start, project):
    nvim = start(cmd=["no-such-draftline"], side="up", colour=1)
    taken = [item["lhs"] for item in nvim.api.api.get_keymap("") if "Draftline" in item.get("rhs", "")]
    assert taken and all(key.startswith("<Plug>") for key in taken)
    nvim.command("Draftline ask hello")
    for text in ("Cannot run `no-such-draftline`", "`side` must be", "no option `colour`"):
        nvim.noted(text)
    nvim.command("checkhealth draftline")
    nvim.until(lambda: "Cannot run `no-such-draftline`" in "\n".join(nvim.lines()))

    nvim.lua("vim.g.draftline = { cmd = ... }", [sys.executable, "-c", "raise SystemExit(3)"])
    nvim.command("Draftline restart")
    nvim.noted("The server stopped")
