"""The user's settings: the editor's, then the environment, their .env and their config.toml."""

import io
import math
import os
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from draftline import folders, grants
from draftline.errors import DraftlineError

PREFIX = "DRAFTLINE_"
PROVIDER_KEYS = (
    "ANTHROPIC_API_KEY",
    "OPENAI_API_KEY",
    "DEEPSEEK_API_KEY",
    "GEMINI_API_KEY",
    "OPENROUTER_API_KEY",
)
KEY_NAMES = (*PROVIDER_KEYS, "BRAVE_API_KEY")
CHOICES = {
    "mode": ("auto", "tools", "rewrite"),
    "api_format": ("chat", "responses", "anthropic"),
    "reasoning_effort": ("low", "medium", "high"),
}
MAY_BE_ZERO = ("context_window", "check_tries")


@dataclass(frozen=True)
class Settings:
    model: str = ""
    base_url: str = field(default="", repr=False)  # it may hold a password
    api_key: str = field(default="", repr=False)
    api_format: str = "chat"  # what base_url speaks
    reasoning_effort: str = ""
    max_steps: int = 40
    max_cost: float = 2.0  # dollars per turn
    context_window: int = 0  # tokens; 0 is the model's own
    mode: str = "auto"
    check: str = ""
    check_tries: int = 2
    command_timeout: float = 120.0
    stall_timeout: float = 180.0
    searxng_url: str = ""
    keys: Mapping[str, str] = field(default_factory=dict, repr=False)
    sources: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)

    @property
    def secrets(self) -> list[str]:
        """Every secret value, longest first so that redacting one never leaves part of another."""
        passwords = (urlsplit(url).password for url in (self.base_url, self.searxng_url))
        values = {value for value in (self.api_key, *self.keys.values(), *passwords) if value}
        return sorted(values, key=len, reverse=True)


DEFAULTS: dict[str, Any] = {f.name: f.default for f in fields(Settings) if f.name not in ("keys", "sources")}


def load_settings(editor: Mapping[str, Any] | None = None, project: Path | None = None) -> Settings:
    values: dict[str, Any] = {}
    sources: dict[str, str] = {}
    for source, name, spelling, value in _entries(editor or {}, project):
        if value is None or (isinstance(value, str) and not value.strip()):
            continue
        values[name] = _parse(name, value, f"{spelling} in {source}")
        sources[name] = source
    keys = {name: values.pop(name) for name in KEY_NAMES if name in values}
    return Settings(**values, keys=keys, sources=sources)


def untrusted_keys(project: Path) -> list[str]:
    """The keys that the project's .env would add if the user trusted it."""
    offered = _project_keys(project)
    if not offered or grants.granted(project, "dotenv", ".env"):
        return []
    own = load_settings().keys
    return [name for name in offered if name not in own]


Entry = tuple[str, str, str, Any]  # source, name, the name as spelt there, value


def _entries(editor: Mapping[str, Any], project: Path | None) -> Iterator[Entry]:
    """Weakest source first."""
    if project and (offered := _project_keys(project)) and grants.granted(project, "dotenv", ".env"):
        yield from _variables(str(project / ".env"), offered)
    config, dotenv = (folders.config_folder() / name for name in ("config.toml", ".env"))
    yield from _table(str(config), _toml(config))
    variables = _dotenv(dotenv)
    known = [*(PREFIX + name.upper() for name in DEFAULTS), *KEY_NAMES]
    for variable in variables:
        if variable not in known and variable.upper().startswith((PREFIX, *KEY_NAMES)):
            raise _unknown(variable, str(dotenv), known)
    yield from _variables(str(dotenv), variables)
    yield from _variables("the environment", os.environ)
    yield from _table("the editor's settings", editor)


def _variables(source: str, variables: Mapping[str, str | None]) -> Iterator[Entry]:
    for name in DEFAULTS:
        yield source, name, PREFIX + name.upper(), variables.get(PREFIX + name.upper())
    for name in KEY_NAMES:
        yield source, name, name, variables.get(name)


def _table(source: str, table: Mapping[str, Any]) -> Iterator[Entry]:
    keys = table.get("keys") or {}
    if not isinstance(keys, Mapping):
        raise DraftlineError(f'keys in {source} must be a table, such as {{OPENAI_API_KEY = "..."}}.')
    settings = {name: value for name, value in table.items() if name != "keys"}
    for given, known in ((settings, [*DEFAULTS, "keys"]), (keys, list(KEY_NAMES))):
        for name, value in given.items():
            if name not in known:
                raise _unknown(name, source, known)
            yield source, name, name, value


def _unknown(name: str, source: str, known: list[str]) -> DraftlineError:
    from difflib import get_close_matches

    spellings = {other.lower(): other for other in known}
    if name in DEFAULTS or name in KEY_NAMES:
        remedy = f"Move it {'above' if name in DEFAULTS else 'below'} [keys]."
    elif close := get_close_matches(name.lower(), spellings, n=1):
        remedy = f"Did you mean {spellings[close[0]]}?"
    else:
        remedy = f"Remove it, or use one of: {', '.join(known)}."
    return DraftlineError(f"Unknown setting {name} in {source}. {remedy}")


def _parse(name: str, value: Any, where: str) -> Any:
    kind = type(DEFAULTS.get(name, ""))
    if kind is not str:
        return _number(value, kind, name in MAY_BE_ZERO, where)
    if not isinstance(value, str):
        raise DraftlineError(f"{where} must be text. Put it in quotes.")
    value = value.strip()
    if name in CHOICES and value not in CHOICES[name]:
        raise DraftlineError(f"{where} is {value!r}. Use one of: {', '.join(CHOICES[name])}.")
    if name.endswith("_url") and not _is_url(value):
        raise DraftlineError(f"{where} is not an http or https URL. Write it as http://localhost:8080/v1.")
    if name.upper().endswith("API_KEY") and not (value.isascii() and value.isprintable()):
        raise DraftlineError(f"{where} holds a character that no key has. Paste the key again.")
    return value


def _number(value: Any, kind: type, may_be_zero: bool, where: str) -> Any:
    try:
        number = kind(str(value))
    except ValueError:
        number = math.nan
    if math.isfinite(number) and (number > 0 or (may_be_zero and number == 0)):
        return number
    wanted = f"a {'whole ' if kind is int else ''}number {'from 0 up' if may_be_zero else 'above 0'}"
    raise DraftlineError(f"{where} is {value!r}. Set it to {wanted}.")


def _is_url(text: str) -> bool:
    try:
        url = urlsplit(text)
        return url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0 and text.isprintable()
    except ValueError:
        return False


def _read(path: Path) -> str:
    try:
        text = path.read_text("utf-8-sig") if path.is_file() else ""
        if "\0" in text:  # UTF-16 without a byte order mark decodes, to names that match nothing
            raise UnicodeError
        return text
    except (OSError, UnicodeError) as error:
        reason = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
        raise DraftlineError(f"Cannot read {path}: {reason}. Save it as readable UTF-8 text.") from None


def _toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(_read(path))
    except tomllib.TOMLDecodeError as error:
        raise DraftlineError(f"{path} is not valid TOML: {error}. Correct that line.") from None


def _dotenv(path: Path, strict: bool = True) -> dict[str, str | None]:
    """Values are taken as written: `${NAME}` would let a file copy one secret into another's place."""
    if not (text := _read(path)):
        return {}
    from dotenv.parser import parse_stream

    bindings = list(parse_stream(io.StringIO(text)))
    if strict and (broken := next((b.original for b in bindings if b.error), None)):
        blank = broken.string.removesuffix(broken.string.lstrip()).count("\n")
        raise DraftlineError(f"Cannot parse line {broken.line + blank} of {path}. Write it as NAME=value.")
    return {binding.key: binding.value for binding in bindings if binding.key}


def _project_keys(project: Path) -> dict[str, str]:
    """The file belongs to the project's own programs, so what we cannot use in it is no error."""
    try:
        variables = _dotenv(project / ".env", strict=False)
    except DraftlineError:
        return {}
    return {name: key for name in PROVIDER_KEYS if (key := variables.get(name))}
