"""The presets. Adding a provider that speaks a known wire format is adding a row."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Provider:
    name: str
    title: str
    base_url: str
    key_name: str = ""  # empty for a server of the user's own
    default_model: str = ""  # empty: ask the server what it has
    window: int = 128_000  # until the server or the price list says otherwise
    wire: Literal["chat", "responses", "anthropic"] = "chat"
    price_list: str = ""  # its id in genai-prices
    start: str = ""  # how the user starts it


# With no model chosen, the first of these whose key is set is used.
PRESETS = (
    Provider(
        "anthropic",
        "Anthropic",
        "https://api.anthropic.com/v1",
        "ANTHROPIC_API_KEY",
        "claude-sonnet-5-6",
        window=200_000,
        wire="anthropic",
        price_list="anthropic",
    ),
    Provider(
        "openai",
        "OpenAI",
        "https://api.openai.com/v1",
        "OPENAI_API_KEY",
        "gpt-6.2-sol",
        window=200_000,
        wire="responses",
        price_list="openai",
    ),
    Provider(
        "deepseek",
        "DeepSeek",
        "https://api.deepseek.com",
        "DEEPSEEK_API_KEY",
        "deepseek-flash",
        price_list="deepseek",
    ),
    Provider(
        "gemini",
        "Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI_API_KEY",
        "gemini-3.8-flash",
        window=1_000_000,
        price_list="google",
    ),
    Provider(
        "openrouter",
        "OpenRouter",
        "https://openrouter.ai/api/v1",
        "OPENROUTER_API_KEY",
        "openai/gpt-6.2-sol",
        price_list="openrouter",
    ),
    Provider("ollama", "Ollama", "http://localhost:11434/v1", window=4096, start="ollama serve"),
    Provider("lmstudio", "LM Studio", "http://localhost:1234/v1", window=32_768, start="lms server start"),
    Provider(
        "llamacpp", "llama.cpp", "http://localhost:8080/v1", window=32_768, start="llama-server -m MODEL.gguf"
    ),
    Provider("vllm", "vLLM", "http://localhost:8000/v1", window=32_768, start="vllm serve MODEL"),
)
PROVIDERS = {provider.name: provider for provider in PRESETS}


def custom(base_url: str) -> Provider:
    return Provider("", "The endpoint", base_url)
