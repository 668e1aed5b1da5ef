import os
import random

from scripted import call, write

ROUNDS = int(os.environ.get("NVIM_ROUNDS", "12"))
TYPING = ["Gdd", "Go<Esc>", "Gox<Esc>", "ggO<Esc>", "ggdG", "GAé<Esc>", "ggJ", "Gi<CR><Esc>", "u"]


def test_what_the_agent_wrote_is_what_the_buffer_holds(nvim, model, project):
    """Neovim reports changes at the end of a file loosely, so its text and the server's could drift."""
    chance = random.Random(1)
    for number in range(ROUNDS):
        name, eol = f"{number}.txt", chance.choice(["\n", "\r\n"])
        (project / name).write_bytes((f"a{eol}b" + chance.choice(["", eol])).encode())
        nvim.open(name)
        for _ in range(2):
            nvim.keys(typed := "".join(chance.choices(TYPING, k=chance.randrange(3))))
            before = nvim.lines()
            wanted = [line for line in before if chance.random() < 0.7] + chance.choices(["", "😀"], k=2)
            wanted.insert(chance.randrange(len(wanted) + 1), f"new {chance.random()}")
            nvim.command("Draftline new")
            nvim.ask(model, "rewrite", call("read_file", path=name), write(name, "\n".join(wanted) + "\n"))
            nvim.command("Draftline accept all")
            nvim.pending(0)
            text = "\n".join(nvim.lines()) + "\n" * nvim.api.eval("&endofline")
            assert text.removeprefix("\n".join(wanted)) in ("", "\n"), (number, typed, before, wanted)
