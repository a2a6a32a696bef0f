"""A long silence is not worked out beat by beat, and gives what it would if it were."""

import json

import pytest

from pulse.base.clock import DAY, parse_time
from pulse.replay import simulation as replay


def two_insults(days_apart):
    start = parse_time("2026-03-15T09:00Z")  # A fortnight before Berlin's clocks change.
    rows = (
        {"at": start + days * DAY, "author": "7", "text": "you useless idiot"} for days in (0, days_apart)
    )
    return "\n".join(map(json.dumps, rows))


@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_repeated_days_give_what_every_beat_would(pulse, monkeypatch, tmp_path, flags):
    (config := tmp_path / "config.json").write_text('{"timezone": "Europe/Berlin"}')
    command = ("simulate", "-", "--config", config, *flags)
    quick = pulse(*command, stdin=two_insults(24.3))
    assert quick.code == 0, quick.err
    monkeypatch.setattr(replay, "_alike", lambda *_: False)
    assert quick.out.splitlines() == pulse(*command, stdin=two_insults(24.3)).out.splitlines()


def test_years_of_silence_cost_a_few_days_of_beats(pulse, monkeypatch):
    beats, advance = [], replay.advance
    monkeypatch.setattr(replay, "advance", lambda *args: beats.append(args) or advance(*args))
    assert "288001 beats" in pulse("simulate", "-", stdin=two_insults(1000)).out
    assert 288 < len(beats) < 10 * 288
