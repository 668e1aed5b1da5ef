"""`draftline ask`, pi 1.11.0 and aider 0.86.2 make the same one-line edit in a 200-line file.

Each has an empty home, default tools and a scripted model on loopback that answers at once. They take
turns, and times are medians of 5 runs, after a first that is not counted. The fixed prompt is all message
text and tool JSON in the request for "Hi" in an empty project; tokens are cl100k. A loop step is the time
from one request to the next while the model reads 30 small files one by one; aider has no tool loop.
Draftline needs one request for the edit if the model marks its reply as the last, as the prompt asks, and
two if not. aider's request for a commit message is turned off.
"""

import itertools
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from time import perf_counter

from agents import AGENTS, PEERS, Launch, launch, leave_the_network
from figures import Figure, median_ms
from projects import line_of, make_project, part
from scripted import ScriptedModel, call, edit

RUNS = 5
STEPS = 30
PROMPT = "Make scale_7 add 1 to its result."
OLD, NEW = line_of(7), line_of(7).replace("+ 0", "+ 1")
SAID = "scale_7 now adds 1."
EDITS = {
    "draftline": [[f"{SAID} [done]", edit("calc.py", OLD, NEW)]],
    "pi": [[call("edit", path="calc.py", edits=[{"oldText": OLD, "newText": NEW}])], [SAID]],
    "aider": [
        [f"{SAID}\n\ncalc.py\n```python\n<<<<<<< SEARCH\n{OLD}\n=======\n{NEW}\n>>>>>>> REPLACE\n```\n"]
    ],
}
UNMARKED = [[edit("calc.py", OLD, NEW)], [SAID]]
READ = {"draftline": "read_file", "pi": "read"}
# A child's peak starts at its parent's, so a small process stands between.
PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=2, check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)
# aider brings both the tokenizer and its table.
TOKENS = "import litellm, sys; print(len(litellm.encoding.encode(sys.stdin.read())))"


class Run:
    """One agent, from its start to its exit."""

    def __init__(self, scratch: Path, agent: str, project: Path, prompt: str, replies, peak=False) -> None:
        with ScriptedModel() as self.model:
            self.model.replies.extend(replies)
            files = ["calc.py"] if prompt == PROMPT else []
            start = launch(agent, scratch / agent, self.model.url, prompt, files, small=False)
            began = perf_counter()
            self.output = _finish(start, project, [sys.executable, "-S", "-c", PEAK] * peak)
        assert len(self.model.requests) == len(replies), f"{agent} made {len(self.model.requests)} requests"
        self.seconds_to_request = self.model.times[0] - began


def _finish(start: Launch, folder: Path, before: list[str], text: str = "") -> str:
    done = subprocess.run(
        [*before, *start.argv], env=start.env, cwd=folder, input=text, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def one_edit(scratch: Path, agent: str, replies=None, peak: bool = False) -> Run:
    project = make_project(scratch / "project")
    done = Run(scratch, agent, project, PROMPT, replies or EDITS[agent], peak)
    assert NEW in (project / "calc.py").read_text(), f"{agent} did not make the edit: {done.output}"
    return done


def fixed_prompt(scratch: Path, agent: str) -> str:
    (empty := scratch / f"empty-{agent}").mkdir()
    model = Run(scratch, agent, empty, "Hi", [["Hello."]]).model
    tools = model.requests[0].get("tools")
    return model.sent() + (json.dumps(tools, separators=(",", ":")) if tools else "")


def count_tokens(scratch: Path, text: str) -> int:
    env = {"HOME": str(scratch), "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    return int(_finish(Launch([str(PEERS / "aider/bin/python"), "-c", TOKENS], env), scratch, [], text))


def steps(scratch: Path, agent: str) -> list[float]:
    project = make_project(scratch / "loop", files=STEPS)
    replies = [*([call(READ[agent], path=part(n))] for n in range(STEPS)), ["Read."]]
    model = Run(scratch, agent, project, "Read the files.", replies).model
    assert f"part_{STEPS - 1}_0" in model.results()[-1]
    return [after - before for before, after in itertools.pairwise(model.times)]


def python_start(code: str) -> float:
    began = perf_counter()
    subprocess.run([sys.executable, "-c", f"{code}; import os; os._exit(0)"], check=True)
    return perf_counter() - began


def beside(values: dict[str, float], share: float | None = None, target: float | None = None) -> Figure:
    peers = {agent: value for agent, value in values.items() if agent != "draftline"}
    if share:
        return Figure(values["draftline"], peers, share * values["pi"], "half of pi's")
    return Figure(values["draftline"], peers, target)


def each(measure: Callable[[str], float], agents=AGENTS) -> dict[str, float]:
    return {agent: measure(agent) for agent in agents}


def run() -> dict[str, Figure]:
    leave_the_network()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        prompts = {agent: fixed_prompt(scratch, agent) for agent in AGENTS}
        edits, gaps, floors = {agent: [] for agent in AGENTS}, {agent: [] for agent in READ}, []
        for _ in range(RUNS):
            for agent in AGENTS:
                edits[agent].append(one_edit(scratch, agent))
            for agent in READ:
                gaps[agent] += steps(scratch, agent)
            floors.append(python_start("import openai"))
        starts = each(lambda agent: median_ms(done.seconds_to_request for done in edits[agent]))
        start = beside(starts)
        return {
            "fixed prompt, tokens": beside(each(lambda agent: count_tokens(scratch, prompts[agent])), 0.5),
            "fixed prompt, bytes": beside(each(lambda agent: len(prompts[agent].encode())), 0.5),
            "sent for the edit, bytes": beside(each(lambda agent: sum(edits[agent][0].model.sizes)), 0.5),
            "sent for the edit if the model does not mark its last reply, bytes": Figure(
                sum(one_edit(scratch, "draftline", UNMARKED).model.sizes)
            ),
            "own time per loop step, ms": beside(each(lambda agent: median_ms(gaps[agent]), READ), 0.5),
            "spawn to first request, ms": Figure(
                start.value, start.peers, median_ms(floors), "Python importing openai"
            ),
            "peak memory, MB": beside(
                each(lambda agent: int(one_edit(scratch, agent, peak=True).output) / 1024), target=62
            ),
        }
