"""From settings to a model. Nothing here touches the network or imports an HTTP client."""

import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from draftline import folders
from draftline.errors import DraftlineError
from draftline.models.anthropic import AnthropicWire
from draftline.models.chat import ChatWire
from draftline.models.protocol import Model
from draftline.models.providers import PRESETS, PROVIDERS, Provider
from draftline.models.remote import RemoteModel
from draftline.models.responses import ResponsesWire
from draftline.models.wire import Wire
from draftline.settings import Settings
from draftline.user import Question

LOCAL = "local"
WIRES: dict[str, type[Wire]] = {"chat": ChatWire, "responses": ResponsesWire, "anthropic": AnthropicWire}


@dataclass(frozen=True)
class Suggestion:
    name: str
    key_name: str | None
    ready: bool


def choose_model(settings: Settings, confirm: Callable[[Question], Awaitable[str]] | None = None) -> Model:
    """`confirm` is asked before a download; None downloads without asking."""
    if url := settings.base_url:
        if preset := next((p for p in PRESETS if p.hosted and p.serves(url)), None):
            return _at_preset_host(preset, settings)
        provider = Provider("", "The endpoint", url, wire=settings.api_format)
        return remote_model(provider, settings.model, settings.api_key, settings)
    chosen = settings.model or _by_key(settings)
    prefix, _, model = chosen.partition("/")
    if prefix == LOCAL:
        from draftline.models.local.model import LocalModel

        return LocalModel(model, settings, confirm)
    if prefix not in PROVIDERS:
        prefix, model = next((p.name for p in PRESETS if chosen.startswith(p.families)), ""), chosen
    if not prefix or (model == chosen and set(model) & set(":/")):  # deepseek-r1:8b is Ollama's
        raise DraftlineError(
            f"The model {chosen!r} names no provider. Write it as provider/model, with one of: "
            f"{', '.join([*PROVIDERS, LOCAL])}. For any other endpoint, set DRAFTLINE_BASE_URL too."
        )
    provider = PROVIDERS[prefix]
    return remote_model(provider, model, settings.keys.get(provider.key_name, ""), settings)


def remote_model(provider: Provider, model: str, key: str, settings: Settings) -> RemoteModel:
    if provider.hosted and not key:
        raise DraftlineError(
            f"{provider.title} needs a key. Set {provider.key_name} in the environment or in "
            f"{folders.config_folder() / '.env'}, or set DRAFTLINE_MODEL=local, which needs none."
        )
    wire = WIRES[provider.wire](provider, model or provider.default_model, settings.reasoning_effort)
    return RemoteModel(wire, key, settings)


def _at_preset_host(preset: Provider, settings: Settings) -> RemoteModel:
    """A base URL on a provider's own host gets that provider's key, prices and rules."""
    if "api_format" in settings.sources:
        preset = replace(preset, base_url=settings.base_url, wire=settings.api_format)
    key = settings.api_key or settings.keys.get(preset.key_name, "")
    return remote_model(preset, settings.model.removeprefix(f"{preset.name}/"), key, settings)


def _by_key(settings: Settings) -> str:
    """The first provider whose key is set, unless another tool's setting shows it to be a gateway's key."""
    doubt = ""
    for preset in (p for p in PRESETS if p.key_name in settings.keys):
        variable = f"{preset.name.upper()}_BASE_URL"
        if preset.serves(os.environ.get(variable) or preset.base_url):
            return preset.name
        doubt = (
            f"{variable} is set, so {preset.key_name} may not be for {preset.title}, and was not sent. "
            "To use that endpoint, set DRAFTLINE_BASE_URL, DRAFTLINE_API_KEY and DRAFTLINE_MODEL; "
            f"to use {preset.title}, set DRAFTLINE_MODEL={preset.name}."
        )
    if doubt:
        raise DraftlineError(doubt)
    return LOCAL


def suggestions(settings: Settings) -> list[Suggestion]:
    if settings.base_url:
        # Every name would go to that endpoint as it is, so a preset's would mislead.
        return [Suggestion(settings.model, None, True)] if settings.model else []
    presets = [
        Suggestion(
            f"{p.name}/{p.default_model}".rstrip("/"),
            p.key_name or None,
            not p.hosted or p.key_name in settings.keys,
        )
        for p in PRESETS
    ]
    return [*presets, Suggestion(LOCAL, None, True)]


def preload(settings: Settings) -> None:
    """Import what the first request needs. It blocks, so call it in a thread. The turn reports errors."""
    with suppress(DraftlineError):
        if isinstance(model := choose_model(settings), RemoteModel):
            model.open_connection()
