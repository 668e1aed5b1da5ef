"""Real Helix under tmux, with no plugin."""

import re
import sysconfig

import pytest
from editors.tmux import Terminal, until
from programs import need
from scripted import call, edit, write

LANGUAGES = """\
[language-server.draftline]
command = "draftline"
args = ["serve"]

[[language]]
name = "python"
language-servers = ["draftline"]
"""
SOURCE = "def area(side):\n    return side + side  # square it AI!\n"


class Helix(Terminal):
    def pick(self, title):
        """Open the code actions and pick one."""
        self.press("Space", "a")
        rows = self.shows("Explain").splitlines()
        column = next(row.index("Explain") for row in rows if "Explain" in row)
        known = re.compile(r"(Allow|Always|Deny|Accept|Reject|Redo|Show diff|Ask agent|Run the|Explain)")
        titles = [row[column:] for row in rows if known.match(row[column:])]
        index = next(index for index, text in enumerate(titles) if text.startswith(title))
        self.press(*["Down"] * index, "Enter")


@pytest.fixture
def helix(home, project, model, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=":")
    (home / ".config/helix").mkdir(parents=True)
    (home / ".config/helix/languages.toml").write_text(LANGUAGES)
    (project / ".git").mkdir()
    (project / "area.py").write_text(SOURCE)
    log = home / "helix.log"
    with Helix([need("hx"), "-v", "--log", log, "area.py"], project) as helix:
        until(lambda: log.exists() and "textDocument/didOpen" in log.read_text(), helix.screen)
        yield helix


def test_ask_see_and_accept(helix, model, project):
    model.reply(edit("area.py", "side + side  # square it AI!", "side * side"), write("new.py", "x = 1\n"))
    model.reply("Squared.")
    helix.press("j")
    assert not model.requests
    helix.pick("Ask agent")
    helix.shows("Squared.")
    assert "square it" in model.sent(0)
    assert "side + side" in helix.shows("+     return side * side")

    helix.pick("Show diff")
    helix.shows("+x = 1")
    helix.enter(":buffer-close")
    helix.pick("Accept hunk")
    until(lambda: "AI!" not in helix.screen(), helix.screen)
    assert [path.name for path in project.glob("*.py")] == ["area.py"]
    assert (project / "area.py").read_text() == SOURCE

    helix.pick("Accept all")
    until((project / "new.py").exists, helix.screen)
    helix.enter(":write-all")
    until(lambda: (project / "new.py").read_text() == "x = 1\n", helix.screen)
    until(
        lambda: (project / "area.py").read_text() == "def area(side):\n    return side * side\n", helix.screen
    )


def test_a_typed_prompt_an_approval_and_a_long_answer(helix, model):
    model.reply(call("run_command", command="echo $((6 * 7))"))
    model.reply("".join(f"Point {number} of a long answer.\n" for number in range(9)))
    helix.enter(':lsp-workspace-command draftline.ask "what is six sevens?"')
    helix.shows("Answer with a code action: echo $((6 * 7))")
    assert "six sevens" in model.sent(0) and "def area" in model.sent(0)
    helix.pick("Allow:")
    helix.shows("Point 8 of a long answer.")
    assert "42" in model.results()[-1]
