"""A provider on loopback that can misbehave in any way, and replies in each of the three wire formats."""

import asyncio
import json
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field

from draftline.models.protocol import Reply, Request, TextDelta, ToolSpec, UserMessage

KEY = "sk-secret-0123456789"
DROP, HANG, PING = "drop the connection", "send nothing more", "send only keep-alives"
EDIT = ToolSpec(
    "edit_file",
    "Edit a file.",
    {"type": "object", "properties": {"path": {"type": "string"}, "line": {"type": "integer"}}},
)
HELLO = Request("Be brief.", (UserMessage("Hello"),), (EDIT,))


@dataclass
class Answer:
    """A response that is not a stream."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)


def refusal(status, message, headers=None, **more):
    return Answer(status, {"error": {"message": message, **more}}, headers or {})


@dataclass
class Received:
    path: str
    headers: dict
    raw: bytes

    @property
    def body(self):
        return json.loads(self.raw)


class Endpoint:
    """Each queued reply is an Answer, or a list of events that may end in DROP, HANG or PING."""

    def __init__(self):
        self.replies = deque()
        self.pages = {}  # answers by path
        self.rule = lambda body: None  # returns why the provider would answer 400
        self.requests = []
        self.connections = 0
        self.hung_up = asyncio.Event()
        self.arrived = asyncio.Event()
        self._tasks = []

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}/v1"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def reply(self, *replies):
        self.replies.extend(replies)

    @property
    def body(self):
        return self.requests[-1].body

    async def _serve(self, reader, writer):
        self.connections += 1
        self._tasks.append(asyncio.current_task())
        try:
            with suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
                while await self._respond(await self._next_reply(reader), reader, writer):
                    pass
        finally:
            self.hung_up.set()
            writer.close()

    async def _next_reply(self, reader):
        first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
        headers = {name.lower(): value for name, _, value in (line.partition(": ") for line in lines)}
        raw = await reader.readexactly(int(headers.get("content-length", 0)))
        request = Received(first.split()[1], headers, raw)
        if request.path in self.pages:
            return Answer(200, self.pages[request.path])
        if not raw:
            return Answer(404, "404 page not found")
        self.requests.append(request)
        self.arrived.set()
        if broken := self.rule(request.body):
            return refusal(400, broken, type="invalid_request_error")
        return self.replies.popleft() if len(self.replies) > 1 else self.replies[0]  # the last repeats

    async def _respond(self, reply, reader, writer):
        if reply in (DROP, HANG):
            return reply == HANG and await reader.read()
        if isinstance(reply, Answer):
            text = isinstance(reply.body, str)
            data = (reply.body if text else json.dumps(reply.body)).encode()
            kind = "text/html" if text else "application/json"
            writer.write(
                _head(reply.status, {"Content-Type": kind, "Content-Length": len(data), **reply.headers})
            )
            writer.write(data)
            return True
        writer.write(_head(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"}))
        for event in reply:
            if event in (DROP, HANG):
                return event == HANG and await reader.read()
            while event == PING and not reader.at_eof():
                writer.write(_chunk(': keep-alive\n\nevent: ping\ndata: {"type": "ping"}\n\n'))
                await asyncio.sleep(0.02)
            name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
            writer.write(_chunk(f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n"))
        writer.write(_chunk(""))
        return True


def _head(status, headers):
    return "".join(
        [f"HTTP/1.1 {status} X\r\n", *(f"{k}: {v}\r\n" for k, v in headers.items()), "\r\n"]
    ).encode()


def _chunk(text):
    return b"%x\r\n%s\r\n" % (len(text.encode()), text.encode())


async def chunks(model, request=HELLO):
    return [chunk async for chunk in model.stream(request)]


async def answer(model, request=HELLO):
    *_, reply = await chunks(model, request)
    assert isinstance(reply, Reply)
    return reply


def shown(streamed):
    return "".join(chunk.text for chunk in streamed if isinstance(chunk, TextDelta))


# Every format has the same parts, and its usage is 1000 tokens in, 600 of them cached, and 50 out.


class Chat:
    preset = "deepseek"

    @staticmethod
    def delta(finish=None, **delta):
        return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

    def start(self):
        return [self.delta(role="assistant")]

    def text(self, text):
        return [self.delta(content=text)]

    def call(self, index, arguments, call_id="call_1", closed=True):
        first = {"index": index, "id": call_id, "function": {"name": "edit_file", "arguments": arguments[:5]}}
        rest = {"index": index, "function": {"arguments": arguments[5:]}}
        return [self.delta(tool_calls=[first]), self.delta(tool_calls=[rest])]

    def end(self, limit=False):
        usage = {
            "prompt_tokens": 1000,
            "completion_tokens": 50,
            "prompt_tokens_details": {"cached_tokens": 600},
        }
        return [self.delta("length" if limit else "stop"), {"choices": [], "usage": usage}, "[DONE]"]

    def error(self, message):
        return [{"error": {"message": message}}]

    def says(self, text):
        return [*self.start(), *self.text(text), *self.end()]


class Responses(Chat):
    preset = "openai"

    @staticmethod
    def item(stage, item):
        return {"type": f"response.output_item.{stage}", "item": item}

    def start(self):
        return [{"type": "response.created", "response": {}}]

    def text(self, text):
        content = [{"type": "output_text", "text": text, "annotations": []}]
        item = {
            "type": "message",
            "id": "msg_1",
            "role": "assistant",
            "status": "completed",
            "content": content,
        }
        return [
            {"type": "response.output_text.delta", "delta": text},
            self.item("done", item | {"phase": "commentary"}),
        ]

    def thought(self, text, encrypted="sealed"):
        item = {
            "type": "reasoning",
            "id": "rs_1",
            "summary": [],
            "encrypted_content": encrypted,
            "status": None,
        }
        return [{"type": "response.reasoning_summary_text.delta", "delta": text}, self.item("done", item)]

    def call(self, index, arguments, call_id="call_1", closed=True):
        item = {"type": "function_call", "id": f"fc_{index}", "call_id": call_id, "name": "edit_file"}
        delta = {"type": "response.function_call_arguments.delta", "delta": arguments}
        done = [self.item("done", item | {"arguments": arguments})] if closed else []
        return [self.item("added", item | {"arguments": ""}), delta, *done]

    def end(self, limit=False):
        usage = {"input_tokens": 1000, "output_tokens": 50, "input_tokens_details": {"cached_tokens": 600}}
        return [{"type": f"response.{'incomplete' if limit else 'completed'}", "response": {"usage": usage}}]

    def error(self, message):
        return [
            {"type": "response.failed", "response": {"error": {"code": "server_error", "message": message}}}
        ]


class Anthropic(Chat):
    preset = "anthropic"

    @staticmethod
    def block(index, block, *deltas, closed=True):
        return [
            {"type": "content_block_start", "index": index, "content_block": block},
            *({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas),
            *([{"type": "content_block_stop", "index": index}] if closed else []),
        ]

    def start(self):
        usage = {"input_tokens": 400, "cache_read_input_tokens": 600, "output_tokens": 1}
        return [{"type": "message_start", "message": {"usage": usage}}]

    def text(self, text):
        return self.block(1, {"type": "text", "text": ""}, {"type": "text_delta", "text": text})

    def thought(self, text, signature):
        deltas = (
            {"type": "thinking_delta", "thinking": text},
            {"type": "signature_delta", "signature": signature},
        )
        return self.block(0, {"type": "thinking", "thinking": "", "signature": ""}, *deltas)

    def call(self, index, arguments, call_id="call_1", closed=True):
        block = {"type": "tool_use", "id": call_id, "name": "edit_file", "input": {}}
        deltas = ({"type": "input_json_delta", "partial_json": p} for p in (arguments[:5], arguments[5:]))
        return self.block(index + 2, block, *deltas, closed=closed)

    def end(self, limit=False):
        delta = {"stop_reason": "max_tokens" if limit else "end_turn"}
        return [
            {"type": "message_delta", "delta": delta, "usage": {"output_tokens": 50}},
            {"type": "message_stop"},
        ]

    def error(self, message):
        return [{"type": "error", "error": {"type": "overloaded_error", "message": message}}]


CHAT, RESPONSES, ANTHROPIC = Chat(), Responses(), Anthropic()
