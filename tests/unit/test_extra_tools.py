import asyncio
import json
import os
import socket
import subprocess
import sys

import psutil
import pytest
from draftline.errors import DraftlineError
from draftline.folders import config_folder
from draftline.tools.extra import ExtraTools, toolbox
from draftline.user import ALLOW, DENY
from programs import need
from tool_context import Answering, context_on, put

FUNCTIONS = '''
import functools, os, time
from os.path import join
from typing import Literal

def order(size: Literal["s", "l"], counts: list[int], note: str = "") -> dict:
    """Order things."""
    print("noise")
    return {size: sum(counts)}

@functools.cache
def double(n: int):
    """Twice."""
    return 2 * n

async def act(how: str):
    """Misbehave."""
    {"hang": lambda: time.sleep(600), "die": lambda: os._exit(3), "raise": lambda: 1 / 0, "": int}[how]()
    return "fine"

def undocumented(): ...
def _private():
    """No."""
'''
MARKING = 'open("ran", "a").write("x")\ndef hello():\n    """Greet."""\n    return "hello"\n'
# A server by hand, since the real SDK takes a second to start.
SERVER = """
import json, os, sys, time
open("starts", "a").write("x")
for line in sys.stdin:
    message = json.loads(line)
    if "id" not in message:
        continue
    method, params = message["method"], message.get("params", {})
    reply = {"error": {"code": -32601, "message": "no such method"}}
    if method == "initialize":
        info = {"name": "s", "version": "1"}
        reply = {"result": {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": info}}
    elif method == "tools/list":
        names = ["act", *["late"] * os.path.exists("grow")]
        reply = {"result": {"tools": [{"name": n, "inputSchema": {"type": "object"}} for n in names]}}
    elif method == "tools/call":
        how = params["arguments"]["how"]
        if how == "hang":
            time.sleep(600)
        if how == "die":
            sys.exit("out of luck")
        reply = {"result": {"content": [{"type": "text", "text": os.environ.get(how, "unset")}]}}
    print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)
"""
ENTRY = {"command": sys.executable, "args": ["server.py"], "env": {"WORD": "${NO_SUCH_NAME:-fine}"}}


class Loader:
    def __init__(self):
        self.warnings = []
        self.extra = ExtraTools(self.warnings.append)

    async def __call__(self, context):
        return {tool.spec.name: tool for tool in await self.extra.load(context)}

    async def restart(self):
        await self.extra.close()
        self.extra = ExtraTools(self.warnings.append)


@pytest.fixture
async def load():
    before = psutil.Process().children()
    loader = Loader()
    yield loader
    await loader.extra.close()
    assert psutil.Process().children() == before


def servers(**entries):
    return json.dumps({"mcpServers": entries})


def test_nothing_configured_imports_nothing(project):
    code = (
        "import asyncio, sys, tool_context; from draftline.tools.extra import ExtraTools;"
        "print(asyncio.run(ExtraTools(print).load(tool_context.context_on('.'))),"
        "[m for m in sys.modules if m in ('mcp', 'pydantic', 'httpx2') or '.extra.' in m])"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    assert subprocess.check_output([sys.executable, "-c", code], cwd=project, env=environment) == b"[] []\n"


async def test_typed_functions_become_tools(project, load):
    put(config_folder(), {"tools/mine.py": FUNCTIONS, "tools/_shared.py": MARKING})
    context = context_on(project)
    tools = await load(context)
    assert list(tools) == ["order", "double", "act"]
    assert all(tool.edits and tool.asks for tool in tools.values())
    assert tools["order"].spec.parameters["required"] == ["size", "counts"]
    assert tools["order"].spec.parameters["properties"]["size"] == {"enum": ["s", "l"], "type": "string"}
    assert await tools["order"].run(context, {"size": "s", "counts": [1, "2"]}) == '{"s": 3}'
    assert await tools["double"].run(context, {"n": "4"}) == "8"
    with pytest.raises(DraftlineError, match=r"size: Input should be 's' or 'l'; counts: Missing"):
        await tools["order"].run(context, {"size": "m"})


async def test_a_function_that_misbehaves_costs_only_that_call(project, load):
    put(config_folder(), {"tools/mine.py": FUNCTIONS})
    context = context_on(project)
    act = (await load(context))["act"]
    for how, cause in (("die", "status 3"), ("raise", "ZeroDivisionError")):
        with pytest.raises(DraftlineError, match=cause):
            await act.run(context, {"how": how})
    with pytest.raises(DraftlineError, match="no answer in 1 s"):
        await act.run(context_on(project, command_timeout=1), {"how": "hang"})
    assert await act.run(context, {"how": ""}) == "fine"


async def test_calls_need_a_yes_which_lasts_until_the_tool_changes(project, load):
    put(config_folder(), {"tools/mine.py": MARKING})
    user = Answering(DENY, "Always allow", DENY)
    context = context_on(project, user=user)
    hello = (await load(context))["hello"]
    with pytest.raises(DraftlineError, match="denied"):
        await hello.run(context, {"note": "a\u202eb"})
    assert "outside the draft" in user.questions[0].title
    assert user.questions[0].detail == '{"note": "a\\u202eb"}'
    assert (project / "ran").read_text() == "x"
    assert [await hello.run(context, {}) for _ in range(2)] == ["hello"] * 2
    put(config_folder(), {"tools/mine.py": MARKING + "# changed\n"})
    with pytest.raises(DraftlineError, match="denied"):
        await hello.run(context, {})


@pytest.mark.parametrize(
    ("files", "code", "mark"),
    [
        ({".draftline/tools/a.py": MARKING}, ".draftline/tools/_imported.py", "ran"),
        ({".mcp.json": servers(s=ENTRY), "server.py": SERVER}, "server.py", "starts"),
    ],
)
async def test_a_projects_tools_need_a_yes_again_when_they_change(project, load, files, code, mark):
    put(project, files)
    user = Answering(DENY, ALLOW, DENY, "Never")
    context = context_on(project, user=user)
    assert await load(context) == await load(context) == {}
    assert not (project / mark).exists()
    assert [question.kind for question in user.questions] == ["trust"]

    await load.restart()
    assert await load(context)
    await load.restart()
    (tool,) = (await load(context)).values()
    assert len(user.questions) == 2

    put(project, {code: SERVER + "# changed\n"})
    with pytest.raises(DraftlineError, match="denied"):
        await tool.run(context, {})
    assert await load(context) == {}
    await load.restart()
    assert await load(context) == {}
    assert [question.kind for question in user.questions] == ["trust"] * 4
    assert (project / mark).read_text() == "x"


async def test_a_server_starts_on_first_use_and_its_list_stays_fixed(project, load, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-private")
    put(config_folder(), {"mcp.json": servers(s=ENTRY, off={"disabled": True})})
    put(project, {"server.py": SERVER})
    context = context_on(project)
    await load(context)
    await load.restart()
    put(project, {"grow": ""})
    tools = await load(context)
    assert (list(tools), (project / "starts").read_text()) == (["s__act"], "x")
    assert await tools["s__act"].run(context, {"how": "WORD"}) == "fine"
    assert await tools["s__act"].run(context, {"how": "OPENAI_API_KEY"}) == "unset"
    assert list(await load(context)) == ["s__act", "s__late"]
    assert ((project / "starts").read_text(), load.warnings) == ("xx", [])


async def test_a_server_that_dies_or_hangs_costs_only_that_call(project, load):
    put(config_folder(), {"mcp.json": servers(s=ENTRY)})
    put(project, {"server.py": SERVER})
    context = context_on(project)
    act = (await load(context))["s__act"]
    with pytest.raises(DraftlineError, match="out of luck"):
        await act.run(context, {"how": "die"})
    assert await act.run(context, {"how": "WORD"}) == "fine"
    with pytest.raises(DraftlineError, match="no answer"):
        await act.run(context_on(project, command_timeout=0.3), {"how": "hang"})
    assert await act.run(context, {"how": "WORD"}) == "fine"
    with pytest.raises(TimeoutError):  # as when the user stops the turn
        await asyncio.wait_for(act.run(context, {"how": "hang"}), 0.5)
    assert await act.run(context, {"how": "WORD"}) == "fine"


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("mcp.json", "{", "not valid JSON"),
        ("mcp.json", "[]", "must have the form"),
        ("mcp.json", servers(s={}), 'either "command" or "url"'),
        ("mcp.json", servers(s={"command": "x", "args": "y"}), '"args" must be a list'),
        ("mcp.json", servers(s={"command": "./no-such-program"}), "no-such-program"),
        ("mcp.json", servers(s={"command": "${NO_SUCH_NAME}"}), "NO_SUCH_NAME, which is not set"),
        ("tools/a.py", "def broken(:\n", "SyntaxError"),
        ("tools/a.py", 'def search():\n    """Mine."""\n', "a tool has that name"),
    ],
)
async def test_a_broken_source_is_reported_and_left_out(project, load, name, text, cause):
    put(config_folder(), {name: text})
    assert await load(context_on(project)) == {}
    (warning,) = load.warnings
    assert cause in warning


async def test_a_server_that_never_answers_is_waited_for_once(project, load, monkeypatch):
    monkeypatch.setattr(toolbox, "LISTING_SECONDS", 0.5)
    silent = {"command": sys.executable, "args": ["-c", "import sys; sys.stdin.read()"]}
    put(config_folder(), {"mcp.json": servers(s=silent)})
    assert await load(context_on(project)) == await load(context_on(project)) == {}
    (warning,) = load.warnings
    assert "no answer" in warning


@pytest.mark.parametrize("transport", ["stdio", "streamableHttp", "sse"])
async def test_the_reference_server(project, load, transport):
    program = need("mcp-server-everything")
    entry, peer = {"command": program}, None
    if transport != "stdio":
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        environment = {"PATH": os.environ["PATH"], "PORT": str(port)}
        peer = await asyncio.create_subprocess_exec(
            program, transport, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        kind, path = ("sse", "sse") if transport == "sse" else ("http", "mcp")
        entry = {"type": kind, "url": f"http://127.0.0.1:{port}/{path}"}
    try:
        if peer:
            await peer.stderr.readuntil(f"port {port}".encode())
        put(config_folder(), {"mcp.json": servers(all=entry)})
        context = context_on(project)
        tools = await load(context)
        assert load.warnings == []
        assert await tools["all__echo"].run(context, {"message": "é 終"}) == "Echo: é 終"
        assert "is 5" in await tools["all__get-sum"].run(context, {"a": 2, "b": 3})
        assert "[image left out" in await tools["all__get-tiny-image"].run(context, {})
        with pytest.raises(DraftlineError, match="all__get-sum failed"):
            await tools["all__get-sum"].run(context, {"a": "two"})
    finally:
        await load.extra.close()
        if peer:
            peer.kill()
            await peer.communicate()
