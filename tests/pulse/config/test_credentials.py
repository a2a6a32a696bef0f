"""These only classify text: nothing is looked up or connected to."""

import pytest

from pulse.config.credentials import Endpoint

THIS_MACHINE = """
    localhost LOCALHOST. llm.localhost ip6-localhost 127.0.0.1 127.8.9.10 127.1 2130706433 0x7f.1 0.0.0.0
    [::1] [0:0:0:0:0:0:0:1] [::ffff:127.0.0.1] [::] me:secret@127.0.0.1
"""
PRIVATE = """
    192.168.1.20 10.0.0.5 172.17.0.1 100.100.1.2 [fd00::5] [fe80::5%25eth0] ollama gpu.local gpu.lan
    host.docker.internal gpu.tail1234.ts.net
"""
PUBLIC = (
    "api.minimax.io localhost.example.org 127.0.0.1.example.org localhost@example.org 172.32.0.1 [2600::1]"
)


def kind(host):
    endpoint = Endpoint(f"http://{host}:8080/v1", "model", None)
    return endpoint.is_local, endpoint.is_private


@pytest.mark.parametrize("host", THIS_MACHINE.split())
def test_each_spelling_of_this_machine_is_local(host):
    assert kind(host) == (True, True)


@pytest.mark.parametrize("host", PRIVATE.split())
def test_a_machine_on_a_private_network_is_private_and_not_local(host):
    assert kind(host) == (False, True)


@pytest.mark.parametrize("host", PUBLIC.split())
def test_any_other_is_neither(host):
    assert kind(host) == (False, False)
