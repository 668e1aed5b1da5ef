"""A program that loads one file of the user's tools, then lists its functions or calls one.

It reads `{"tool", "arguments"}` or `{}` on stdin, and writes `{"result"}` or `{"error"}` on stdout.
"""

import asyncio
import importlib.util
import inspect
import json
import os
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError, validate_call

LONGEST_RESULT = 1_000_000


def functions_of(path: Path) -> dict[str, Callable[..., Any]]:
    sys.path.append(str(path.parent))
    spec = importlib.util.spec_from_file_location(f"draftline_tools_{path.stem}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return {
        name: value
        for name, value in vars(module).items()
        if inspect.isfunction(inspect.unwrap(value) if callable(value) else value)
        and value.__module__ == spec.name
        and value.__doc__
        and not name.startswith("_")
    }


def describe(name: str, function: Callable[..., Any]) -> dict[str, Any]:
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.VAR_POSITIONAL):
            raise TypeError(f"{name} must take `{parameter.name}` by name")
    schema = TypeAdapter(inspect.unwrap(function)).json_schema()
    schema.pop("additionalProperties", None)
    for field in schema["properties"].values():
        field.pop("title", None)  # it repeats the name, and costs tokens
    return {"name": name, "description": inspect.getdoc(function), "parameters": schema}


def call(function: Callable[..., Any], arguments: dict[str, Any]) -> str:
    result = validate_call(plain(function))(**arguments)
    if inspect.iscoroutine(result):
        result = asyncio.run(result)
    return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False, default=str)


def plain(function: Callable[..., Any]) -> Callable[..., Any]:
    """A plain function with the same signature, since pydantic takes no other callable (functools.cache)."""
    return wraps(function)(lambda **arguments: function(**arguments))


def answer(path: Path, request: dict[str, Any]) -> dict[str, Any]:
    try:
        functions = functions_of(path)
        if "tool" not in request:
            return {"result": [describe(name, function) for name, function in functions.items()]}
        if request["tool"] not in functions:
            return {"error": f"{request['tool']} is no longer there"}
        return {"result": call(functions[request["tool"]], request["arguments"])[:LONGEST_RESULT]}
    except ValidationError as error:
        return {"error": "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())}
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}"}


if __name__ == "__main__":
    # What the user's code prints must not mix with the answer.
    with os.fdopen(os.dup(1), "w") as reply:
        os.dup2(2, 1)
        json.dump(answer(Path(sys.argv[1]), json.load(sys.stdin)), reply)
