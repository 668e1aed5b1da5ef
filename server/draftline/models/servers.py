"""What a server of the user's own says about its models, and what Ollama leaves unsaid."""

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from draftline.models.faults import Fault
from draftline.models.protocol import AssistantMessage, Request
from draftline.models.wire import to_json

if TYPE_CHECKING:
    from draftline.models.connection import Connection

SMALL = 3e9  # models with fewer parameters fail at tool calls
OLLAMA_WINDOW = 4096  # its default on most machines
SCALES = {"K": 1e3, "M": 1e6, "B": 1e9, "T": 1e12}


@dataclass(frozen=True)
class Offer:
    """Zero is unknown."""

    model: str
    window: int = 0
    parameters: float = 0


async def offers(connection: "Connection") -> list[Offer]:
    found = []
    for entry in (await connection.ask("models")).get("data") or ():
        meta = entry.get("meta") or {}  # llama.cpp's; max_model_len is vLLM's
        if "embed" not in entry["id"].lower():
            window = entry.get("max_model_len") or meta.get("n_ctx") or 0
            found.append(Offer(entry["id"], window, meta.get("n_params") or 0))
    return found


async def load_in_ollama(connection: "Connection", model: str, patience: float) -> Offer:
    """Ollama settles on a window only when it loads a model."""
    await connection.ask("../api/generate", {"model": model, "stream": False}, patience)
    return await loaded_in_ollama(connection, model)


async def loaded_in_ollama(connection: "Connection", model: str) -> Offer:
    with suppress(Fault):  # a proxy may pass on /v1 only
        for entry in (await connection.ask("../api/ps")).get("models") or ():
            if entry["name"].lower() in (model.lower(), f"{model.lower()}:latest"):
                size = (entry.get("details") or {}).get("parameter_size") or "?"
                parameters = float(size[:-1]) * SCALES[size[-1]] if size[-1] in SCALES else 0
                return Offer(model, entry.get("context_length") or 0, parameters)
    return Offer(model)


def was_truncated(request: Request, counted: int, window: int) -> bool:
    """Ollama drops what does not fit without a word. Its count of the tokens that it read gives it away."""
    calls = (c for m in request.messages if isinstance(m, AssistantMessage) for c in m.calls)
    texts = (request.system, *(m.text for m in request.messages), *(to_json(c.arguments) for c in calls))
    estimate = sum(map(len, texts)) / 4
    if estimate > window > counted:
        return 0 < counted < estimate * 0.9
    return counted == window or (estimate > window / 2 and 0 < counted < estimate / 2)
