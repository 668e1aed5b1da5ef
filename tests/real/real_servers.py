"""Real llama.cpp and real Ollama, each on one thread. They take minutes, so pytest runs them only by name:

    GGUF=path/to/HuggingFaceTB--SmolLM2-1.7B-Instruct.gguf pytest tests/real/real_servers.py

That file is the embedded model's last fallback. Both servers start on their usual ports, which must be free.
"""

import os
import runpy
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import replace

import httpx2
import pytest
from draftline.errors import DraftlineError
from draftline.models.choose import choose_model
from draftline.models.protocol import (
    AssistantMessage,
    ContextOverflow,
    Request,
    ToolResult,
    ToolSpec,
    UserMessage,
)
from draftline.settings import Settings
from programs import need

pytestmark = pytest.mark.timeout(1200)

WINDOW = 2048
PORTS = {"llamacpp": 8080, "ollama": 11434}
READ = ToolSpec(
    "read_file",
    "Read a file.",
    {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]},
)
# Without the example, so small a model declines to call the tool.
MODELFILE = '''FROM %s
PARAMETER num_thread 1
PARAMETER top_k 1
PARAMETER num_predict 48
TEMPLATE """<|im_start|>system
{{ .System }}{{ if .Tools }}

You have these tools:
<tools>{{ .Tools }}</tools>

To use one, reply with
<tool_call>[{"name": "tool_name", "arguments": {"argument": "value"}}]</tool_call><|im_end|>
<|im_start|>user
Call read_file with the path "a.py".<|im_end|>
<|im_start|>assistant
<tool_call>[{"name": "read_file", "arguments": {"path": "a.py"}}]</tool_call>{{ end }}<|im_end|>
{{ range .Messages }}{{ if ne .Role "system" }}<|im_start|>
{{- if eq .Role "tool" }}user{{ else }}{{ .Role }}{{ end }}
{{ .Content }}{{ if .ToolCalls }}<tool_call>[{{ range .ToolCalls -}}
{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}]</tool_call>
{{- end }}<|im_end|>
{{ end }}{{ end }}<|im_start|>assistant
"""
'''


@contextmanager
def serving(command, port, environment):
    socket.create_server(("127.0.0.1", port)).close()  # never talk to someone else's server
    with open(f"{environment['HOME']}/log", "w") as log:
        process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
    try:
        while True:
            assert process.poll() is None, f"see {log.name}"
            with suppress(httpx2.TransportError):
                if httpx2.get(f"http://127.0.0.1:{port}/v1/models", trust_env=False).is_success:
                    break
            time.sleep(0.5)
        yield
    finally:
        process.terminate()
        process.wait()


@pytest.fixture(scope="module", params=PORTS)
def server(request, tmp_path_factory):
    folder, gguf, port = tmp_path_factory.mktemp(request.param), os.environ["GGUF"], PORTS[request.param]
    environment = {"HOME": str(folder), "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
    if request.param == "llamacpp":
        options = f"--alias smol --port {port} -c {WINDOW} -np 1 -t 1 --temp 0 -n 48 --no-warmup".split()
        with serving([need("llama-server"), "-m", gguf, *options], port, environment):
            yield request.param
        return
    environment |= {"OLLAMA_CONTEXT_LENGTH": str(WINDOW), "OLLAMA_NO_CLOUD": "1"}
    with serving([need("ollama"), "serve"], port, environment):
        (folder / "Modelfile").write_text(MODELFILE % gguf)
        create = [need("ollama"), "create", "smol"]
        subprocess.run(create, cwd=folder, env=environment, check=True, capture_output=True)
        yield request.param


async def answer(model, request):
    try:
        return [chunk async for chunk in model.stream(request)][-1]
    finally:
        await model.close()


def test_the_main_job(server, project):
    (project / "calc.py").write_text("def add(a, b):\n    return a + b\n")
    request = "Add a function multiply(a, b)."
    ask = [sys.executable, "-m", "draftline", "ask", "--yes", "-m", server, request, "calc.py"]
    subprocess.run(ask, cwd=project, env=os.environ | {"DRAFTLINE_STALL_TIMEOUT": "900"}, check=True)
    calc = runpy.run_path(str(project / "calc.py"))
    assert (calc["add"](2, 3), calc["multiply"](2, 3)) == (5, 6)


@pytest.mark.parametrize("api_format", ["chat", "responses", "anthropic"])
async def test_a_call_and_its_result_in_each_format(server, api_format):
    url = f"http://127.0.0.1:{PORTS[server]}/v1"
    model = choose_model(Settings(model="smol", base_url=url, api_format=api_format, stall_timeout=900))
    request = Request("Use the tools.", (UserMessage('Call read_file with the path "notes.txt".'),), (READ,))
    first = await answer(model, request)
    assert first.message.calls, first.message.text
    (call,) = first.message.calls
    assert (call.name, call.arguments) == ("read_file", {"path": "notes.txt"})
    messages = (*request.messages, first.message, ToolResult(call.id, "Buy milk."))
    second = await answer(model, replace(request, messages=messages))
    assert second.usage.input > first.usage.input > 0


async def test_too_long_a_conversation_is_an_overflow(server):
    messages = (UserMessage("one two three four " * WINDOW), AssistantMessage("OK."), UserMessage("Say OK."))
    with pytest.raises(ContextOverflow) as caught:
        await answer(choose_model(Settings(model=server)), Request("Be brief.", messages))
    assert caught.value.window == WINDOW


async def test_a_wrong_model_name(server):
    if server == "llamacpp":
        pytest.skip("llama.cpp serves its one model under any name")
    with pytest.raises(DraftlineError, match="ollama pull missing"):
        await answer(choose_model(Settings(model="ollama/missing")), Request("", (UserMessage("Hi"),)))
