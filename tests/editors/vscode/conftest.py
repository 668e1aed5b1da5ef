"""The tests share one VS Code, one browser and one window."""

import pytest
from programs import need
from scripted import ScriptedModel

from .code_server import code_server


@pytest.fixture(scope="module")
def shared_model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def model(shared_model):
    shared_model.replies.clear()
    shared_model.requests.clear()
    return shared_model


@pytest.fixture(scope="module")
def vscode(tmp_path_factory, shared_model):
    for program in ("code-server", "chromium", "npm", "draftline"):
        need(program)
    with code_server(tmp_path_factory.mktemp("vscode"), shared_model) as running:
        yield running


@pytest.fixture(scope="module")
def shared_window(vscode, tmp_path_factory):
    return vscode.open(tmp_path_factory.mktemp("shop").resolve())


@pytest.fixture
def window(shared_window, model, tmp_path):
    """An empty folder, no tabs and a new conversation."""
    shared_window.reset()
    for name in shared_window.disk():
        (shared_window.folder / name).unlink()
    yield shared_window
    # For whoever looks into a failure.
    shared_window.page.screenshot(path=tmp_path / "end.png")
