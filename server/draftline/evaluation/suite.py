"""Runs tasks one after another: with the user's model, from recordings, or on their own solutions."""

import tempfile
from collections.abc import AsyncGenerator
from contextlib import aclosing, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from draftline.agent.rules import NAME as RULES_FILE
from draftline.errors import DraftlineError
from draftline.evaluation.attempt import attempt_task
from draftline.evaluation.judge import judge, require_sandbox, verify
from draftline.evaluation.report import Result
from draftline.evaluation.task import Task
from draftline.models.choose import choose_model
from draftline.models.protocol import Model, Preparing
from draftline.models.replay import Player, Recorder
from draftline.settings import load_settings
from draftline.shadow.shadow import Shadow
from draftline.workspace.workspace import Workspace


@dataclass(frozen=True)
class Options:
    mode: Literal["live", "record", "replay", "verify"] = "live"
    model: str = ""
    rules: str = ""  # the text of an AGENTS.md for every task
    strict: bool = False  # a replay that leaves its recording fails
    unsandboxed: bool = False


async def run_suite(tasks: dict[Path, Task], options: Options) -> AsyncGenerator[Preparing | Result, None]:
    """What would stop every task is raised before the first one has cost anything."""
    if any(task.expect.check or task.settings.check or "commands" in task.allow for task in tasks.values()):
        with tempfile.TemporaryDirectory() as empty, closing(Shadow(Workspace([Path(empty)]))) as shadow:
            await require_sandbox(shadow, options.unsandboxed)
    live = options.mode in ("live", "record")
    model = choose_model(load_settings({"model": options.model}, Path.cwd().resolve())) if live else None
    try:
        if model:
            async with aclosing(model.prepare()) as steps:
                async for step in steps:
                    yield step
        for path, task in tasks.items():
            try:
                result = await _run(path, task, model, options)
            except DraftlineError as error:
                result = Result(path.as_posix(), "error", failures=[str(error)])
            yield result
    finally:
        if model:
            await model.close()


async def _run(path: Path, task: Task, model: Model | None, options: Options) -> Result:
    if options.mode == "verify":
        faults = await verify(task, unsandboxed=options.unsandboxed)
        return Result(path.as_posix(), "failed" if faults else "passed", failures=faults)
    if options.rules:
        task = task.model_copy(update={"files": task.files | {RULES_FILE: options.rules}})
    recording = path.with_suffix(".replay.json")
    with tempfile.TemporaryDirectory(prefix="draftline-eval-") as folder:
        root = Path(folder).resolve()
        if model is None:
            model = Player(recording, root)
        elif options.mode == "record":
            model = Recorder(model, root)
        attempt = await attempt_task(task, model, root)
    if isinstance(model, Recorder):
        model.save(recording)
    failures, notes = await judge(task, attempt, unsandboxed=options.unsandboxed), list(attempt.warnings)
    if isinstance(model, Player) and model.drift:
        (failures if options.strict else notes).append(f"the recording is out of date: {model.drift}")
    return Result(
        task=path.as_posix(),
        status="failed" if failures else "passed",
        model=model.name,
        failures=failures,
        notes=notes,
        answer=attempt.answer,
        calls=attempt.calls,
        steps=attempt.steps,
        tokens=attempt.tokens,
        ms=attempt.ms,
    )
