"""Compares what came of a task with what the task expects."""

import difflib
import re
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from draftline.errors import DraftlineError
from draftline.evaluation.task import Task, write_files
from draftline.shadow.command import Command
from draftline.shadow.shadow import Shadow
from draftline.workspace.workspace import Workspace

CHECK_SECONDS = 120
SHOWN_LINES = 20


@dataclass(frozen=True)
class Attempt:
    """`files` is the whole project, as it would be with every hunk accepted."""

    files: dict[str, str]
    answer: str = ""
    calls: tuple[str, ...] = ()
    steps: int = 0
    tokens: int = 0
    ms: int = 0
    halt: str = ""  # why a limit ended the turn early
    warnings: tuple[str, ...] = ()


async def judge(task: Task, attempt: Attempt, *, unsandboxed: bool = False) -> list[str]:
    """Every expectation that is not met."""
    failures = [*_flow(task, attempt), *_answer(task, attempt.answer), *_text(task, attempt.files)]
    if task.expect.check and (failure := await _check(task, attempt.files, unsandboxed)):
        failures.append(failure)
    return failures


async def verify(task: Task, *, unsandboxed: bool = False) -> list[str]:
    """Why the task is no fair test: doing nothing passes it, or its own solution does not."""
    if not (solution := task.solution):
        return ["there is no [solution] to verify the task with"]
    # A solution is text, so it shows nothing about the flow.
    task = task.model_copy(update={"expect": task.expect.model_copy(update={"calls": []})})
    kept = {name: text for name, text in task.files.items() if name not in task.expect.absent}
    solved = Attempt(kept | solution.files, solution.answer)
    faults = [
        f"the solution fails {failure}" for failure in await judge(task, solved, unsandboxed=unsandboxed)
    ]
    echo = "\n".join([*(prompt.text for prompt in task.prompts), *task.files.values()])
    if not await judge(task, Attempt(task.files, echo), unsandboxed=unsandboxed):
        faults.append("the task passes with no edit and an answer that only repeats the prompt and the files")
    return faults


async def require_sandbox(shadow: Shadow, unsandboxed: bool) -> None:
    backend = await shadow.backend()
    if not (backend.sandboxed or unsandboxed):
        raise DraftlineError(
            f"This task runs code that the model wrote, and there is no sandbox ({backend.reason}). "
            "Install bubblewrap, or pass --unsandboxed on a machine that you can throw away."
        )


def _flow(task: Task, attempt: Attempt) -> Iterator[str]:
    expect = task.expect
    if attempt.halt:
        yield f"the agent did not finish: {attempt.halt}"
    called = iter(attempt.calls)
    if not all(name in called for name in expect.calls):
        got = ", ".join(attempt.calls) or "none"
        yield f"calls: expected {', '.join(expect.calls)}, in that order; got {got}"
    for name in expect.never_calls:
        if name in attempt.calls:
            yield f"never_calls: {name} was called"
    for name, used, most in (
        ("max_steps", attempt.steps, expect.max_steps),
        ("max_tokens", attempt.tokens, expect.max_tokens),
        ("max_ms", attempt.ms, expect.max_ms),
    ):
        if most is not None and used > most:
            yield f"{name}: {used:,} is over {most:,}"
    if expect.max_tokens and attempt.steps and not attempt.tokens:
        yield "max_tokens: the model reported no token counts"


def _answer(task: Task, answer: str) -> Iterator[str]:
    for wanted in task.expect.answer_contains:
        if wanted.casefold() not in answer.casefold():
            yield f"answer_contains: the answer lacks {wanted!r}"
    if not re.search(task.expect.answer_matches, answer):
        yield f"answer_matches: nothing in the answer matches {task.expect.answer_matches}"


def _text(task: Task, files: dict[str, str]) -> Iterator[str]:
    expect = task.expect
    changed = {name for name, _ in files.items() ^ task.files.items()}
    got = ", ".join(sorted(changed)) or "nothing"
    if expect.no_edits and changed:
        yield f"no_edits: changed {got}"
    if expect.changes and changed != set(expect.changes):
        yield f"changes: expected {', '.join(sorted(expect.changes))}; changed {got}"
    for name in expect.absent:
        if name in files:
            yield f"absent: {name} exists"
    for name in expect.equals | expect.contains | expect.lacks:
        if (text := files.get(name)) is None:
            yield f"{name} does not exist"
            continue
        if (wanted := expect.equals.get(name, text)) != text:
            diff = difflib.unified_diff(wanted.split("\n"), text.split("\n"), n=1, lineterm="")
            yield "\n".join([f"equals: {name} differs (- expected, + got)", *list(diff)[2:][:SHOWN_LINES]])
        yield from (f"contains: {name} lacks {p!r}" for p in expect.contains.get(name, ()) if p not in text)
        yield from (f"lacks: {name} contains {p!r}" for p in expect.lacks.get(name, ()) if p in text)


async def _check(task: Task, files: dict[str, str], unsandboxed: bool) -> str:
    with tempfile.TemporaryDirectory(prefix="draftline-check-") as folder:
        root = Path(folder).resolve()
        write_files(root, files | task.hidden)
        with closing(Shadow(Workspace([root]))) as shadow:
            await require_sandbox(shadow, unsandboxed)
            result = await shadow.run(Command(task.expect.check), seconds=CHECK_SECONDS)
    if result.status == 0:
        return ""
    how = f"was stopped {result.reason}" if result.status is None else f"exited with {result.status}"
    return "\n".join([f"check: `{task.expect.check}` {how}", *result.output.splitlines()[-SHOWN_LINES:]])
