"""What a sandboxed command must not see outside the project: credentials, histories and sockets."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from draftline.folders import cache_folder, config_folder, state_folder
from draftline.shadow.environment import PASSWORD_IN_URL
from draftline.workspace.disk import head
from draftline.workspace.gate import is_secret

IN_HOME = """
.ssh .gnupg .aws .azure .kube .docker .oci .colima .lima .password-store .pki .mozilla .thunderbird
.netrc .git-credentials .pypirc .pgpass .my.cnf .vault-token .Xauthority .terraformrc .terraform.d
.cargo/credentials .cargo/credentials.toml .gem/credentials .huggingface
.cache/huggingface/token .cache/huggingface/stored_tokens .local/share/keyrings .local/share/fish
.local/share/uv/credentials .local/share/opencode .claude .claude.json .codex .gemini .continue
.aider.conf.yml .bashrc .bash_profile .profile .zshrc .zshenv .zprofile .bash_history .zsh_history
.python_history .vscode-server/data .local/share/code-server/User .local/state/nvim
""".split()  # noqa: SIM905
IN_CONFIG = """
gh hub glab-cli gcloud doctl op rclone sops github-copilot git/credentials containers/auth.json
pypoetry/auth.toml fish environment.d google-chrome chromium BraveSoftware microsoft-edge
Code VSCodium Cursor code-server nvim helix
""".split()  # noqa: SIM905
# Toolchains need these, so they are hidden only if they hold a credential.
SETTINGS = """
.npmrc .yarnrc .yarnrc.yml .gitconfig .config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml
.m2/settings.xml .gradle/gradle.properties .bundle/config
""".split()  # noqa: SIM905
CREDENTIAL = re.compile(rf"(?i)_auth|token|passw|secret|authorization|{PASSWORD_IN_URL.pattern}")
GIT_CREDENTIAL = re.compile(rf"(?i)authorization:|{PASSWORD_IN_URL.pattern}")
SYSTEM = ("/etc/shadow", "/etc/gshadow", "/etc/ssl/private", "/etc/ssh")
# Variables that move a credential, and its place under what they name.
NAMED_BY = {
    "KUBECONFIG": "",
    "GOOGLE_APPLICATION_CREDENTIALS": "",
    "AWS_SHARED_CREDENTIALS_FILE": "",
    "GNUPGHOME": "",
    "NETRC": "",
    "DOCKER_CONFIG": "",
    "GH_CONFIG_DIR": "",
    "CARGO_HOME": "credentials.toml",
    "HF_HOME": "token",
}


def own_folders() -> list[Path]:
    return [folder.resolve() for folder in (config_folder(), state_folder(), cache_folder())]


def private_paths(roots: list[Path]) -> set[Path]:
    """Those that exist now, with links resolved."""
    home = Path.home()
    config = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")
    paths = [*own_folders(), *map(Path, SYSTEM)]
    paths += [home / name for name in IN_HOME] + [config / name for name in IN_CONFIG]
    paths += [Path(os.environ[name], place) for name, place in NAMED_BY.items() if os.environ.get(name)]
    paths += [home / name for name in SETTINGS if _holds(home / name, CREDENTIAL)]
    repositories = {folder / ".git/config" for root in roots for folder in (root, *root.parents)}
    paths += [path for path in repositories if _holds(path, GIT_CREDENTIAL)]
    # A monorepo keeps its .env above the folder that is open.
    for folder in {home, *(above for root in roots for above in root.parents)}:
        with suppress(OSError):
            files = (Path(entry) for entry in os.scandir(folder) if entry.is_file())
            paths += [path for path in files if is_secret(path) and path not in map(home.joinpath, SETTINGS)]
    return {path.resolve() for path in paths if os.path.exists(path)}


def _holds(path: Path, pattern: re.Pattern[str]) -> bool:
    return bool(pattern.search(head(path, 100_000).decode(errors="replace")))


def sockets() -> Iterator[Path]:
    """A read-only mount does not stop a connection to a socket on it."""
    with suppress(OSError):
        lines = os.fsdecode(Path("/proc/net/unix").read_bytes()).splitlines()
        for name in {line.split(None, 7)[-1] for line in lines}:
            with suppress(OSError):
                if name.startswith("/") and Path(name).is_socket():
                    yield Path(name).resolve()
