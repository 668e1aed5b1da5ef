import pytest
from editors.nvim.driver import Neovim, plugin_arguments
from programs import need


@pytest.fixture(params=["nvim", "nvim-0.11"])
def program(request):
    return need(request.param)


@pytest.fixture
def start(program, project, model):
    """Starts Neovims, and fails the test if one of them met an error in Lua."""
    started = []

    def start(arguments=None, **options):
        started.append(Neovim(program, project, arguments or plugin_arguments(**options)))
        return started[-1]

    yield start
    messages = "".join(nvim.messages() for nvim in started)
    for nvim in started:
        nvim.close()
    assert ".lua:" not in messages, messages


@pytest.fixture
def nvim(start):
    return start()
