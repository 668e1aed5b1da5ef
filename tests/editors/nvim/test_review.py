import threading

from editors.nvim.driver import tree
from scripted import edit, write

SHOP = """\
def price(item):
    return item.cost


def tax(amount):
    return amount * 0.2


def total(items):
    return sum(map(price, items))
"""
ROUND = edit("shop.py", "return item.cost", "return round(item.cost)")
RATE = edit("shop.py", "0.2", "0.25")


def test_the_whole_story(nvim, model, project):
    (project / "shop.py").write_text(SHOP)
    disk = tree(project)
    nvim.open("shop.py")
    nvim.keys("O# unsaved<Esc>")
    typed, window = nvim.lines(), nvim.api.current.window

    gate = threading.Event()
    model.reply("Rounding ", gate, "the price.", ROUND, RATE, write("tests/test_shop.py", "import shop\n"))
    nvim.keys("gra")
    nvim.pick("Ask agent")
    nvim.reply("round prices")
    nvim.said("Rounding")
    assert "working" in nvim.status()
    gate.set()
    nvim.said("3 hunks in 2 files")
    nvim.finish(model)
    assert "# unsaved" in model.sent(0)
    assert nvim.api.current.window == window
    assert nvim.lines() == typed
    assert nvim.red() == ["    return item.cost", "    return amount * 0.2"]
    assert nvim.green() == ["    return round(item.cost)", "    return amount * 0.25"]
    assert nvim.green("DraftlineAddWord")[0].startswith("round(")
    assert "2" in nvim.red("DraftlineDeleteWord")[-1]

    nvim.keys("ggOimport math<Esc>")
    typed = nvim.lines()
    nvim.command("nmap ]h <Plug>(draftline-next)")
    nvim.keys("]h")
    assert nvim.api.current.line == "    return item.cost"
    nvim.command("Draftline accept")
    nvim.pending(2)
    nvim.keys("]h:Draftline reject<CR>")
    nvim.pending(1)
    assert nvim.lines() == [line.replace("item.cost", "round(item.cost)") for line in typed]
    assert nvim.red() == nvim.green() == []
    nvim.keys("u")
    assert nvim.lines() == typed

    nvim.keys("]h")
    assert (nvim.name(), nvim.lines()) == ("draftline://new/tests/test_shop.py", ["import shop"])
    assert tree(project) == disk
    nvim.command("Draftline accept")
    nvim.until(lambda: tree(project) == {**disk, "tests/test_shop.py": b"import shop\n"})
    nvim.until(lambda: nvim.name() == "tests/test_shop.py")

    model.reply("A long answer", threading.Event())
    nvim.command("Draftline ask go on")
    nvim.said("A long answer")
    nvim.command("Draftline cancel")
    nvim.said("Stopped")
    nvim.until(lambda: nvim.status() == "")


def test_typing_during_a_turn_and_a_review_is_never_lost(nvim, model, project):
    (project / "shop.py").write_text(SHOP)
    nvim.open("shop.py")
    gate = threading.Event()
    model.reply(ROUND, RATE, edit("shop.py", "sum(", "fsum("))
    model.reply("Still thinking", gate)
    nvim.command("Draftline ask tidy")
    nvim.keys("ggO# one<CR>two")
    nvim.pending(3)
    nvim.keys(" three")
    assert nvim.api.funcs.mode() == "i"
    nvim.keys("<Esc>/0.2<CR>A  # mine<Esc>")
    nvim.until(lambda: nvim.red("DraftlineConflict") == ["    return amount * 0.2  # mine"])
    typed = nvim.lines()

    # In one burst, so that the accepts leave before the server has heard of the typing.
    nvim.keys("ggyyP:Draftline accept all<CR>:Draftline accept all<CR>")
    nvim.said("1 left pending")
    before = [typed[0], *typed]
    assert nvim.lines() == [
        x.replace("item.cost", "round(item.cost)").replace("sum(", "fsum(") for x in before
    ]
    nvim.keys("u")
    assert nvim.lines() == before
    gate.set()
    nvim.finish(model)

    model.reply(edit("shop.py", "0.2  # mine", "0.25  # mine"))
    nvim.command("Draftline redo keep my comment")
    nvim.until(lambda: nvim.green() == ["    return amount * 0.25  # mine"])
    assert "keep my comment" in model.sent()

    nvim.command("write | edit!")
    nvim.until(lambda: nvim.red() == ["    return amount * 0.2  # mine"])
    nvim.command("Draftline accept file save")
    nvim.until(lambda: "0.25  # mine" in (project / "shop.py").read_text())


def test_list_diff_walk_and_revert(nvim, model, project):
    (project / "shop.py").write_text(SHOP)
    (project / "z.py").write_text("z = 1\n")
    nvim.open("shop.py")
    nvim.ask(model, "change", ROUND, RATE, edit("z.py", "1", "2"), write("zz.py", "new = 1\n"))

    def listed():
        return [(item["module"], item["lnum"]) for item in nvim.api.funcs.getqflist()]

    nvim.command("Draftline list")
    assert listed() == [("shop.py", 2), ("shop.py", 6), ("z.py", 1), ("zz.py", 1)]
    nvim.command("cc 4")
    assert nvim.lines() == ["new = 1"]
    nvim.command("cc 3")
    nvim.until(lambda: nvim.green() == ["z = 2"])
    nvim.command("cc 1 | cclose")

    nvim.command("Draftline diff")
    nvim.until(lambda: nvim.name() == "draftline://proposed/shop.py")
    assert nvim.api.eval("&diff") and "    return amount * 0.25" in nvim.lines()
    nvim.keys("q")
    assert (len(nvim.api.tabpages), len(listed())) == (1, 4)
    nvim.command("Draftline diff")
    nvim.until(lambda: nvim.api.current.line == "    return round(item.cost)")
    nvim.command("Draftline reject")
    nvim.until(lambda: nvim.api.current.line == "    return item.cost")
    nvim.command("Draftline next")
    nvim.command("Draftline accept")
    nvim.until(lambda: len(nvim.api.tabpages) == 1)
    assert nvim.lines() == SHOP.replace("0.2", "0.25").splitlines()
    assert listed() == [("z.py", 1), ("zz.py", 1)]

    nvim.command("Draftline review")
    assert nvim.menu()["prompt"].startswith("z.py")
    nvim.pick("Accept")
    assert nvim.menu()["prompt"] == "zz.py: new file"
    nvim.pick("Reject")
    nvim.pending(0)
    assert not (project / "zz.py").exists()

    nvim.command("Draftline revert")
    nvim.pending(2)
    nvim.command("Draftline accept all save")
    nvim.pending(0)
    nvim.open("shop.py")
    assert nvim.lines() == SHOP.splitlines()
    nvim.until(lambda: tree(project) == {"shop.py": SHOP.encode(), "z.py": b"z = 1\n"})
