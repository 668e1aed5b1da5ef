"""Stored events as JSON, and back. A change to these shapes needs a new version in history.py."""

from dataclasses import asdict
from typing import Any, get_args

from draftline.agent.events import Replied, Sent, Stored
from draftline.models.protocol import AssistantMessage, Image, ToolCall, Usage

TYPES = {kind.__name__.lower(): kind for kind in get_args(Stored)}


def to_record(event: Stored) -> dict[str, Any]:
    return {"type": type(event).__name__.lower(), **asdict(event)}


def from_record(record: dict[str, Any]) -> Stored:
    fields: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in record.items()
    }
    kind = TYPES[fields.pop("type")]
    if kind is Replied:
        calls = tuple(ToolCall(**call) for call in fields["message"]["calls"])
        return Replied(AssistantMessage(**fields["message"] | {"calls": calls}), Usage(**fields["usage"]))
    if kind is Sent:
        fields["images"] = tuple(Image(**image) for image in fields["images"])
    event: Stored = kind(**fields)
    return event
