"""A chat-completions server on loopback that streams the replies that a test gives it.

model.reply("Renaming.", edit("a.py", "x", "y"))   # text and tool calls, in this order
model.reply("Half an answer", gate)                # a threading.Event holds the stream until set
model.script = lambda request: ["Hello."]          # answers whenever no reply is queued
"""

import itertools
import json
import threading
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from time import perf_counter


@dataclass
class Call:
    name: str
    arguments: dict | str  # a string is sent as it is


def call(name, /, **arguments):
    return Call(name, arguments)


def edit(path, old, new, **more):
    return call("edit_file", path=path, old_str=old, new_str=new, **more)


def write(path, content):
    return call("write_file", path=path, content=content)


class ScriptedModel(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.environment = {"DRAFTLINE_BASE_URL": self.url, "DRAFTLINE_MODEL": "scripted"}
        self.replies = deque()
        self.script = lambda request: ["Done."]
        self.refuse = lambda request: None  # may return (status, message)
        self.requests = []  # parsed bodies
        self.sizes = []  # their bytes
        self.times = []  # perf_counter() as each arrived
        self.headers = []
        self.cost = None  # dollars a reply, reported as OpenRouter does
        self.ids = itertools.count(1)
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        pass  # a client that hangs up is part of many tests

    def reply(self, *parts):
        self.replies.append(parts)

    def sent(self, index=-1):
        """All message text of one request."""
        return "\n".join(_text(message) for message in self.requests[index]["messages"])

    def last_message(self, index=-1):
        return _text(self.requests[index]["messages"][-1])

    def results(self, index=-1):
        return [_text(message) for message in self.requests[index]["messages"] if message["role"] == "tool"]


def _text(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def invalid(request):
    """What a real provider would refuse: a call with no result, or a result with no call."""
    waiting = set()
    for message in request["messages"]:
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                return "a tool result answers no call"
            waiting.remove(message["tool_call_id"])
        elif waiting:
            break
        else:
            waiting = {item["id"] for item in message.get("tool_calls") or ()}
    return "a tool call has no result" if waiting else None


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        model = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        model.times.append(perf_counter())
        request = json.loads(body)
        model.sizes.append(len(body))
        model.headers.append(dict(self.headers))
        model.requests.append(request)
        problem = invalid(request)
        if refusal := ((400, problem) if problem else model.refuse(request)):
            data = json.dumps({"error": {"message": refusal[1]}}).encode()
            self.start(refusal[0], "application/json", "Content-Length", len(data))
            self.wfile.write(data)
            return
        parts = model.replies.popleft() if model.replies else model.script(request)
        self.start(200, "text/event-stream", "Transfer-Encoding", "chunked")
        calls = 0
        for part in parts:
            if isinstance(part, threading.Event):
                while not (part.wait(0.02) or model.closing.is_set()):
                    pass
            elif isinstance(part, Call):
                arguments = part.arguments if isinstance(part.arguments, str) else json.dumps(part.arguments)
                function = {"name": part.name, "arguments": arguments}
                item = {
                    "index": calls,
                    "id": f"call_{next(model.ids)}",
                    "type": "function",
                    "function": function,
                }
                self.delta({"tool_calls": [item]})
                calls += 1
            else:
                self.delta(part if isinstance(part, dict) else {"content": part})
        usage = {
            "prompt_tokens": len(body) // 4,
            "completion_tokens": 10,
            "total_tokens": len(body) // 4 + 10,
        }
        usage |= {"cost": model.cost} if model.cost else {}
        self.delta({}, "tool_calls" if calls else "stop", usage=usage)
        self.event("[DONE]", end=b"0\r\n\r\n")

    def start(self, status, kind, header, value):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header(header, str(value))
        self.end_headers()

    def delta(self, delta, finish=None, **more):
        choice = {"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": finish}
        chunk = {"id": "c", "object": "chat.completion.chunk", "created": 0, "model": "scripted"}
        self.event(json.dumps({**chunk, "choices": [choice], **more}))

    def event(self, data, end=b""):
        line = f"data: {data}\n\n".encode()
        self.wfile.write(b"%x\r\n%s\r\n%s" % (len(line), line, end))
