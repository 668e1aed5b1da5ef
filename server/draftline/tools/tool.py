"""What a tool is, and how a typed function with a docstring becomes one."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

from draftline.errors import DraftlineError
from draftline.models.protocol import ToolSpec
from draftline.settings import Settings
from draftline.shadow.shadow import Shadow
from draftline.user import User
from draftline.workspace.workspace import Workspace

JSON_TYPES: dict[type, str] = {str: "string", int: "integer", bool: "boolean"}


@dataclass(frozen=True)
class Context:
    """What a tool works on."""

    workspace: Workspace
    shadow: Shadow
    user: User
    settings: Settings
    show: Callable[[str], None]  # streams output to the user, not to the model
    seen: dict[Path, int] = field(default_factory=dict)  # hash of each text that the model knows whole
    sent: set[int] = field(default_factory=set)  # hash of each excerpt that the model has
    room: int = 50_000  # characters that one result may take


@dataclass(frozen=True)
class Tool:
    """`run` returns the result for the model, or raises DraftlineError with one."""

    spec: ToolSpec
    run: Callable[[Context, dict[str, Any]], Awaitable[str]]
    edits: bool = False  # may change the draft or the world, so read-only turns do not get it
    asks: bool = False  # waits for the user, so it runs only after the reply has ended


def tool(*, edits: bool = False, asks: bool = False) -> Callable[[Callable[..., Awaitable[str]]], Tool]:
    """Make a Tool of `async def name(context, ...)`, whose other parameters are str, int or bool."""

    def build(function: Callable[..., Awaitable[str]]) -> Tool:
        parameters = list(inspect.signature(function).parameters.values())[1:]
        types = {p.name: (get_args(p.annotation) or (p.annotation,))[0] for p in parameters}
        required = [p.name for p in parameters if p.default is p.empty]
        schema: dict[str, Any] = {
            "type": "object",
            "properties": {name: {"type": JSON_TYPES[kind]} for name, kind in types.items()},
        }
        if required:
            schema["required"] = required

        async def run(context: Context, arguments: dict[str, Any]) -> str:
            given = {name: value for name, value in arguments.items() if value is not None}
            wrong = [f"{name} is missing" for name in required if name not in given]
            wrong += [f"{name} is unknown" for name in given if name not in types]
            if wrong:
                raise DraftlineError(f"{', '.join(wrong)}. The arguments are: {', '.join(types)}.")
            return await function(context, **{n: _typed(n, v, types[n]) for n, v in given.items()})

        return Tool(ToolSpec(function.__name__, inspect.getdoc(function) or "", schema), run, edits, asks)

    return build


def _typed(name: str, value: object, kind: type) -> object:
    if type(value) is kind:
        return value
    # Local models quote their numbers and booleans.
    if kind is int and isinstance(value, str) and value.isdecimal():
        return int(value)
    if kind is bool and str(value).lower() in ("true", "false"):
        return str(value).lower() == "true"
    raise DraftlineError(f"{name} must be of type {JSON_TYPES[kind]}.")
