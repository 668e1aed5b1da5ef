"""A stored conversation as the user saw it: for a resumed chat, and for export."""

import json
from collections.abc import Iterator

from draftline.agent.conversation import standing
from draftline.agent.events import Asked, Called, Ended, Event, Replied, Result, Stored, Switched
from draftline.agent.history import VERSION
from draftline.agent.markdown import fenced, inert
from draftline.agent.marker import without_marker
from draftline.agent.records import to_record
from draftline.errors import DraftlineError
from draftline.models.protocol import ReasoningDelta, TextDelta


def replayed(events: list[Event]) -> Iterator[Event]:
    events = standing(events)
    open_turn = 0
    for at, event in enumerate(events):
        if isinstance(event, Asked) and open_turn:
            yield Ended(open_turn, "stopped", "Interrupted.")
        if isinstance(event, Asked | Ended):
            open_turn = event.turn if isinstance(event, Asked) else 0
        if isinstance(event, Asked | Ended | Switched):
            yield event
        elif isinstance(event, Replied):
            yield from _reply(event, events[max(at - 200, 0) : at + 200])
    if open_turn:
        yield Ended(open_turn, "stopped", "Interrupted.")


def _reply(replied: Replied, near: list[Event]) -> Iterator[Event]:
    message = replied.message
    if message.reasoning:
        yield ReasoningDelta(message.reasoning)
    if text := without_marker(message.text):
        yield TextDelta(text)
    results = {event.call_id: event for event in near if isinstance(event, Result)} if message.calls else {}
    for call in message.calls:
        yield Called(call)
        yield results.get(call.id) or Result(call.id, "Stopped.", failed=True)


def export(events: list[Event], format: str) -> str:
    if format == "jsonl":
        records = [to_record(event) for event in events if isinstance(event, Stored)]
        header = {"type": "draftline-conversation", "version": VERSION}
        return "".join(json.dumps(record) + "\n" for record in (header, *records))
    if format == "markdown":
        return "\n\n".join(filter(None, map(_markdown, replayed(events)))) + "\n"
    raise DraftlineError(f"Cannot export as {format!r}. Use markdown or jsonl.")


def _markdown(event: Event) -> str:
    match event:
        case Asked():
            return f"## You\n\n{fenced(event.prompt)}\n\n## Draftline"
        case TextDelta(text):
            return inert(text)
        case Called(call):
            return fenced(f"{call.name} {json.dumps(call.arguments, indent=1, ensure_ascii=False)}")
        case Result(_, text) | Ended(_, _, text):
            return text and fenced(text)
        case Switched(model):
            return fenced(f"model: {model}")
    return ""
