"""Run the same tasks through Draftline, aider and pi against one llama.cpp server, and score them.

Each attempt is kept as it ends, so a run that is stopped goes on where it was.
"""

import argparse
import asyncio
import contextlib
import hashlib
import json
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path

from agents import AGENTS, PEERS, WITH_TOOLS, free_port, launch, leave_the_network
from draftline.evaluation.judge import Attempt, judge
from draftline.evaluation.task import Task, find_tasks, write_files
from llama_server import TEMPLATE
from referee import Referee, keep

TASKS = Path(__file__).resolve().parents[1] / "tasks"
# The same path for every task, so that a prompt that names it stays in the server's cache.
SEEN_AS = Path("/tmp/work")


@contextlib.contextmanager
def model_server(gguf: Path, threads: int, log: Path) -> Iterator[str]:
    port = free_port()
    argv = [sys.executable, Path(__file__).with_name("llama_server.py"), gguf, str(port), str(threads)]
    with log.open("w") as output, subprocess.Popen(argv, stdout=output, stderr=output) as server:
        try:
            while server.poll() is None:
                with contextlib.suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
                    break
                time.sleep(1)
            else:
                sys.exit(f"The model server did not start. See {log}.")
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def attempt(agent: str, task: Task, upstream: str, replies: Path) -> dict:
    (prompt,) = task.prompts
    with tempfile.TemporaryDirectory() as scratch, Referee(upstream, replies) as referee:
        project = Path(scratch, "project")
        project.mkdir()
        write_files(project, task.files)
        start = launch(agent, Path(scratch, "home"), referee.url, prompt.text, task.attach, small=True)
        # pi runs the model's commands unasked. They can write only here, and cannot see the tasks' checks.
        sandbox = [
            *("bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-pid"),
            *("--tmpfs", "/tmp", "--tmpfs", "/run", "--tmpfs", TASKS, "--bind", scratch, SEEN_AS),
            *("--cap-drop", "ALL", "--die-with-parent", "--chdir", SEEN_AS / "project"),
        ]
        env = start.env | {"HOME": str(SEEN_AS / "home")}
        with tempfile.TemporaryFile("w+", errors="replace") as sink:
            argv = [*sandbox, *start.argv]
            process = subprocess.Popen(argv, env=env, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink)
            _wait(process, referee)
            sink.seek(0)
            output = sink.read()
        if referee.broken or not referee.exchanges:
            sys.exit(f"{agent} did not reach the model. {referee.broken}\n{output}")
        return {
            "files": _files(project),
            "answer": "\n".join(e["message"]["content"] or "" for e in referee.exchanges if "message" in e),
            "exhausted": referee.exhausted,
            "exit": process.returncode,
            "output": output,
            "exchanges": referee.exchanges,
        }


def _wait(process: subprocess.Popen, referee: Referee) -> None:
    """The model's time is not limited. Only a command that never ends is."""
    while process.poll() is None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(10)
        if referee.idle_seconds() > 600:
            process.kill()


def _files(project: Path) -> dict[str, str]:
    """The project's files, less an agent's own notes and Python's caches."""
    found = (path for path in project.rglob("*") if path.is_file() and not path.is_symlink())
    texts = {str(path.relative_to(project)): path.read_bytes().decode(errors="replace") for path in found}
    return {name: text for name, text in texts.items() if name[0] != "." and "__pycache__" not in name}


def results(gguf: Path) -> Path:
    return PEERS / "attempts" / gguf.stem


def kept(gguf: Path, agent: str, path: Path, task: Task) -> Path:
    """Where an attempt is kept. A task that the agent would see differently is attempted again."""
    prompts = [prompt.text for prompt in task.prompts]
    seen = hashlib.sha256(json.dumps([prompts, task.attach, task.files]).encode()).hexdigest()
    return results(gguf) / path.parent.name / agent / f"{path.stem}.{seen[:8]}.json"


def score(gguf: Path, agent: str, half: str) -> dict[Path, list[str]]:
    """The failures of each kept attempt."""
    failures = {}
    for path, task in find_tasks([TASKS / half]).items():
        if (file := kept(gguf, agent, path, task)).exists():
            made = json.loads(file.read_text())
            failures[file] = asyncio.run(judge(task, Attempt(made["files"], made["answer"])))
    return failures


def solve(
    gguf: Path, agents: list[str], half: str, threads: int, only: str = "", again: bool = False
) -> None:
    tasks = {path: task for path, task in find_tasks([TASKS / half]).items() if only in path.stem}
    todo = {kept(gguf, agent, path, task): (agent, task) for agent in agents for path, task in tasks.items()}
    for file in list(todo):
        if again:
            file.unlink(missing_ok=True)
        elif file.exists():
            del todo[file]
    if not todo:
        return
    replies = results(gguf) / "replies" / hashlib.sha256(TEMPLATE.read_bytes()).hexdigest()[:8]
    replies.mkdir(parents=True, exist_ok=True)
    with model_server(gguf, threads, results(gguf) / f"{half}-{'-'.join(agents)}.log") as upstream:
        for number, (file, (agent, task)) in enumerate(todo.items(), 1):
            began = time.monotonic()
            keep(file, {"version": 1} | attempt(agent, task, upstream, replies))
            print(f"{number}/{len(todo)} {agent} {time.monotonic() - began:.0f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("half", choices=["tune", "held_out"])
    parser.add_argument("gguf", type=Path, help="the model")
    parser.add_argument("--agents", nargs="+", choices=[*AGENTS, WITH_TOOLS], default=AGENTS)
    parser.add_argument("--only", default="", help="attempt only the tasks whose name holds this")
    parser.add_argument("--again", action="store_true", help="first drop these agents' kept attempts")
    parser.add_argument("--score", action="store_true", help="only score the kept attempts")
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    leave_the_network()
    if not args.score:
        solve(args.gguf, args.agents, args.half, args.threads, args.only, args.again)
    for agent in args.agents:
        scored = score(args.gguf, agent, args.half)
        # Nobody can tune on the held-out half while only its totals are shown.
        for file, failures in scored.items():
            if failures and args.half == "tune":
                print(f"FAILED {file}\n  " + "\n".join(failures).replace("\n", "\n  "))
        print(f"{agent}: {sum(not failures for failures in scored.values())} of {len(scored)} solved")


if __name__ == "__main__":
    main()
