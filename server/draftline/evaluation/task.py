"""The task file: starting files, prompts, and what must be true afterwards."""

import re
import tomllib
from collections.abc import Iterable
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Annotated, Self

import tomli_w
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from draftline.errors import DraftlineError

VERSION = 1


def _inside(name: str) -> str:
    path = PurePosixPath(name)
    plain = path.parts and str(path) == name and "\\" not in name and "\0" not in name
    if not plain or PureWindowsPath(name).anchor or ".." in path.parts:
        raise ValueError("name a file inside the task's project, such as src/a.py")
    return name


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from error
    return pattern


Name = Annotated[str, AfterValidator(_inside)]
Pattern = Annotated[str, AfterValidator(_compiles)]
Limit = Annotated[int, Field(gt=0)]


class _Table(BaseModel):
    # A misspelt assertion must not pass in silence.
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class Expect(_Table):
    check: str = ""
    calls: list[str] = []
    never_calls: list[str] = []
    answer_contains: list[str] = []
    answer_matches: Pattern = ""
    no_edits: bool = False
    equals: dict[Name, str] = {}
    contains: dict[Name, list[str]] = {}
    lacks: dict[Name, list[str]] = {}
    absent: list[Name] = []
    max_steps: Limit | None = None
    max_tokens: Limit | None = None
    max_ms: Limit | None = None


class Solution(_Table):
    """A known good outcome, which shows that the task can be passed."""

    answer: str = ""
    files: dict[Name, str] = {}


class Task(_Table):
    version: int
    tags: list[str] = []
    prompts: Annotated[list[str], Field(min_length=1)]
    attach: list[Name] = []
    files: dict[Name, str] = {}
    expect: Expect
    hidden: dict[Name, str] = {}  # laid over the result for the check alone
    solution: Solution | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if missing := [name for name in self.attach if name not in self.files]:
            raise ValueError(f"attach names {missing[0]}, which is not in [files]")
        names = self.files.keys() | self.hidden.keys()
        if clash := names & {str(folder) for name in names for folder in PurePosixPath(name).parents}:
            raise ValueError(f"{min(clash)} is both a file and a folder")
        if self.expect == Expect():
            raise ValueError("[expect] asserts nothing")
        return self


def load_task(path: Path) -> Task:
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise DraftlineError(f"Cannot read the task {path}: {error}") from error
    if isinstance(version := table.get("version"), int) and version > VERSION:
        raise DraftlineError(f"{path} is a version {version} task. Upgrade Draftline to run it.")
    try:
        return Task.model_validate(table)
    except ValidationError as error:
        faults = (
            f"{'.'.join(map(str, fault['loc'])) or 'task'}: {fault['msg'].removeprefix('Value error, ')}"
            for fault in error.errors()
        )
        raise DraftlineError(f"{path} is not a valid task. {'; '.join(faults)}") from error


def find_tasks(paths: Iterable[Path]) -> dict[Path, Task]:
    """Load the named files, and every .toml file under the named folders."""
    found = {}
    for path in paths:
        files = sorted(path.rglob("*.toml")) if path.is_dir() else [path]
        if not files:
            raise DraftlineError(f"There is no task in {path}. A task is a .toml file.")
        found |= {file: load_task(file) for file in files}
    return found


def dump_task(task: Task) -> str:
    table = task.model_dump(exclude_defaults=True)
    text = tomli_w.dumps(table, multiline_strings=True)
    # Multi-line strings read better, but turn CRLF into LF.
    return text if tomllib.loads(text) == table else tomli_w.dumps(table)


def write_files(root: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
