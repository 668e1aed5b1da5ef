"""From settings to a model. Nothing here touches the network or imports an HTTP client."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module

from draftline import folders
from draftline.errors import DraftlineError
from draftline.models.protocol import Model
from draftline.models.providers import PRESETS, PROVIDERS, custom
from draftline.models.remote import RemoteModel
from draftline.settings import Settings
from draftline.user import Question

LOCAL = "local"


@dataclass(frozen=True)
class Suggestion:
    name: str
    key_name: str | None
    ready: bool


def choose_model(settings: Settings, confirm: Callable[[Question], Awaitable[str]] | None = None) -> Model:
    """`confirm` is asked before a download; None downloads without asking."""
    if settings.base_url:
        return RemoteModel(custom(settings.base_url), settings.model, settings.api_key, settings)
    chosen = settings.model or next((p.name for p in PRESETS if p.key_name in settings.keys), LOCAL)
    prefix, _, model = chosen.partition("/")
    if prefix == LOCAL:
        from draftline.models.local.model import LocalModel

        return LocalModel(model, settings, confirm)
    if not (provider := PROVIDERS.get(prefix)):
        raise DraftlineError(
            f"The model {chosen!r} names no provider. Write it as provider/model, with one of: "
            f"{', '.join([*PROVIDERS, LOCAL])}. For any other endpoint, set DRAFTLINE_BASE_URL too."
        )
    key = settings.keys.get(provider.key_name, "")
    if provider.key_name and not key:
        raise DraftlineError(
            f"{provider.title} needs a key. Set {provider.key_name} in the environment or in "
            f"{folders.config_folder() / '.env'}, or set DRAFTLINE_MODEL=local, which needs none."
        )
    return RemoteModel(provider, model or provider.default_model, key, settings)


def suggestions(settings: Settings) -> list[Suggestion]:
    if settings.base_url:
        # Every name would go to that endpoint as it is, so a preset's would mislead.
        return [Suggestion(settings.model, None, True)] if settings.model else []
    presets = [
        Suggestion(
            f"{p.name}/{p.default_model}".rstrip("/"),
            p.key_name or None,
            not p.key_name or p.key_name in settings.keys,
        )
        for p in PRESETS
    ]
    return [*presets, Suggestion(LOCAL, None, True)]


def preload(settings: Settings) -> None:
    """Import what the first request needs. It blocks, so call it in a thread. The turn reports errors."""
    import_module("draftline.models.connection")
    with suppress(DraftlineError):
        model = choose_model(settings)
        if isinstance(model, RemoteModel) and model.provider.wire == "responses":
            import_module("openai")
