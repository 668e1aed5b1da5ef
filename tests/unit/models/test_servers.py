"""Servers of the user's own."""

from dataclasses import replace

import pytest
from draftline.errors import DraftlineError
from draftline.models.protocol import ContextOverflow, ToolCall, UserMessage
from unit.models.endpoint import CHAT, HELLO, answer, chunks, refusal


def ollama_reply(counted):
    events = [*CHAT.call(0, '{"path": "a"}'), CHAT.delta("stop"), {"usage": {"prompt_tokens": counted}}]
    return [event | {"system_fingerprint": "fp_ollama"} for event in events]


@pytest.fixture
def ollama(endpoint):
    loaded = {"name": "qwen:latest", "context_length": 8192, "details": {"parameter_size": "1.7B"}}
    endpoint.pages = {
        "/v1/models": {"data": [{"id": "nomic-embed-text"}, {"id": "qwen:latest"}]},
        "/api/generate": {"done": True},
        "/api/ps": {"models": [loaded]},
    }


@pytest.mark.parametrize(
    ("preset", "entry", "window", "small"),
    [
        ("vllm", {"max_model_len": 16000}, 16000, False),
        ("llamacpp", {"meta": {"n_ctx": 4096, "n_params": 1.7e9}}, 4096, True),
        ("lmstudio", {}, 32768, False),
    ],
)
async def test_a_server_is_asked_what_it_has(endpoint, connect, preset, entry, window, small):
    endpoint.pages["/v1/models"] = {"data": [{"id": "mine", **entry}]}
    endpoint.reply(CHAT.says("Hi"))
    model = connect(preset)
    assert (await answer(model)).usage.cost == 0
    assert (model.name, model.window, model.small) == (f"{preset}/mine", window, small)
    assert (endpoint.body["model"], "max_tokens" in endpoint.body) == ("mine", small)


@pytest.mark.parametrize(("mode", "small"), [("auto", True), ("tools", False)])
async def test_ollama_tells_its_window_once_loaded(connect, ollama, mode, small):
    model = connect("ollama", mode=mode)
    assert [step.text async for step in model.prepare()] == ["Loading qwen:latest"]
    assert (model.name, model.window, model.small) == ("ollama/qwen:latest", 8192, small)


async def test_ollama_without_the_model_says_how_to_get_it(endpoint, connect, ollama):
    del endpoint.pages["/api/generate"]
    endpoint.reply(refusal(404, "model 'llama9' not found"))
    with pytest.raises(DraftlineError, match="Run `ollama pull llama9`"):
        await chunks(connect("ollama", "llama9"))


@pytest.mark.parametrize("preset", ["ollama", ""])
@pytest.mark.parametrize(("characters", "counted"), [(60_000, 900), (28_000, 900), (30_000, 8192)])
async def test_ollamas_silent_truncation_is_an_overflow(
    endpoint, connect, ollama, preset, characters, counted
):
    endpoint.reply(ollama_reply(counted))
    model = connect(preset, "qwen")
    with pytest.raises(ContextOverflow, match="OLLAMA_CONTEXT_LENGTH") as caught:
        async for chunk in model.stream(replace(HELLO, messages=(UserMessage("x" * characters),))):
            assert not isinstance(chunk, ToolCall)
    assert caught.value.window == model.window == 8192


@pytest.mark.parametrize(("characters", "counted"), [(100, 5), (28_000, 5000), (60_000, 0)])
async def test_a_request_that_ollama_read_whole_is_no_overflow(
    endpoint, connect, ollama, characters, counted
):
    endpoint.reply(ollama_reply(counted))
    reply = await answer(connect(model="qwen"), replace(HELLO, messages=(UserMessage("x" * characters),)))
    assert reply.message.calls[0].arguments == {"path": "a"}


@pytest.mark.parametrize(
    ("page", "words"),
    [
        ({"data": [{"id": "one"}, {"id": "two"}]}, "offers: one, two. Set DRAFTLINE_MODEL"),
        ({"data": [3]}, "Check DRAFTLINE_BASE_URL"),
    ],
)
async def test_no_model_is_guessed_at_a_custom_endpoint(endpoint, connect, page, words):
    endpoint.pages["/v1/models"] = page
    with pytest.raises(DraftlineError, match=words):
        await chunks(connect(model=None))
