from editors.nvim.driver import plugin_arguments
from editors.tmux import Terminal, until
from scripted import edit


def test_every_proposed_character_is_on_screen(program, model, project):
    (project / "a.txt").write_text("first\nmiddle\n\tlast\n")
    model.reply(edit("a.txt", "first", "on top\nfirst"), edit("a.txt", "last", "x" * 90 + "END\u202e"))
    with Terminal([program, *plugin_arguments(), "a.txt"], project, columns=100) as terminal:
        terminal.shows("middle")
        terminal.enter(":Draftline ask change it")

        def aligned():
            rows = [row.split("│")[0].rstrip() for row in terminal.screen().splitlines()]
            return rows[:4] == ["+ on top", "  first", "  middle", "-         last"] and rows[4:6]

        green = until(
            lambda: (rows := aligned()) and rows[0].startswith("+         x") and rows, terminal.screen
        )
        assert "".join(green).replace(" ", "") == "+" + "x" * 90 + "END<202e>"

        # The chat does not keep Neovim alive.
        terminal.enter(":quit")
        until(lambda: not terminal.tmux("list-panes", check=False))
