import pytest
from draftline.shadow.stage import CHOICES
from programs import need
from unit.shadow.rig import Rig, unavailable


@pytest.fixture
def start(project, monkeypatch):
    """Makes rigs on one back end each, and closes them."""
    rigs = []

    def make(backend, *roots):
        if backend != "copy":
            need("bwrap")
        monkeypatch.setenv("DRAFTLINE_SHADOW", backend)
        rigs.append(Rig(*(roots or [project])))
        return rigs[-1]

    yield make
    for rig in rigs:
        rig.shadow.close()


async def _probed(start, backend):
    rig = start(backend)
    found = await rig.shadow.backend()
    if found.kind != backend:
        unavailable(f"{backend} does not work here: {found.reason}")
    return rig


@pytest.fixture(params=CHOICES)
async def rig(request, start):
    return await _probed(start, request.param)


@pytest.fixture(params=CHOICES[:2])
async def sandboxed(request, start):
    return await _probed(start, request.param)


@pytest.fixture
async def overlay(start):
    return await _probed(start, "overlay")


@pytest.fixture
async def copy(start):
    return await _probed(start, "copy")
