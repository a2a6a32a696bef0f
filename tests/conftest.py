"""Every test gets a scratch home, no credentials, and no network beyond loopback."""

import io
import ipaddress
import json
import os
import socket
import sys
from typing import NamedTuple

import pytest
from hypothesis import settings

from pulse.cli import main
from pulse.config import load_config
from support.model_server import ModelServer

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

_SCRUBBED = ("PULSE_", "MINIMAX_", "DISCORD_", "OPENAI_", "OPENCLAW_", "HERMES_", "CODEX_", "CLAUDE_", "XDG_")


@pytest.fixture(autouse=True)
def scratch_home(request, tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    if request.node.get_closest_marker("real_host"):
        return home  # Those tests build each host's environment from nothing.
    for name in list(os.environ):
        if name.startswith(_SCRUBBED) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    return home


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """Fails the test even if the code under it swallows the refusal."""
    strays = []

    def check(host):
        host = host.decode() if isinstance(host, bytes) else host
        try:
            local = host in (None, "", "localhost") or ipaddress.ip_address(host).is_loopback
        except ValueError:
            local = False
        if not local:
            strays.append(host)
            raise OSError(f"tests may not reach {host}")

    def guarded_connect(real):
        def connect(self, address):
            if self.family != socket.AF_UNIX:
                check(address[0])
            return real(self, address)

        return connect

    def getaddrinfo(host, *args, real=socket.getaddrinfo, **kwargs):
        check(host)
        return real(host, *args, **kwargs)

    monkeypatch.setattr(socket.socket, "connect", guarded_connect(socket.socket.connect))
    monkeypatch.setattr(socket.socket, "connect_ex", guarded_connect(socket.socket.connect_ex))
    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    yield
    assert not strays, f"tried to reach {strays}"


@pytest.fixture
def workspace(tmp_path, monkeypatch, scratch_home):
    """The path of a workspace that does not exist yet, named by PULSE_WORKSPACE."""
    path = tmp_path / "workspace"
    monkeypatch.setenv("PULSE_WORKSPACE", str(path))
    return path


@pytest.fixture
def configure(workspace):
    """Writes the workspace's config.json, and returns the Config."""

    def write(**values):
        workspace.mkdir(mode=0o700, exist_ok=True)
        (workspace / "config.json").write_text(json.dumps(values))
        return load_config()

    return write


@pytest.fixture
def config(workspace):
    return load_config()


class Result(NamedTuple):
    code: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out)

    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]

    def refused(self, *words):
        """Whether it exited 2 with nothing but one line on stderr that has these words."""
        return (self.code, self.out, self.err.count("\n")) == (2, "", 1) and all(w in self.err for w in words)


@pytest.fixture
def pulse(workspace, capfd, monkeypatch):
    """Runs the `pulse` command in this process."""

    def run(*args, stdin=b""):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        capfd.readouterr()
        code = main([str(arg) for arg in args])
        return Result(code, *capfd.readouterr())

    return run


@pytest.fixture
def model(monkeypatch, scratch_home):
    """A scripted OpenAI-compatible server, set as the model."""
    with ModelServer() as server:
        monkeypatch.setenv("PULSE_BASE_URL", server.url)
        monkeypatch.setenv("PULSE_MODEL", "scripted")
        monkeypatch.setenv("PULSE_API_KEY", server.key)
        yield server
