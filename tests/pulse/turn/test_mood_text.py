import pytest

from pulse.heartbeat import beat


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: bytes(len(data)),
        lambda data: data[:40] + bytes(len(data) - 40),
        lambda data: b"\0" + data[1:],
        lambda data: b"\xff" * len(data),
        lambda data: b"",
    ],
)
def test_a_damaged_injection_reaches_no_prompt_and_the_next_beat_repairs_it(hook, config, damage):
    beat(config)
    path = config.paths.mood_injection
    sound = path.read_bytes()
    path.write_bytes(damage(sound))

    assert hook("generic", event="prompt")["mood"] == sound.decode().strip()
    beat(config)
    assert path.read_bytes() == sound
