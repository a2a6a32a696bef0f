import json

import pytest

from pulse.config import load_config
from pulse.store.buffer import Buffer
from support.backlog import drain


@pytest.fixture
def hook(pulse):
    """Sends one event to `pulse hook HOST`, and returns its answer."""

    def send(host, **event):
        result = pulse("hook", host, stdin=json.dumps(event))
        assert result.code == 0
        return result.json() if result.out else {}

    return send


@pytest.fixture
def buffered(workspace):
    return lambda: drain(Buffer(load_config()), 0).unread
