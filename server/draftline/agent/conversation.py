"""The messages that a conversation's events add up to. They are always valid to send."""

import json
from collections import Counter, deque
from dataclasses import replace

from draftline.agent.events import Asked, Compacted, Event, Replied, Result, Sent, Switched, Withdrawn
from draftline.models.protocol import AssistantMessage, Message, ToolResult, Usage, UserMessage

NOT_RUN = "Not finished: the turn was stopped."
DROPPED = "[old output dropped]"
REQUESTS_KEPT = 50


class Conversation:
    def __init__(self) -> None:
        self.turn = 0
        self.model = ""
        self.usage = Usage(cost=0.0)
        self.requests: deque[Asked] = deque(maxlen=REQUESTS_KEPT)
        self.sizes: Counter[str] = Counter()  # characters by role
        self._items: list[Sent | AssistantMessage | ToolResult] = []
        self._early: dict[str, str] = {}

    def messages(self) -> tuple[Message, ...]:
        messages: list[Message] = []
        for item in self._items:
            if not isinstance(item, Sent):
                messages.append(item)
                continue
            message = item.message
            # Some chat templates refuse two user messages in a row.
            if messages and isinstance(last := messages[-1], UserMessage):
                messages[-1] = UserMessage(f"{last.text}\n\n{message.text}", last.images + message.images)
            else:
                messages.append(message)
        return tuple(messages)

    @property
    def unanswered(self) -> bool:
        return bool(self._items) and isinstance(self._items[-1], Sent)

    def add(self, event: Event) -> None:
        match event:
            case Asked():
                self.turn = event.turn
                self.requests.append(event)
                self._early.clear()
            case Sent():
                self._append(event)
            case Replied(message, usage):
                self._count(usage)
                if message.text or message.calls:
                    self._append(message)
                for call in message.calls:
                    self._append(ToolResult(call.id, self._early.pop(call.id, NOT_RUN)))
            case Result():
                self._finish(event)
            case Compacted():
                self._compact(event)
            case Switched(model):
                self.model = model

    def _append(self, item: Sent | AssistantMessage | ToolResult) -> None:
        self._items.append(item)
        self.sizes.update(_size(item))

    def _count(self, usage: Usage) -> None:
        total = self.usage
        if usage != Usage():
            cost = None if None in (total.cost, usage.cost) else (total.cost or 0) + (usage.cost or 0)
            self.usage = Usage(
                total.input + usage.input, total.cached + usage.cached, total.output + usage.output, cost
            )

    def _finish(self, result: Result) -> None:
        for at in range(len(self._items) - 1, self._last_step() - 1, -1):
            if self._items[at] == ToolResult(result.call_id, NOT_RUN):
                self._items[at] = ToolResult(result.call_id, result.text)
                self.sizes["tool"] += len(result.text) - len(NOT_RUN)
                return
        self._early[result.call_id] = result.text

    def _last_step(self) -> int:
        """Where the results at the end begin."""
        at = len(self._items)
        while at and isinstance(self._items[at - 1], ToolResult):
            at -= 1
        return at

    def _compact(self, event: Compacted) -> None:
        items = self._items
        if event.summary:
            items = [Sent(event.summary), *items[len(items) - event.keep :]]
        else:
            recent = self._last_step() - self.unanswered
            items = [*map(_trimmed, items[:recent]), *items[recent:]]
        self._items, self.sizes = [], Counter()
        for item in items:
            self._append(item)


def standing(events: list[Event]) -> list[Event]:
    """A log without the turns that were taken back."""
    kept: list[Event] = []
    for event in events:
        if isinstance(event, Withdrawn):
            starts = [n for n, e in enumerate(kept) if isinstance(e, Asked) and e.turn == event.turn]
            del kept[starts[-1] if starts else len(kept) :]
        else:
            kept.append(event)
    return kept


def _trimmed(item: Sent | AssistantMessage | ToolResult) -> Sent | AssistantMessage | ToolResult:
    if isinstance(item, Sent):
        return Sent(item.text)
    return replace(item, text=DROPPED) if isinstance(item, ToolResult) and len(item.text) > 200 else item


def _size(item: Sent | AssistantMessage | ToolResult) -> dict[str, int]:
    # Each message and call also costs a few tokens of framing; an image about a thousand.
    if isinstance(item, Sent):
        return {"user": len(item.text) + len(item.context) + 4_000 * len(item.images) + 20}
    if isinstance(item, ToolResult):
        return {"tool": len(item.text) + 40}
    calls = sum(len(json.dumps(call.arguments, ensure_ascii=False)) + 80 for call in item.calls)
    return {"assistant": len(item.text) + len(item.reasoning) + calls + 20}
