"""OpenAI's Responses API. Nothing is stored there, so each request carries the reasoning, encrypted."""

from collections.abc import Iterator

from draftline.models.faults import stream_fault
from draftline.models.protocol import (
    AssistantMessage,
    Chunk,
    Message,
    ReasoningDelta,
    Request,
    TextDelta,
    ToolResult,
    UserMessage,
)
from draftline.models.providers import Provider
from draftline.models.wire import (
    UNFINISHED,
    Json,
    OpenCall,
    Reader,
    Wire,
    data_urls,
    envelope,
    portable,
    to_json,
)


class ResponsesReader(Reader):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._items: list[Json] = []

    def read(self, event: Json) -> Iterator[Chunk]:
        match event.get("type", "error").removeprefix("response."):
            case "output_text.delta" | "refusal.delta":
                yield TextDelta(event["delta"])
            case "reasoning_summary_text.delta" | "reasoning_text.delta":
                yield ReasoningDelta(event["delta"])
            case "reasoning_summary_part.added" if event.get("summary_index"):
                yield ReasoningDelta("\n\n")
            case "output_item.added" if event["item"]["type"] == "function_call":
                self._open_call(event["item"])
            case "output_item.done":
                self._add_item(event["item"])
            case "completed" | "incomplete" as status:
                self._finish(event["response"], cut=status == "incomplete")
            case "failed":
                raise stream_fault(event["response"].get("error") or "the reply failed")
            case "error":
                raise stream_fault(event)

    def _open_call(self, item: Json) -> OpenCall:
        unfinished = (
            call for call in self.open if call.id == item.get("call_id") and call.arguments == UNFINISHED
        )
        if not (call := next(unfinished, None)):
            self.open.append(
                call := OpenCall(None, item.get("call_id", ""), item.get("name", ""), UNFINISHED)
            )
        return call

    def _add_item(self, item: Json) -> None:
        if item["type"] == "function_call":
            self._open_call(item).arguments = item.get("arguments") or ""
            item = {"type": "function_call", "id": item.get("id")}  # the rest is in the message's calls
        self._items.append(item)

    def _finish(self, response: Json, cut: bool) -> None:
        self.finished, self.cut = True, cut
        usage = response.get("usage") or {}
        details = usage.get("input_tokens_details") or {}
        self.input, self.output = usage.get("input_tokens") or 0, usage.get("output_tokens") or 0
        self.cached = details.get("cached_tokens") or 0
        self.cache_written = details.get("cache_write_tokens") or 0
        # OpenAI refuses reasoning that nothing follows, or that it would have to look up.
        while self._items and self._items[-1]["type"] == "reasoning":
            self._items.pop()
        if not cut and all(i.get("encrypted_content") for i in self._items if i["type"] == "reasoning"):
            self.replay["items"] = self._items


class ResponsesWire(Wire):
    path = "responses"

    def __init__(self, provider: Provider, model: str, effort: str) -> None:
        super().__init__(provider, model, effort)
        self._reasons = True
        self._summarises = True
        self._sent: set[str] = set()
        self._refused: set[str] = set()

    def adapt(self, refusal: str) -> str:
        if "invalid_encrypted_content" in refusal and self._sent:  # it was made under another account
            self._refused, self._sent = self._refused | self._sent, set()
            self._encoded.clear()
            return "without the earlier reasoning"
        if "Encrypted content is not supported" in refusal and self._reasons:
            self._reasons = False
            return "without asking for reasoning"
        if "reasoning.summary" in refusal and self._summarises:  # only verified organisations get them
            self._summarises = False
            return "without asking for a summary of the reasoning"
        return super().adapt(refusal)

    def exchange(self, request: Request) -> tuple[bytes, Reader]:
        head: Json = {"model": self.model, "stream": True, "store": False}
        if self._reasons:
            head["include"] = ["reasoning.encrypted_content"]
        if self.effort:
            head["reasoning"] = {"effort": self.effort} | ({"summary": "auto"} if self._summarises else {})
        if request.tools:
            # Strict schemas, the default here, would make every optional argument required.
            head["tools"] = [{"type": "function", **vars(tool), "strict": False} for tool in request.tools]
        if request.system:
            head["instructions"] = request.system
        return envelope(head, "input", self.encoded(request.messages)), ResponsesReader(request)

    def items(self, message: Message) -> list[Json]:
        if isinstance(message, ToolResult):
            return [
                {"type": "function_call_output", "call_id": portable(message.call_id), "output": message.text}
            ]
        if isinstance(message, UserMessage):
            images = [{"type": "input_image", "image_url": u, "detail": "auto"} for u in data_urls(message)]
            return [{"role": "user", "content": [{"type": "input_text", "text": message.text}, *images]}]
        calls = [
            {
                "type": "function_call",
                "call_id": portable(call.id),
                "name": portable(call.name),
                "arguments": to_json(call.arguments),
            }
            for call in message.calls
        ]
        text = [{"type": "message", "role": "assistant", "content": message.text}] if message.text else []
        return self._as_received(message, calls) or text + calls

    def _as_received(self, message: AssistantMessage, calls: list[Json]) -> list[Json]:
        """The reply's own items, unless the message has been changed since."""
        items: list[Json] = self.replay(message).get("items", [])
        parts = (part for item in items if item["type"] == "message" for part in item["content"])
        text = "".join(part.get("text") or part.get("refusal", "") for part in parts)
        reasoning = {item["id"] for item in items if item["type"] == "reasoning"}
        places = sum(item["type"] == "function_call" for item in items)
        if text != message.text or places != len(calls) or reasoning & self._refused:
            return []
        self._sent |= reasoning
        ordered = iter(calls)
        items = [item | next(ordered) if item["type"] == "function_call" else item for item in items]
        return [{key: value for key, value in item.items() if value is not None} for item in items]
