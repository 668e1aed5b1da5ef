"""Keeps the user's keys out of what is sent to a model or stored."""

from collections.abc import Iterable
from dataclasses import replace

from draftline.agent.events import Ended, Event, Notice, Result, Sent
from draftline.settings import Settings

# A shorter "key", such as `none` for a local server, is no secret and would match ordinary text.
SHORTEST = 12
# The matcher refuses new text that holds this marker, so a hidden key cannot be overwritten by it.
HIDDEN = "[draftline: truncated key]"


def redact(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        if len(secret) >= SHORTEST:
            text = text.replace(secret, HIDDEN)
    return text


def redacted(event: Event, settings: Settings) -> Event:
    if isinstance(event, Sent):
        event = replace(event, context=redact(event.context, settings.secrets))
    if isinstance(event, Sent | Result | Ended | Notice):
        return replace(event, text=redact(event.text, settings.secrets))
    return event
