"""The presets. Adding a provider that speaks a known wire format is adding a row."""

from dataclasses import dataclass
from urllib.parse import urlsplit


@dataclass(frozen=True)
class Provider:
    name: str
    title: str
    base_url: str
    key_name: str = ""  # empty for a server of the user's own
    default_model: str = ""  # empty: ask the server what it has
    window: int = 128_000  # until the server says otherwise
    wire: str = "chat"
    price_list: str = ""  # its id in genai-prices
    start: str = ""  # how the user starts it
    families: tuple[str, ...] = ()  # how its models' names begin

    @property
    def hosted(self) -> bool:
        return bool(self.key_name)

    def serves(self, url: str) -> bool:
        return urlsplit(url)[:2] == urlsplit(self.base_url)[:2]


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
        families=("claude-",),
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
        families=("gpt-", "o3", "o4"),
    ),
    Provider(
        "deepseek",
        "DeepSeek",
        "https://api.deepseek.com",
        "DEEPSEEK_API_KEY",
        "deepseek-flash",
        price_list="deepseek",
        families=("deepseek-",),
    ),
    Provider(
        "gemini",
        "Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI_API_KEY",
        "gemini-3.8-flash",
        window=1_000_000,
        price_list="google",
        families=("gemini-",),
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
