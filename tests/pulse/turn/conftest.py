import time

import pytest

from pulse import Sidecar


@pytest.fixture
def sidecar(workspace):
    return Sidecar()


@pytest.fixture
def sidecar_with(configure):
    def make(**switches):
        configure(hosts={"generic": switches})
        return Sidecar()

    return make


@pytest.fixture
def wait(monkeypatch):
    """Moves the clock on by so many seconds."""

    def advance(seconds):
        earlier = time.time
        monkeypatch.setattr(time, "time", lambda: earlier() + seconds)

    return advance
