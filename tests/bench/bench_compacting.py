"""One turn of 300 steps in a window of 8,192 tokens, each step reading another 1,300-character file.

The scripted model refuses any request that is over the window. Memory is the server's resident set.
"""

from scripted import call
from session import memory_mb, session, turn

STEPS = 300
WINDOW = 8_192
TARGETS = {"requests refused": 0, "growth from step 100 to 300, MB": 2}


def run():
    memory = []
    with session() as (editor, model):
        for n in range(STEPS):
            (editor.root / f"{n}.txt").write_text(f"file {n}\n" + "some words in a line\n" * 60)

        def script(request):
            if "tools" not in request:
                return ["A summary."]
            memory.append(memory_mb(editor, "VmRSS"))
            return [call("read_file", path=f"{len(memory) - 1}.txt")] if len(memory) <= STEPS else ["Read."]

        model.script = script
        model.refuse = lambda _: (400, "maximum context length") if model.sizes[-1] // 4 > WINDOW else None
        editor.command("configure", {"context_window": WINDOW, "max_steps": STEPS + 1})
        turn(editor, "Read them all.", new=True)
    return {
        "requests refused": sum(size // 4 > WINDOW for size in model.sizes),
        "summaries": sum("tools" not in request for request in model.requests),
        "memory at step 100, MB": memory[100],
        "growth from step 100 to 300, MB": memory[STEPS] - memory[100],
    }
