"""What went wrong with a request, whether to try again, and what to tell the user."""

import json
import re
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from draftline.errors import DraftlineError
from draftline.models.protocol import ContextOverflow
from draftline.models.providers import Provider

OVERFLOW = (
    "context_length_exceeded|exceeds the context window|maximum context length is|prompt is too long"
    "|exceeds the maximum number of tokens|exceeds the available context size|greater than the context length"
    "|exceed context limit|exceeds the context length|context size has been exceeded|request_too_large"
)
WINDOW = (
    r"maximum context length is (\d+)|> (\d+) maximum|tokens allowed \(?(\d+)|context size \((\d+)"
    r"|n_ctx\D{1,4}(\d+)|context length of only (\d+)|context limit: \d+ \+ \d+ > (\d+)"
)
NO_CREDIT = "insufficient_quota|insufficient balance|credit balance is too low|billing_error"
BAD_KEY = "api key not valid|invalid_api_key|api_key_invalid|valid api key|authentication_error"
BAD_MODEL = (
    r"model_not_found|model not exist|not a valid model|invalid model|unknown model|supported api model"
    r"|model\b.{0,80}(not found|does not exist)|not_found_error"
)
STATUS_OF_TYPE = {"invalid_request_error": 400, "invalid_prompt": 400, "permission_error": 403}


class Fault(Exception):
    """A failed attempt. `status` is 0 when the connection itself failed; `raw` is all that was said."""

    def __init__(self, detail: str, status: int = 0, raw: str = "", wait: float | None = None) -> None:
        super().__init__(detail)
        self.detail = detail
        self.status = status
        self.raw = raw
        self.wait = wait

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.raw, re.IGNORECASE))

    @property
    def about_key(self) -> bool:
        return self.says(BAD_KEY) or (
            self.status in (401, 403) and not self.says("model_not_found|moderation")
        )

    @property
    def passing(self) -> bool:
        """Whether the same request may succeed later."""
        if self.says(f"{NO_CREDIT}|{OVERFLOW}|{BAD_KEY}|model_not_found"):
            return False
        return self.status in (0, 408, 409, 429) or (self.status >= 500 and self.status != 501)


class Unreachable(Fault):
    """No connection could be made."""


class Stalled(Fault):
    """Nothing but keep-alives came for too long."""


def http_fault(status: int, headers: Mapping[str, str], body: str) -> Fault:
    if 300 <= status < 400:
        return Fault(headers.get("location", "another address"), status)
    try:
        detail = _message(json.loads(body))
    except ValueError:
        detail = "a web page" if body.lstrip().startswith("<") else body
    return Fault(detail, status, body, _retry_after(headers))


def stream_fault(event: Any) -> Fault:
    """An error sent under HTTP 200. One of no known kind counts as the server's own."""
    error = event.get("error") or event if isinstance(event, dict) else event
    code, kind = (error.get("code"), error.get("type")) if isinstance(error, dict) else (None, None)
    status = STATUS_OF_TYPE.get(str(kind)) or STATUS_OF_TYPE.get(str(code)) or 500
    return Fault(_message(error), int(str(code)) if str(code).isdigit() else status, json.dumps(event))


def _message(error: Any) -> str:
    if isinstance(error, list) and error:  # Gemini
        return _message(error[0])
    if isinstance(error, dict):
        inner = error.get("error") if isinstance(error.get("error"), dict) else None
        inner = inner or error.get("message") or error.get("error") or error.get("detail")
        return _message(inner) if inner else json.dumps(error)
    return str(error)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    from email.utils import parsedate_to_datetime

    text = headers.get("retry-after", "")
    try:
        seconds = float(text) if text[:1].isdigit() else parsedate_to_datetime(text).timestamp() - time.time()
    except ValueError:
        return None
    return max(seconds, 0)


def summary(fault: Fault, secrets: list[str]) -> str:
    """The provider's own words on one short line, without any key that it echoed."""
    text = fault.detail
    for secret in secrets:
        if len(secret) >= 4:  # a placeholder such as "x" is no secret, and would riddle the text
            text = text.replace(secret, "[key]")
    text = " ".join(text.split())[:300].rstrip(".")
    return f"HTTP {fault.status}: {text}".rstrip(": ") if fault.status >= 400 else text


def explain(fault: Fault, said: str, provider: Provider, model: str, key: str) -> DraftlineError:
    """The one message that ends the turn. `key` says which key was sent, if any."""
    who, key_name = provider.title, provider.key_name or "DRAFTLINE_API_KEY"
    url = urlsplit(provider.base_url)
    address = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"
    if fault.says(OVERFLOW) or fault.status == 413:
        sizes = re.search(WINDOW, fault.raw)
        window = int(sizes[sizes.lastindex or 0]) if sizes else None
        return ContextOverflow(f"The conversation is too long for {model} ({said}). Start a new one.", window)
    if isinstance(fault, Unreachable):
        remedy = (
            "Check your network" if provider.hosted else "Start the server, or correct DRAFTLINE_BASE_URL"
        )
        remedy = f"Start it with `{provider.start}`" if provider.start else remedy
        text = f"Cannot connect to {address} ({said}). {remedy}."
    elif isinstance(fault, Stalled):
        text = f"{who} stalled: {said}. Ask again, or raise stall_timeout if the model is just slow."
    elif fault.status == 402 or fault.says(NO_CREDIT):
        text = f"{who} says that the account has no credit ({said}). Add credit, or choose another model."
    elif fault.about_key and not key:
        also = f", with DRAFTLINE_BASE_URL={address}" if provider.name else ""
        text = f"{who} wants a key ({said}). Set {key_name}{also}."
    elif fault.about_key:
        text = f"{who} refused the key ({said}). Check {key}."
    elif 300 <= fault.status < 400:
        text = f"{address} redirects to {said}. If you trust that address, set DRAFTLINE_BASE_URL to it."
    elif fault.says(BAD_MODEL) or (fault.status == 404 and provider.hosted):
        remedy = f"Run `ollama pull {model}`, or set" if provider.name == "ollama" else "Set"
        text = f"{who} has no model {model!r} ({said}). {remedy} DRAFTLINE_MODEL to one that it offers."
    elif fault.status in (200, 404, 405, 501):
        text = (
            f"{address} did not answer as a chat API ({said}). "
            "Check DRAFTLINE_BASE_URL, which usually ends in /v1, and DRAFTLINE_MODEL."
        )
    elif fault.says("not support tool|support tool use|enable-auto-tool-choice|tools param requires"):
        text = f"{model} takes no tools here ({said}). Choose another model, or set DRAFTLINE_MODE=rewrite."
    elif fault.passing:
        when = f"in {fault.wait:.0f} s" if fault.wait else "later"
        text = f"{who} is not answering properly ({said}). Ask again {when}, or choose another model."
    else:
        text = f"{who} refused the request ({said}). Start a new conversation, or choose another model."
    return DraftlineError(text)
