"""How to start Draftline and each peer on one request: in a scratch home, with loopback for a network."""

import json
import os
import socket
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

AGENTS = ("draftline", "pi", "aider")
WITH_TOOLS = "draftline-tools"  # Draftline with its default prompt, even for a small model
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
PEERS = Path(os.environ.get("DRAFTLINE_PEERS") or CACHE / "draftline-peers")
DRAFTLINE = str(Path(sys.executable).with_name("draftline"))
MODEL = "bench"
AIDER_OFFLINE = (
    "--no-analytics --no-check-update --no-show-release-notes --no-show-model-warnings "
    "--no-detect-urls --no-gitignore --no-pretty --yes-always"
)


@dataclass(frozen=True)
class Launch:
    argv: list[str]
    env: dict[str, str]


def leave_the_network() -> None:
    """Start this script again where loopback is the only network. Everything it starts stays there."""
    if not (PEERS / "aider/bin/aider").exists():
        sys.exit(f"The peers are not in {PEERS}. Run tests/bench/install_peers.sh first.")
    if not os.environ.get("BENCH_ISOLATED"):
        script = 'ip link set lo up && BENCH_ISOLATED=1 exec "$@"'
        os.execvp("unshare", ["unshare", "-rn", "sh", "-c", script, "sh", sys.executable, *sys.argv])


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def environment(home: Path) -> dict[str, str]:
    home.mkdir(parents=True, exist_ok=True)
    return {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}


def draftline_environment(home: Path, url: str) -> dict[str, str]:
    return environment(home) | {"DRAFTLINE_MODEL": MODEL, "DRAFTLINE_BASE_URL": url, "DRAFTLINE_API_KEY": "x"}


def launch(agent: str, home: Path, url: str, prompt: str, files: Sequence[str], small: bool) -> Launch:
    """Configure `agent` in `home`. With `small` it runs in its best documented mode for a small model."""
    env = environment(home)
    window = 8192 if small else 128_000
    if agent in ("draftline", WITH_TOOLS):
        mode = {"DRAFTLINE_MODE": "rewrite"} if small and agent != WITH_TOOLS else {}
        env = draftline_environment(home, url) | mode
        return Launch([DRAFTLINE, "ask", "--yes", prompt, *files], env)
    if agent == "pi":
        model = {"id": MODEL, "contextWindow": window}
        provider = {"baseUrl": url, "apiKey": "x", "api": "openai-completions", "models": [model]}
        _write(home / ".pi/agent/models.json", {"providers": {"local": provider}})
        # By default pi keeps 16k tokens free, so in an 8k window it would compact at every step.
        _write(home / ".pi/agent/settings.json", {"compaction": {"enabled": not small}})
        program = [str(PEERS / "conda/bin/node"), str(PEERS / "pi/node_modules/.bin/pi")]
        return Launch(
            [*program, "--provider", "local", "--model", MODEL, "-p", *(f"@{f}" for f in files), prompt],
            env | {"PI_OFFLINE": "1", "PI_TELEMETRY": "0", "PI_SKIP_VERSION_CHECK": "1"},
        )
    model = {"max_input_tokens": window, "max_output_tokens": 4096, "litellm_provider": "openai"}
    _write(home / ".aider.model.metadata.json", {f"openai/{MODEL}": model | {"mode": "chat"}})
    # A commit message is one more request, which the other two do not make.
    options = [*AIDER_OFFLINE.split(), "--no-auto-commits", "--edit-format", "whole" if small else "diff"]
    options += ["--no-git"] if small else []
    return Launch(
        [str(PEERS / "aider/bin/aider"), "--model", f"openai/{MODEL}", *options, "--message", prompt, *files],
        env | {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "OPENAI_API_BASE": url, "OPENAI_API_KEY": "x"},
    )


def _write(path: Path, value: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))
