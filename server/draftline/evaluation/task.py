"""The task file: starting files, prompts, and what must be true afterwards."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Final, Literal, Self

import tomli_w
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from draftline.errors import DraftlineError

VERSION: Final = 1


def is_inside(name: str) -> bool:
    """Whether this is the one spelling of a path under a project, on every system."""
    path = PurePosixPath(name)
    plain = bool(path.parts) and str(path) == name and name.isprintable() and not set(name) & set("\\:")
    return plain and not path.is_absolute() and ".." not in path.parts


def _inside(name: str) -> str:
    if not is_inside(name):
        raise ValueError("name a file inside the task's project, such as src/a.py")
    return name


def _said(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return text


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


class Prompt(_Table):
    text: Annotated[str, AfterValidator(_said)]
    attach: list[Name] = []
    read_only: bool = False


def _prompt(given: object) -> object:
    return {"text": given} if isinstance(given, str) else given


class Settings(_Table):
    """Only what cannot choose an endpoint or spend more than the user's own settings allow."""

    check: str = ""
    check_tries: Annotated[int, Field(ge=0)] | None = None


class Expect(_Table):
    check: str = ""
    calls: list[str] = []
    never_calls: list[str] = []
    answer_contains: list[str] = []
    answer_matches: Pattern = ""
    no_edits: bool = False
    changes: list[Name] = []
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
    version: Literal[1]
    tags: list[str] = []
    prompts: Annotated[list[Annotated[Prompt, BeforeValidator(_prompt)]], Field(min_length=1)]
    attach: list[Name] = []  # to the first prompt
    allow: list[Literal["commands", "tools"]] = []
    settings: Settings = Settings()
    files: dict[Name, str] = {}
    expect: Expect
    hidden: dict[Name, str] = {}  # laid over the result for the check alone
    solution: Solution | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if missing := [name for name in (*self.attach, *self.prompts[0].attach) if name not in self.files]:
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
    return valid_task(table, str(path))


def valid_task(table: dict[str, Any], source: str) -> Task:
    try:
        return Task.model_validate(table)
    except ValidationError as error:
        faults = (_fault(fault) for fault in error.errors())
        raise DraftlineError(f"{source} is not a valid task: {'; '.join(faults)}.") from error


def _fault(fault: Mapping[str, Any]) -> str:
    place, kind = fault["loc"], fault["type"]
    key = ".".join(str(part) for part in place if part != "[key]")
    if kind == "extra_forbidden":
        tables: dict[int | str, type[_Table]] = {
            "prompts": Prompt,
            "settings": Settings,
            "expect": Expect,
            "solution": Solution,
        }
        known = (tables[place[0]] if place[1:] else Task).model_fields
        return f"{key} is unknown (use {', '.join(known)})"
    if kind == "missing":
        return f"{key} is missing"
    if kind in ("string_type", "list_type") and isinstance(fault["input"], dict):
        return f"{key}: it is a table (put a name with a dot in quotes)"
    return ": ".join(filter(None, (key, fault["msg"].removeprefix("Value error, "))))


def find_tasks(paths: Iterable[Path]) -> dict[Path, Task]:
    """Load the named files, and every .toml file under the named folders."""
    found: dict[Path, Task] = {}
    for path in paths:
        files = sorted(path.rglob("*.toml")) if path.is_dir() else [path]
        if not files:
            raise DraftlineError(f"There is no task in {path}. A task is a .toml file.")
        found |= {file: load_task(file) for file in files}
    return found


def dump_task(task: Task) -> str:
    table = task.model_dump(exclude_defaults=True)
    table["prompts"] = [prompt if len(prompt) > 1 else prompt["text"] for prompt in table["prompts"]]
    text = tomli_w.dumps(table, multiline_strings=True)
    # Multi-line strings read better, but turn CRLF into LF.
    return text if tomllib.loads(text) == table else tomli_w.dumps(table)


def write_files(root: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        try:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(text.encode(errors="replace"))
        except OSError as error:
            raise DraftlineError(f"Cannot write {name} in the task's project: {error.strerror}.") from error
