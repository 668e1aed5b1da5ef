"""Draftline, pi 1.11.0 and aider 0.86.2 attempt the 32 tasks in `tests/tasks/held_out`.

Draftline's prompts were tuned on the other half only. All three talk to the same llama.cpp server, at
temperature 0, with one attempt a task. A task may take 6 requests and 1,024 generated tokens, 512 in one
reply; time is not limited. A reply that reaches the limit is the task's last, and is passed on as if
finished, so the edits in it count. Draftline runs in `rewrite` mode and aider in its `whole` format. pi has
only tool calls, so the server's chat template is extended to show tools. The second row puts Draftline's
default prompt and tools, which were not tuned on any task, beside pi's.
Brackets hold 95% Wilson intervals.
"""

import json
import os
from pathlib import Path

from agents import AGENTS, WITH_TOOLS, leave_the_network
from draftline.evaluation.report import wilson
from figures import Figure
from page import US
from solve import score, solve


def run() -> dict[str, Figure]:
    leave_the_network()
    gguf = Path(os.environ["BENCH_GGUF"])
    solve(gguf, ["pi", "aider"], "held_out", threads=1)
    # Draftline may have changed. Where its requests have not, the kept replies make this quick.
    solve(gguf, ["draftline", WITH_TOOLS], "held_out", threads=1, again=True)
    shares, intervals, tokens, cut = {}, {}, {}, {}
    for agent in (*AGENTS, WITH_TOOLS):
        scored = score(gguf, agent, "held_out")
        attempts = [json.loads(file.read_text()) for file in scored]
        used = (e["usage"].get("total_tokens", 0) for attempt in attempts for e in attempt["exchanges"])
        tokens[agent] = sum(used) / len(attempts)
        cut[agent] = sum(attempt["exhausted"] for attempt in attempts)
        failed = sum(map(bool, scored.values()))
        shares[agent] = 100 * failed / len(scored)
        intervals[agent] = tuple(100 * share for share in wilson(failed, len(scored)))

    def figure(ours, peers, factor, rule):
        theirs = {peer: shares[peer] for peer in peers}
        return Figure(
            shares[ours], theirs, factor * min(theirs.values()), rule, intervals | {US: intervals[ours]}
        )

    return {
        f"tasks failed with {gguf.stem.rpartition('--')[2]}, %": figure(
            "draftline", ("pi", "aider"), 0.5, "half the best peer's"
        ),
        "the same with tool calls, %": figure(WITH_TOOLS, ("pi",), 1, "pi's"),
        "tokens a task, as in the first row": Figure(
            tokens["draftline"], {p: tokens[p] for p in ("pi", "aider")}
        ),
        "tasks that reached a limit, as in the first row": Figure(
            cut["draftline"], {p: cut[p] for p in ("pi", "aider")}
        ),
    }
