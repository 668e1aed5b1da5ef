"""Keeps the user's keys out of what is sent to a model or stored."""

from collections.abc import Iterable

# A shorter "key", such as `none` for a local server, is no secret and would match ordinary text.
SHORTEST = 12
# The matcher refuses new text that holds this marker, so a hidden key cannot be overwritten by it.
HIDDEN = "[draftline: truncated key]"


def redact(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        if len(secret) >= SHORTEST:
            text = text.replace(secret, HIDDEN)
    return text
