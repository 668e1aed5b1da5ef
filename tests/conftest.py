import os

import pytest
from scripted import ScriptedModel


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """An empty home folder, and no keys or settings from the real one."""
    folder = tmp_path_factory.mktemp("home")
    for name, default in (
        ("CARGO_HOME", "~/.cargo"),
        ("RUSTUP_HOME", "~/.rustup"),
        ("PYENV_ROOT", "~/.pyenv"),
    ):
        if os.path.isdir(path := os.path.expanduser(default)):
            monkeypatch.setenv(name, os.environ.get(name, path))
    for name in list(os.environ):
        if name.startswith(("DRAFTLINE_", "OPENAI_", "ANTHROPIC_")) or name.endswith("_API_KEY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    for name, path in (
        ("CONFIG", ".config"),
        ("STATE", ".local/state"),
        ("DATA", ".local/share"),
        ("CACHE", ".cache"),
    ):
        monkeypatch.setenv(f"XDG_{name}_HOME", str(folder / path))
    return folder


@pytest.fixture
def project(tmp_path):
    folder = tmp_path.resolve() / "project"
    folder.mkdir()
    return folder


@pytest.fixture
def model(home, monkeypatch):
    """A scripted model on loopback, which any Draftline that the test starts will use."""
    with ScriptedModel() as scripted:
        for name, value in scripted.environment.items():
            monkeypatch.setenv(name, value)
        yield scripted
