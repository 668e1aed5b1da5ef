"""Streamed chat completions, as the many servers that imitate OpenAI really speak them."""

import json
import re
from collections.abc import Iterator
from typing import Any

from draftline.models.faults import stream_fault
from draftline.models.printed import Printed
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
from draftline.models.wire import Json, OpenCall, Reader, Wire, data_urls, encode, envelope, to_json

# Gemini's documented stand-in for the signature of a call that another model made.
FOREIGN_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}
WANTS_REASONING = r"reasoning_content.{0,40}(must be passed|is missing)|Missing .?reasoning_content"
REFUSES_REASONING = r"reasoning(_content)?\W{1,4}(is unsupported|is not allowed)|extra_forbidden.*reasoning"


class ChatReader(Reader):
    def __init__(self, request: Request, printed: Printed | None) -> None:
        super().__init__(request)
        self._printed = printed

    def read(self, event: Json) -> Iterator[Chunk]:
        if event.get("error") or event.get("object") == "error":
            raise stream_fault(event)
        self.ollama = self.ollama or event.get("system_fingerprint") == "fp_ollama"
        if usage := event.get("usage"):
            self._count(usage)
        for choice in (event.get("choices") or ())[:1]:
            yield from self._delta(choice.get("delta") or {})
            reason = choice.get("finish_reason")
            if reason in ("error", "insufficient_system_resource"):
                raise stream_fault(choice.get("error") or f"the reply ended with {reason}")
            if reason:
                self.finished = True
                self.cut = self.cut or reason in ("length", "content_filter")

    def rest(self) -> Iterator[Chunk]:
        if self._printed:
            yield from self._printed.finish(self.open)
        yield from super().rest()
        if any(call.extra for call in self.open):
            self.replay["extra_content"] = [call.extra for call in self.open]

    def _count(self, usage: Json) -> None:
        details = usage.get("prompt_tokens_details") or {}
        self.input = usage.get("prompt_tokens") or 0
        self.cached = details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or 0
        self.cache_written = details.get("cache_write_tokens") or 0
        # Gemini counts its thinking in the total only.
        self.output = max(usage.get("completion_tokens") or 0, (usage.get("total_tokens") or 0) - self.input)
        if isinstance(usage.get("cost"), int | float):
            self.cost = usage["cost"]

    def _delta(self, delta: Json) -> Iterator[Chunk]:
        for name in ("reasoning_content", "reasoning"):
            if thought := delta.get(name):
                self.replay["reasoning_field"] = name
                yield ReasoningDelta(thought)
                break
        for detail in delta.get("reasoning_details") or ():
            _merge_detail(self.replay.setdefault("reasoning_details", []), detail)
        content = delta.get("content") or delta.get("refusal")
        if isinstance(content, list):
            content = "".join(part.get("text", "") for part in content)
        if content:
            yield from self._printed.feed(content) if self._printed else [TextDelta(content)]
        for piece in delta.get("tool_calls") or ():
            self._add_piece(piece)

    def _add_piece(self, piece: Json) -> None:
        function = piece.get("function") or {}
        index, call_id, name = piece.get("index"), piece.get("id") or "", function.get("name") or ""
        arguments = function.get("arguments") or ""
        arguments = arguments if isinstance(arguments, str) else json.dumps(arguments)
        alike = [call for call in self.open if index is None or call.index == index]
        call = next((c for c in reversed(alike) if c.id == call_id or not (call_id and c.id)), None)
        if call is None and alike and not name:
            call = alike[-1]  # some servers give every piece an id of its own
        if call is None and self.open and not name and not arguments and not call_id:
            call = self.open[-1]  # a signature in a delta of its own
        if call is None or (name and call.name and (name != call.name or (arguments and call.is_whole()))):
            call = OpenCall(index, call_id)
            self.open.append(call)
        call.id, call.name = call.id or call_id, call.name or name
        call.arguments = arguments if arguments and call.arguments == "{}" else call.arguments + arguments
        call.extra.update(piece.get("extra_content") or {})


def _merge_detail(details: list[Json], piece: Json) -> None:
    """OpenRouter streams each reasoning detail in pieces that share an index and a type."""
    last = details[-1] if details else {}
    same = details and all(last.get(key) == piece.get(key) for key in ("index", "type"))
    if not same or "data" in piece:
        details.append(dict(piece))
        return
    for key, value in piece.items():
        if value:
            last[key] = (last.get(key) or "") + value if key in ("text", "summary") else value


class ChatWire(Wire):
    path = "chat/completions"

    def __init__(self, provider: Provider, model: str, effort: str) -> None:
        super().__init__(provider, model, effort)
        self._ask_for_usage = True
        self._needs_reasoning = provider.name == "deepseek"
        self._takes_reasoning = True

    def options(self, request: Request) -> Json:
        """Reasoning models reject sampling and length options, so no large model gets one."""
        options: Json = {"reasoning_effort": self.effort} if self.effort else {}
        if self.provider.name == "openrouter" and self.model.startswith("anthropic/"):
            options["cache_control"] = {"type": "ephemeral"}
        if self.small:
            # A rewrite is about as long as what it was given; a small model that goes further is looping.
            given = max((len(m.text) for m in request.messages if isinstance(m, UserMessage)), default=0)
            options |= {"max_tokens": 768 + given // 2, "temperature": 0 if request.repeatable else 0.3}
        return options

    def adapt(self, refusal: str) -> str:
        if self._ask_for_usage and "stream_options" in refusal:
            self._ask_for_usage = False
            return "without asking for token counts"
        if not self._needs_reasoning and re.search(WANTS_REASONING, refusal):
            self._needs_reasoning = True
            self._encoded.clear()
            return "with the earlier reasoning"
        if self._takes_reasoning and re.search(REFUSES_REASONING, refusal):
            self._takes_reasoning = False
            self._encoded.clear()
            return "without the earlier reasoning"
        return super().adapt(refusal)

    def exchange(self, request: Request) -> tuple[bytes, Reader]:
        head: Json = {"model": self.model, "stream": True, **self.options(request)}
        if self._ask_for_usage:
            head["stream_options"] = {"include_usage": True}
        if request.tools:
            head["tools"] = [{"type": "function", "function": vars(tool)} for tool in request.tools]
        system = encode({"role": "system", "content": request.system}) if request.system else b""
        body = envelope(head, "messages", [system, *self.encoded(request.messages)])
        # A hosted model that prints a call is quoting one.
        return body, ChatReader(request, None if self.provider.hosted else Printed(request.tools))

    def items(self, message: Message) -> list[Json]:
        if isinstance(message, ToolResult):
            return [{"role": "tool", "tool_call_id": message.call_id, "content": message.text}]
        if isinstance(message, UserMessage):
            return [{"role": "user", "content": _user_content(message)}]
        if not message.text and not message.calls:
            return []
        replay = self.replay(message)
        item: Json = {"role": "assistant", "content": message.text}
        if self._needs_reasoning:
            item["reasoning_content"] = message.reasoning if replay else ""
        elif details := replay.get("reasoning_details"):
            item["reasoning_details"] = details
        elif self._takes_reasoning and (name := replay.get("reasoning_field")):
            item[name] = message.reasoning
        if message.calls:
            item["tool_calls"] = self._calls(message)
        return [item]

    def _calls(self, message: AssistantMessage) -> list[Json]:
        calls: list[Json] = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": to_json(c.arguments)}}
            for c in message.calls
        ]
        for call, extra in zip(calls, self.replay(message).get("extra_content", ()), strict=False):
            if extra:
                call["extra_content"] = extra
        if self.provider.name == "gemini":
            calls[0].setdefault("extra_content", FOREIGN_SIGNATURE)
        return calls


def _user_content(message: UserMessage) -> Any:
    if not message.images:
        return message.text
    images = [{"type": "image_url", "image_url": {"url": url}} for url in data_urls(message)]
    return [{"type": "text", "text": message.text}, *images]
