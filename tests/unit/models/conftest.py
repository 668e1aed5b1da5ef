from dataclasses import replace

import pytest
from draftline.models import remote
from draftline.models.choose import choose_model, remote_model
from draftline.models.providers import PROVIDERS
from draftline.settings import Settings
from unit.models.endpoint import ANTHROPIC, CHAT, KEY, RESPONSES, Endpoint


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(remote, "PAUSES", tuple(pause / 1000 for pause in remote.PAUSES))


@pytest.fixture
async def endpoint():
    async with Endpoint() as served:
        yield served


@pytest.fixture
async def connect(endpoint):
    """A preset moved to the loopback endpoint, or with no preset that endpoint as a custom one."""
    models = []

    def connect(preset="", model="", url=None, **values):
        url = url or endpoint.url
        if preset:
            provider = replace(PROVIDERS[preset], base_url=url)
            models.append(remote_model(provider, model, KEY if provider.hosted else "", Settings(**values)))
        else:
            models.append(
                choose_model(
                    Settings(base_url=url, model="" if model is None else model or "custom", **values)
                )
            )
        return models[-1]

    yield connect
    for model in models:
        await model.close()


@pytest.fixture(params=[CHAT, RESPONSES, ANTHROPIC], ids=["chat", "responses", "anthropic"])
def wire(request):
    return request.param
