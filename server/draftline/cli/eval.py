"""`draftline eval`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from draftline.evaluation.report import Result
    from draftline.evaluation.suite import Options
    from draftline.evaluation.task import Task

INTERRUPTED = 130


@click.command("eval", short_help="Run task files through the agent, and judge them.")
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--model", default="", help="Use this model, not the configured one.")
@click.option(
    "--rules",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Give every task this file as its AGENTS.md.",
)
@click.option("--tag", "tags", multiple=True, help="Run only tasks with this tag. May be repeated.")
@click.option("--record", is_flag=True, help="Keep the model's replies beside each task.")
@click.option("--replay", is_flag=True, help="Use the kept replies. Needs no key and no network.")
@click.option("--strict", is_flag=True, help="With --replay, fail a task whose requests have changed.")
@click.option(
    "--verify",
    is_flag=True,
    help="Use no model: check that each task fails as given and passes with its solution.",
)
@click.option("--unsandboxed", is_flag=True, help="Run checks and allowed commands even with no sandbox.")
@click.option(
    "--format", "style", type=click.Choice(["table", "json", "junit"]), default="table", help="What to print."
)
@click.option(
    "--from", "conversation", metavar="ID", help="Print a stored conversation (or `last`) as a task."
)
def evaluate(
    paths: tuple[Path, ...],
    model: str,
    rules: Path | None,
    tags: tuple[str, ...],
    record: bool,
    replay: bool,
    strict: bool,
    verify: bool,
    unsandboxed: bool,
    style: str,
    conversation: str | None,
) -> None:
    """Run the tasks in PATHS (.toml files, or folders of them) through the agent, and judge them.

    Exits with 0 only if every task passes.
    """
    if record + replay + verify + (conversation is not None) > 1:
        raise click.UsageError("Choose one of --record, --replay, --verify and --from.")
    if strict and not replay:
        raise click.UsageError("--strict needs --replay.")
    if model and (replay or verify):
        raise click.UsageError("--model has no effect here: --replay and --verify use no model.")
    if bool(paths) == (conversation is not None):
        raise click.UsageError("Name task files or folders, or else a conversation with --from.")
    if conversation is not None:
        _print_task(conversation)
        return

    import asyncio

    from draftline.evaluation.report import FORMATS
    from draftline.evaluation.suite import Options
    from draftline.evaluation.task import find_tasks
    from draftline.workspace.disk import read_text

    tasks = {path: task for path, task in find_tasks(paths).items() if set(tags) <= set(task.tags)}
    if not tasks:
        raise click.UsageError(f"No task is tagged {' and '.join(tags)}.")
    options = Options(
        mode="record" if record else "replay" if replay else "verify" if verify else "live",
        model=model,
        rules=(rules and read_text(rules)) or "",
        strict=strict,
        unsandboxed=unsandboxed,
    )
    results: list[Result] = []
    try:
        asyncio.run(_run(tasks, options, results))
    except KeyboardInterrupt:
        click.echo(f"Stopped after {len(results)} of {len(tasks)} tasks.", err=True)
    if results:
        click.echo(FORMATS[style](results).encode())
    if len(results) < len(tasks):
        raise SystemExit(INTERRUPTED)
    if any(result.status != "passed" for result in results):
        raise SystemExit(1)


async def _run(tasks: "dict[Path, Task]", options: "Options", results: "list[Result]") -> None:
    from contextlib import aclosing

    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    from draftline.evaluation.report import Result, printable
    from draftline.evaluation.suite import run_suite

    console = Console(stderr=True)
    columns = (
        BarColumn(20),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
    )
    upcoming = (printable(path.as_posix()) for path in tasks)
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        current, said = next(upcoming), ""
        bar = progress.add_task(current, total=len(tasks))
        async with aclosing(run_suite(tasks, options)) as updates:
            async for update in updates:
                if isinstance(update, Result):
                    results.append(update)
                    reason = f": {update.failures[0]}" if update.status == "error" else ""
                    line = f"[{len(results)}/{len(tasks)}] {update.status} {current}{reason}"
                    current = next(upcoming, "")
                    progress.update(bar, advance=1, description=current)
                else:
                    line = update.text + (f" {int(update.fraction * 10) * 10}%" if update.fraction else "")
                if line != said:
                    console.out(printable(said := line), highlight=False)


def _print_task(conversation: str) -> None:
    from draftline.evaluation.recall import recall_task
    from draftline.evaluation.report import printable
    from draftline.evaluation.task import dump_task

    task, missing = recall_task(Path.cwd().resolve(), conversation)
    click.echo(dump_task(task).encode(errors="replace"), nl=False)
    for name in missing:
        click.echo(
            f"{printable(name)} is too large or outside the project. Add it to [files] yourself.", err=True
        )
