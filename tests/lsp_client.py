"""An editor for tests: it runs the real `draftline serve` and keeps its own copy of each buffer.

with Editor(project, plugin=True) as editor:
    editor.open("a.py", "unsaved text\\n")
    editor.ask("change it", "a.py")            # returns when the turn has ended
    editor.command("accept", {"hunk": editor.hunks()[0]["id"]})
    assert editor.text("a.py") == ...
"""

import itertools
import json
import re
import subprocess
import sys
import threading
from pathlib import Path
from time import perf_counter
from urllib.parse import unquote, urlsplit

CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
PATIENCE = 60


class Failed(Exception):
    """An error response."""


class Editor:
    def __init__(self, root, plugin=False, encoding="utf-16", settings=None, folders=None, env=None):
        self.root, self.plugin, self.encoding = root, plugin, encoding
        self.buffers, self.versions = {}, {}  # by URI
        self.received = []  # (method, params, perf_counter()) of everything from the server
        self.answer = lambda question: None  # gets {title, detail, choices}; returns a choice
        self.handlers = {}  # method -> function, in place of the default answer to a server's request
        self._responses, self._ids = {}, itertools.count(1)
        self._changed, self._writing = threading.Condition(), threading.RLock()
        self.process = subprocess.Popen(
            [sys.executable, "-m", "draftline", "serve"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=env,
        )
        threading.Thread(target=self._read, daemon=True).start()
        folders = [root] if folders is None else folders
        options = {"settings": settings or {}} | (
            {"plugin": {"name": "test", "protocol": 1}} if plugin else {}
        )
        capabilities = {"general": {"positionEncodings": [encoding]}, "window": {"workDoneProgress": True}}
        self.capabilities = self.request(
            "initialize",
            {
                "processId": None,
                "rootUri": None,
                "workspaceFolders": [{"uri": folder.as_uri(), "name": folder.name} for folder in folders],
                "capabilities": capabilities,
                "initializationOptions": options,
            },
        )["capabilities"]
        self.notify("initialized", {})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            if self.process.poll() is None:
                self.request("shutdown", None)
                self.notify("exit", None)
                assert self.process.wait(PATIENCE) == 0
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    # What a user does.

    def uri(self, name):
        return name if str(name).startswith(("untitled:", "file:")) else (self.root / name).as_uri()

    def text(self, name):
        return self.buffers[self.uri(name)]

    def open(self, name, text=None):
        uri = self.uri(name)
        with self._writing:
            self.buffers[uri] = _path(uri).read_bytes().decode("utf-8-sig") if text is None else text
            self.versions[uri] = 1
            document = {"uri": uri, "languageId": "", "version": 1, "text": self.buffers[uri]}
            self.notify("textDocument/didOpen", {"textDocument": document})

    def close(self, name):
        del self.buffers[self.uri(name)]
        self.notify("textDocument/didClose", {"textDocument": {"uri": self.uri(name)}})

    def save(self, name):
        _path(self.uri(name)).write_bytes(self.text(name).encode())
        self.notify("textDocument/didSave", {"textDocument": {"uri": self.uri(name)}})

    def type(self, name, old, new):
        """Replace the first `old` in a buffer."""
        with self._writing:
            self.change(name, [{"range": self.range_of(name, old), "text": new}])

    def range_of(self, name, part):
        text = self.text(name)
        at = text.index(part)
        return {"start": self._position(text, at), "end": self._position(text, at + len(part))}

    def change(self, name, changes):
        uri = self.uri(name)
        with self._writing:
            for change in changes:
                text = self.buffers[uri]
                start, end = (self._offset(text, change["range"][key]) for key in ("start", "end"))
                self.buffers[uri] = text[:start] + change["text"] + text[end:]
            self.versions[uri] += 1
            document = {"uri": uri, "version": self.versions[uri]}
            self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": changes})

    def actions(self, name, line=0, diagnostics=()):
        """Code actions by title."""
        at = {"line": line, "character": 0}
        params = {
            "textDocument": {"uri": self.uri(name)},
            "range": {"start": at, "end": at},
            "context": {"diagnostics": list(diagnostics)},
        }
        return {action["title"]: action for action in self.request("textDocument/codeAction", params)}

    def pick(self, action):
        command = action["command"]
        return self.command(command["command"].removeprefix("draftline."), *command.get("arguments", ()))

    def command(self, name, *arguments):
        return self.request(
            "workspace/executeCommand", {"command": f"draftline.{name}", "arguments": arguments}
        )

    def start(self, prompt, name=None, **more):
        self.command("ask", {"prompt": prompt, **({"uri": self.uri(name)} if name else {}), **more})

    def ask(self, prompt, name=None, **more):
        """Run a turn, and return what the user is told at its end."""
        turns = self.turns_ended()
        self.start(prompt, name, **more)
        return self.finish(turns + 1)

    def finish(self, turns):
        self.wait(lambda: self.turns_ended() >= turns)
        return (
            self.events("ended")[-1]["text"] if self.plugin else self.all("window/showMessage")[-1]["message"]
        )

    # What the user sees.

    def all(self, method):
        return [params for name, params, _ in list(self.received) if name == method]

    def turns_ended(self):
        return sum(params["value"]["kind"] == "end" for params in self.all("$/progress"))

    def events(self, kind=None):
        return [event for event in self.all("draftline/event") if kind in (None, event["type"])]

    def proposal(self):
        return (self.all("draftline/proposal") or [{"files": [], "check": {"state": "not_run"}}])[-1]

    def hunks(self):
        return [hunk | {"name": file["name"]} for file in self.proposal()["files"] for hunk in file["hunks"]]

    def wait(self, condition):
        with self._changed:
            found = self._changed.wait_for(condition, PATIENCE)
        assert found, f"gave up waiting; the last messages were {self.received[-5:]}"
        return found

    # The wire.

    def notify(self, method, params):
        self._send({"method": method, "params": params})

    def request(self, method, params):
        id = next(self._ids)
        self._send({"id": id, "method": method, "params": params})
        response = self.wait(lambda: self._responses.pop(id, None))
        if "error" in response:
            raise Failed(response["error"]["message"])
        return response["result"]

    def apply_edit(self, params):
        """As a careful editor does: it opens closed files, and checks versions."""
        with self._writing:
            for change in params["edit"]["documentChanges"]:
                kind = change.get("kind")
                if kind == "create":
                    _path(change["uri"]).parent.mkdir(parents=True, exist_ok=True)
                    _path(change["uri"]).touch(exist_ok=False)
                elif kind in ("rename", "delete"):
                    self._move(change.get("oldUri") or change["uri"], change.get("newUri"))
                else:
                    uri, version = change["textDocument"]["uri"], change["textDocument"]["version"]
                    if uri not in self.buffers:
                        self.open(uri)
                    if version not in (None, self.versions[uri]):
                        return {"applied": False, "failureReason": "stale version"}
                    self.change(
                        uri, [{"range": e["range"], "text": e["newText"]} for e in change["edits"][::-1]]
                    )
        return {"applied": True}

    def _move(self, old, new):
        text = self.buffers.get(old)
        if new:
            _path(new).parent.mkdir(parents=True, exist_ok=True)
            _path(old).rename(_path(new))
        else:
            _path(old).unlink()
        if text is not None:
            self.close(old)
            if new:
                self.open(new, text)

    def _serve(self, method, params):
        if method in self.handlers:
            return self.handlers[method](params)
        if method == "workspace/applyEdit":
            return self.apply_edit(params)
        if method == "draftline/question":
            return self.answer(params)
        if method == "window/showMessageRequest":
            title, _, detail = params["message"].partition("\n")
            choice = self.answer(
                {"title": title, "detail": detail, "choices": [a["title"] for a in params["actions"]]}
            )
            return choice and {"title": choice}
        for uri in params.get("uris", ()):
            if method == "draftline/save" and uri in self.buffers:
                self.save(uri)
            elif method == "draftline/sync" and uri not in self.buffers:
                self.open(uri)
        return [] if method == "draftline/diagnostics" else None

    def _reply(self, message):
        try:
            self._send({"id": message["id"], "result": self._serve(message["method"], message["params"])})
        except NotImplementedError:
            self._send({"id": message["id"], "error": {"code": -32601, "message": "not implemented"}})

    def _send(self, message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        with self._writing:
            self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            self.process.stdin.flush()

    def _read(self):
        stream = self.process.stdout
        while header := stream.readline():
            while stream.readline().strip():
                pass
            body = stream.read(int(header.split(b":")[1]))
            if not body.endswith(b"}"):
                break  # killed in mid-message
            message = json.loads(body)
            with self._changed:
                if "method" not in message:
                    self._responses[message["id"]] = message
                else:
                    self.received.append((message["method"], message.get("params"), perf_counter()))
                self._changed.notify_all()
            if "method" in message and "id" in message:
                threading.Thread(target=self._reply, args=(message,), daemon=True).start()

    def _position(self, text, offset):
        codec, unit = CODECS[self.encoding]
        line = text[text.rfind("\n", 0, offset) + 1 : offset]
        return {"line": text.count("\n", 0, offset), "character": len(line.encode(codec)) // unit}

    def _offset(self, text, position):
        codec, unit = CODECS[self.encoding]
        starts = itertools.chain([0], (found.end() for found in re.finditer("\n", text)))
        start = next(itertools.islice(starts, position["line"], None), len(text))
        end = text.find("\n", start)
        line = text[start : end if end >= 0 else None].removesuffix("\r")
        return start + len(line.encode(codec)[: position["character"] * unit].decode(codec))


def _path(uri):
    return Path(unquote(urlsplit(uri).path))
