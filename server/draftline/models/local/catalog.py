"""Which weights to run, and where they are kept."""

from dataclasses import dataclass
from pathlib import Path

from draftline import folders

LAYOUT = "v1"  # raise it when a conversion changes, so that old files are not reused


@dataclass(frozen=True)
class Weights:
    repo: str
    file: str = ""  # empty: choose among the repository's files
    size: str = "size unknown"
    window: int = 8192
    speculate: bool = False  # only where it was seen to help

    @property
    def path(self) -> Path:
        return folders.cache_folder() / "models" / LAYOUT / f"{self.repo.replace('/', '--')}.gguf"


SAFETENSORS = "model.safetensors"

# Best first. The next is tried when the hub refuses one, as company mirrors do.
DEFAULTS = (
    Weights("unsloth/Qwen3.5-4B-GGUF", "Qwen3.5-4B-Q4_K_M.gguf", "2.7 GB", 32_768),
    Weights(
        "Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF", "qwen2.5-coder-1.5b-instruct-q8_0.gguf", "1.9 GB", 16_384
    ),
    Weights("HuggingFaceTB/SmolLM2-1.7B-Instruct", SAFETENSORS, "3.4 GB", speculate=True),
)


def candidates(repo: str) -> list[Weights]:
    if not repo:
        return list(DEFAULTS)
    return [next((weights for weights in DEFAULTS if weights.repo == repo), Weights(repo))]
