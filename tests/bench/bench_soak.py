"""One server runs 1,000 turns of a single conversation, with 200 buffers of 40 lines open.

Each turn searches, reads and edits. The user then types above the hunk and accepts or rejects it, and every
tenth turn closes and reopens a buffer. The conversation outgrows the model's window several times. Memory is
the server's resident set, averaged over 100 turns because it rises and falls with the conversation.
"""

import itertools
import statistics
from time import perf_counter

import psutil
from figures import Figure, median_ms
from projects import part
from scripted import call, edit
from session import memory_mb, session, turn

TURNS = 1_000
BUFFERS = 200


def run() -> dict[str, Figure]:
    memory, seconds, handles, plan = [], [], [], []
    with session(files=BUFFERS) as (editor, model):
        # A request without tools asks for a summary.
        model.script = lambda request: plan.pop(0) if request.get("tools") else ["Much was edited."]
        server = psutil.Process(editor.process.pid)
        for n in range(BUFFERS):
            editor.open(part(n))
        for n in range(TURNS):
            name, old = part(n % BUFFERS), f"return value * {n // BUFFERS} + 0"
            plan += [
                [
                    call("search", pattern=f"part_{n % BUFFERS}_1\\b"),
                    call("read_file", path=part((n + 7) % BUFFERS)),
                ],
                ["Changed. [done]", edit(name, old, f"{old} + {n}")],
            ]
            began = perf_counter()
            turn(editor, f"Add {n}.", name)
            seconds.append(perf_counter() - began)
            editor.type(name, "def ", f"# {n}\ndef ")
            editor.command("accept" if n % 3 else "reject")
            assert (f"{old} + {n}\n" in editor.text(name)) == bool(n % 3)
            if n % 10 == 0:
                editor.save(name)
                editor.close(name)
                editor.open(name)
            model.requests.clear()
            memory.append(memory_mb(editor, "VmRSS"))
            handles.append(server.num_fds() + server.num_threads())
        peak = memory_mb(editor, "VmHWM")
    assert sum(after < before for before, after in itertools.pairwise(model.sizes)) > 2, "no compaction"
    means = {end: statistics.mean(memory[end - 100 : end]) for end in (100, 300, 500, 700, TURNS)}
    return {
        **{f"memory in turns {end - 99:,} to {end:,}, MB": Figure(mean) for end, mean in means.items()},
        "growth over the second half, MB": Figure(means[TURNS] - means[500], target=2, rule="flat"),
        "peak memory, MB": Figure(peak, target=90),
        "open files and threads gained over the second half": Figure(
            min(handles[-100:]) - min(handles[400:500]), target=0
        ),
        "median turn in the first half, ms": Figure(median_ms(seconds[:500])),
        "median turn in the second half, ms": Figure(median_ms(seconds[500:])),
    }
