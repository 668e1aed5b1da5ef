"""A proxy between an agent and the model server that gives every agent the same decoding and budget."""

import hashlib
import json
import threading
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor, wait
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

MAX_STEPS = 6
MAX_REPLY_TOKENS = 512
MAX_TASK_TOKENS = 1024


class Referee(HTTPServer):
    """Serves one task. Past the budget, the model says nothing more, so the agent ends in its own way."""

    def __init__(self, upstream: str, replies: Path) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream = upstream
        self.replies = replies
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.exchanges: list[dict] = []
        self.exhausted = False
        self.broken = ""
        self.last_event = time.monotonic()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def idle_seconds(self) -> float:
        return time.monotonic() - self.last_event

    def complete(self, request: dict) -> dict:
        left = MAX_TASK_TOKENS - sum(e["usage"].get("completion_tokens", 0) for e in self.exchanges)
        if self.exhausted or left <= 0 or len(self.exchanges) >= MAX_STEPS:
            self.exhausted = True
            return {"message": {"content": ""}, "finish_reason": "stop", "usage": {}}
        body = {k: v for k, v in request.items() if k not in ("stream_options", "max_completion_tokens")}
        body |= {"stream": False, "temperature": 0, "max_tokens": min(left, MAX_REPLY_TOKENS)}
        try:
            reply = self.reply(json.dumps(body).encode())
            exchange = reply["choices"][0] | {"usage": reply["usage"], "timings": reply["timings"]}
            if exchange["finish_reason"] == "length":
                # aider drops a cut reply whole. The limit is ours, so what came before it counts.
                self.exhausted = True
                exchange["finish_reason"] = "tool_calls" if exchange["message"].get("tool_calls") else "stop"
        except urllib.error.HTTPError as error:
            exchange = {"error": json.load(error)["error"], "usage": {}}
            # A reply that the server cannot parse would be the same at every retry.
            self.exhausted = error.code == 500
        except OSError as error:
            self.broken = str(error)
            exchange = {"error": {"message": self.broken}, "usage": {}}
        self.exchanges.append(exchange | {"request": request})
        return exchange

    def reply(self, body: bytes) -> dict:
        """Decoding is greedy, so a request that was answered before need not cost model time again."""
        kept = self.replies / f"{hashlib.sha256(body).hexdigest()}.json"
        if not kept.exists():
            with urllib.request.urlopen(f"{self.upstream}/chat/completions", body) as response:
                keep(kept, json.load(response))
        return json.loads(kept.read_text())


def keep(file: Path, value: dict) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.with_suffix(".partial").write_text(json.dumps(value, indent=1))
    file.with_suffix(".partial").replace(file)


class _Handler(BaseHTTPRequestHandler):
    server: Referee

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self.path.endswith("/chat/completions"):
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Connection", "close")
        self.end_headers()
        with ThreadPoolExecutor(1) as pool:
            pending = pool.submit(self.server.complete, request)
            # A busy CPU must not trip an agent's own timeout.
            while not wait([pending], timeout=5).done:
                self._event(_chunk({}, None))
        exchange = pending.result()
        if "error" in exchange:
            self._event({"error": exchange["error"]})
            return
        calls = [call | {"index": i} for i, call in enumerate(exchange["message"].get("tool_calls", []))]
        delta = {"role": "assistant", "content": exchange["message"]["content"]}
        self._event(_chunk(delta | ({"tool_calls": calls} if calls else {}), None))
        self._event(_chunk({}, exchange["finish_reason"]) | {"usage": exchange["usage"] or None})
        self.wfile.write(b"data: [DONE]\n\n")

    def _event(self, data: dict) -> None:
        self.server.last_event = time.monotonic()
        self.wfile.write(f"data: {json.dumps(data)}\n\n".encode())

    def log_message(self, *_: object) -> None:
        pass


def _chunk(delta: dict, finish: str | None) -> dict:
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return {"id": "r", "object": "chat.completion.chunk", "created": 0, "model": "bench", "choices": [choice]}
