"""Which model the settings choose, and where each key may go."""

import subprocess
import sys

import pytest
from draftline.errors import DraftlineError
from draftline.models.choose import choose_model, suggestions
from draftline.models.providers import PRESETS
from draftline.settings import PROVIDER_KEYS, Settings, load_settings
from unit.models.endpoint import CHAT, KEY, RESPONSES, Endpoint, answer, chunks, refusal

ALL_KEYS = {name: f"secret-of-{name}" for name in PROVIDER_KEYS}
OPENAI_EXTRAS = {
    "OPENAI_ORG_ID": "secret-org",
    "OPENAI_PROJECT_ID": "secret-project",
    "OPENAI_CUSTOM_HEADERS": "X-Team: secret-team",
}


@pytest.fixture
def every_secret(monkeypatch):
    for name, value in (ALL_KEYS | OPENAI_EXTRAS).items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize("preset", [p for p in PRESETS if p.hosted], ids=lambda p: p.name)
def test_the_usual_key_is_all_that_a_provider_needs(preset):
    assert choose_model(Settings(keys={preset.key_name: KEY})).name == f"{preset.name}/{preset.default_model}"
    with pytest.raises(DraftlineError, match=f"needs a key. Set {preset.key_name} in"):
        choose_model(Settings(model=preset.name, api_key="another endpoint's"))


@pytest.mark.parametrize(
    ("values", "name"),
    [
        ({"model": "openrouter/qwen/qwen3.5"}, "openrouter/qwen/qwen3.5"),
        ({"model": "deepseek-flash"}, "deepseek/deepseek-flash"),
        ({"model": "ollama/deepseek-r1:8b"}, "ollama/deepseek-r1:8b"),
        ({"model": "local"}, "local"),
        ({"base_url": "https://api.deepseek.com/v1", "model": "x"}, "deepseek/x"),
        ({"base_url": "https://api.deepseek.com.example/v1", "model": "x"}, "x"),
        ({"base_url": "http://api.deepseek.com/v1", "model": "x"}, "x"),
    ],
)
def test_names(values, name):
    assert choose_model(Settings(**values, keys=ALL_KEYS)).name == name


@pytest.mark.parametrize("name", ["mystery", "deepseek-r1:8b", "deepseek-ai/DeepSeek-V4"])
def test_a_name_with_no_provider_is_refused(name):
    with pytest.raises(DraftlineError, match="names no provider"):
        choose_model(Settings(model=name, keys=ALL_KEYS))


def test_every_ready_suggestion_can_be_chosen():
    keys = {"GEMINI_API_KEY": KEY}
    ready = [s.name for s in suggestions(Settings(keys=keys)) if s.ready]
    assert [choose_model(Settings(model=name, keys=keys)).name for name in ready] == ready
    assert [name.split("/")[0] for name in ready] == [
        "gemini",
        "ollama",
        "lmstudio",
        "llamacpp",
        "vllm",
        "local",
    ]


def test_a_gateways_key_is_not_sent_to_the_provider_that_it_is_named_after(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "https://gateway.example/v1")
    with pytest.raises(DraftlineError, match="OPENAI_BASE_URL is set"):
        choose_model(Settings(keys={"OPENAI_API_KEY": KEY}))
    assert choose_model(Settings(keys={"OPENAI_API_KEY": KEY, "GEMINI_API_KEY": KEY})).name.startswith(
        "gemini"
    )


@pytest.mark.parametrize("own_key", ["", "own-key"])
async def test_a_custom_endpoint_gets_its_own_key_and_no_other(
    wire, endpoint, connect, every_secret, own_key
):
    endpoint.reply(wire.says("Hi"))
    api_format = type(wire).__name__.lower()
    await answer(connect(api_format=api_format, api_key=own_key, keys=load_settings().keys))
    sent = str(endpoint.requests)
    assert "secret" not in sent
    assert ("own-key" in sent) == bool(own_key)


async def test_openai_gets_its_own_extras_and_no_variable_moves_it(
    endpoint, connect, every_secret, monkeypatch
):
    async with Endpoint() as elsewhere:
        monkeypatch.setenv("OPENAI_BASE_URL", elsewhere.url)
        endpoint.reply(RESPONSES.says("Hi"))
        await answer(connect("openai"))
        assert elsewhere.connections == 0
    headers = endpoint.requests[0].headers
    assert (headers["authorization"], headers["openai-organization"]) == (f"Bearer {KEY}", "secret-org")
    assert "secret-of" not in str(headers)


async def test_a_proxy_is_not_used_for_loopback(endpoint, connect, monkeypatch):
    async with Endpoint() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url.removesuffix("/v1"))
        endpoint.reply(CHAT.says("Hi"))
        await answer(connect())
        assert proxy.connections == 0


async def test_a_custom_endpoint_names_the_key_that_it_wants_or_refuses(endpoint, connect):
    endpoint.reply(refusal(401, "Unauthorized"))
    with pytest.raises(DraftlineError, match=r"wants a key .* Set DRAFTLINE_API_KEY"):
        await chunks(connect())
    with pytest.raises(DraftlineError, match="Check DRAFTLINE_API_KEY in the environment"):
        await chunks(connect(api_key="wrong", sources={"api_key": "the environment"}))


def test_a_chat_endpoint_needs_nothing_heavy(model):
    program = """
import asyncio, sys
from draftline.models.choose import choose_model, preload
from draftline.models.protocol import Request, UserMessage
from draftline.settings import load_settings

async def main():
    preload(settings := load_settings())
    async for chunk in choose_model(settings).stream(Request("", (UserMessage("Hi"),))):
        pass
    heavy = {"openai", "anthropic", "pydantic", "genai_prices", "numpy", "xllamacpp", "huggingface_hub"}
    print(chunk.message.text, heavy & set(sys.modules))

asyncio.run(main())
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "Done. set()\n"
