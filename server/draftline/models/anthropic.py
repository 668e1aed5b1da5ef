"""Anthropic's Messages API. Unlike its OpenAI-compatible one, it caches prompts."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from itertools import groupby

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
from draftline.models.wire import Json, OpenCall, Reader, Wire, encode, envelope, portable

CACHE = {"type": "ephemeral"}
WHOLE_ENDINGS = ("end_turn", "tool_use", "stop_sequence")


class AnthropicReader(Reader):
    def __init__(self, request: Request, prefix: str) -> None:
        super().__init__(request)
        self._prefix = prefix
        self._blocks: dict[int, Json] = {}
        self._usage: Json = {}

    def read(self, event: Json) -> Iterator[Chunk]:
        match event.get("type", "error"):
            case "message_start":
                self._count(event["message"].get("usage"))
            case "content_block_start":
                self._start(event["index"], event["content_block"])
            case "content_block_delta":
                yield from self._delta(event["index"], event["delta"])
            case "message_delta":
                self._count(event.get("usage"))
                if reason := event["delta"].get("stop_reason"):
                    self._finish(reason)
            case "error":
                raise stream_fault(event)

    def _start(self, index: int, block: Json) -> None:
        if block["type"] == "tool_use":
            arguments = json.dumps(block["input"]) if block.get("input") else ""
            self.open.append(OpenCall(index, block.get("id", ""), block.get("name", ""), arguments))
            block = {"type": "tool_use"}  # the rest is in the message's calls
        self._blocks[index] = {key: value for key, value in block.items() if value is not None}

    def _delta(self, index: int, delta: Json) -> Iterator[Chunk]:
        if piece := delta.get("partial_json"):
            [call for call in self.open if call.index == index][-1].arguments += piece
        for name in ("text", "thinking", "signature"):
            if piece := delta.get(name):
                block = self._blocks[index]
                block[name] = block.get(name, "") + piece
                if name != "signature":
                    yield TextDelta(piece) if name == "text" else ReasoningDelta(piece)

    def _count(self, usage: Json | None) -> None:
        self._usage |= {name: value for name, value in (usage or {}).items() if value}
        self.cached = self._usage.get("cache_read_input_tokens", 0)
        self.cache_written = self._usage.get("cache_creation_input_tokens", 0)
        self.input = self._usage.get("input_tokens", 0) + self.cached + self.cache_written
        self.output = self._usage.get("output_tokens", 0)

    def _finish(self, reason: str) -> None:
        self.finished, self.cut = True, reason not in WHOLE_ENDINGS
        blocks = [b for b in self._blocks.values() if b["type"] != "thinking" or b.get("signature")]
        if not self.cut and any("thinking" in block["type"] for block in blocks):
            self.replay = {"prefix": self._prefix, "blocks": blocks}


class AnthropicWire(Wire):
    path = "messages"
    _max_tokens = 32_000  # a required field
    _salt = b""
    _sent_thinking = False

    def headers(self, key: str) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})

    def adapt(self, refusal: str) -> str:
        if "`thinking`" in refusal and self._sent_thinking:
            self._salt = os.urandom(8)  # now no earlier prefix matches
            return "without the earlier reasoning"
        limit = re.search(r"max_tokens: \d+ (?:>|\\u003e) (\d+)", refusal)
        if limit and int(limit[1]) < self._max_tokens:
            self._max_tokens = int(limit[1])
            return "with a shorter limit on the reply"
        return super().adapt(refusal)

    def exchange(self, request: Request) -> tuple[bytes, Reader]:
        head = self._head(request)
        # Thinking is signed together with all that came before it. It goes back only while that is
        # unchanged, which a compaction, another set of tools or another system prompt ends.
        prefix = hashlib.sha256(self._salt + encode(head.get("system"), head.get("tools")))
        self._sent_thinking = False
        parts = []
        for message, blocks in zip(request.messages, self.encoded(request.messages), strict=True):
            if (
                isinstance(message, AssistantMessage)
                and self.replay(message).get("prefix") == prefix.hexdigest()
            ):
                blocks = self._as_received(message) or blocks
            if blocks:
                prefix.update(blocks)
                parts.append((b"assistant" if isinstance(message, AssistantMessage) else b"user", blocks))
        turns = [
            b'{"role":"%s","content":[%s]}' % (role, b",".join(blocks for _, blocks in run))
            for role, run in groupby(parts, key=lambda part: part[0])
        ]
        return envelope(head, "messages", turns), AnthropicReader(request, prefix.hexdigest())

    def _head(self, request: Request) -> Json:
        # This cache mark follows the conversation's end; the system prompt's serves other conversations.
        head: Json = {
            "model": self.model,
            "stream": True,
            "max_tokens": self._max_tokens,
            "cache_control": CACHE,
        }
        if self.effort:
            head["thinking"] = {"type": "adaptive", "display": "summarized"}
            head["output_config"] = {"effort": self.effort}
        if request.tools:
            # Otherwise a long argument comes in one piece, after a silence that looks like a stall.
            eager = {"eager_input_streaming": True} if self.provider.hosted else {}
            head["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.parameters, **eager}
                for tool in request.tools
            ]
        if request.system:
            head["system"] = [{"type": "text", "text": request.system, "cache_control": CACHE}]
        return head

    def items(self, message: Message) -> list[Json]:
        if isinstance(message, ToolResult):
            return [
                {"type": "tool_result", "tool_use_id": portable(message.call_id), "content": message.text}
            ]
        text = [{"type": "text", "text": message.text}] if message.text.strip() else []  # blank is refused
        if isinstance(message, UserMessage):
            sources = ({"type": "base64", **vars(image)} for image in message.images)
            images: list[Json] = [{"type": "image", "source": source} for source in sources]
            return images + text or [{"type": "text", "text": "(empty)"}]
        return text + _calls(message)

    def _as_received(self, message: AssistantMessage) -> bytes:
        """The reply's own blocks in their order, unless the message has been changed since."""
        blocks: list[Json] = message.replay["blocks"]
        text = "".join(block.get("text", "") for block in blocks)
        places = sum(block["type"] == "tool_use" for block in blocks)
        if text != message.text or places != len(message.calls) or not (text.strip() or places):
            return b""
        self._sent_thinking = True
        calls = iter(_calls(message))
        kept = (block for block in blocks if block["type"] != "text" or block["text"].strip())
        return encode(*(next(calls) if block["type"] == "tool_use" else block for block in kept))


def _calls(message: AssistantMessage) -> list[Json]:
    return [
        {"type": "tool_use", "id": portable(call.id), "name": portable(call.name), "input": call.arguments}
        for call in message.calls
    ]
