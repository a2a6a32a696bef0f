import pytest

from pulse.config import load_config
from pulse.heartbeat import beat
from support.model_server import NOW


@pytest.fixture
def chat(pulse):
    """Buffers user messages, and runs a beat."""

    def run(*texts, now=NOW, flags=()):
        for text in texts:
            assert pulse("buffer", "user", text, *flags).code == 0
        return beat(load_config(), now=now)

    return run
