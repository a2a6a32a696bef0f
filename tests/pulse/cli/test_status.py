"""`pulse status`, and its agreement with the other views."""

import json
import os
import re
import shlex
import subprocess
import time

import pytest

from pulse.base.clock import DAY
from pulse.config import load_config
from pulse.dashboard.snapshot import Snapshots
from pulse.doctor import routine_findings
from pulse.heartbeat import beat
from pulse.mood.personality import TAGS, preset_names
from pulse.store.sessions import Sessions
from support.sample_day import stuck, take_turn


@pytest.fixture
def line(pulse):
    """As Claude Code runs it."""
    return lambda session: (
        pulse("status", "--line", stdin=json.dumps({"session_id": session, "cwd": "/"})).out
    )


@pytest.mark.parametrize("preset", preset_names())
def test_every_view_shows_one_mood(pulse, workspace, preset):
    def check():
        status, page = pulse("status", "--json").json(), Snapshots(load_config).take(time.time())["mood"]
        tag, why = status["mood_tag"], pulse("why").out
        assert (page["tag"], page["status"]) == (tag, status["last_status"])
        assert status["feeling"] == page["reasons"][0] == why.splitlines()[0]
        assert f"The mood is {tag}," in why
        assert TAGS[tag].feeling in (workspace / "mood_injection.md").read_text()
        assert f"{page['status']} ({tag})" in pulse("status", "--line").out

    pulse("init", "--preset", preset)
    check()
    pulse("buffer", "user", "haha you are hilarious, thank you", "--author", "ada")
    pulse("beat")
    check()
    pulse("mood", "set", "warmth=0.1", "agreeableness=0.1")
    check()


def test_an_unseen_halt_is_a_warning_for_a_week_and_a_seen_one_is_none(pulse, config):
    take_turn(config, "chat", stuck(50))
    assert "halts" not in pulse("status").out
    take_turn(config, "cron:1", stuck(50), title="Nightly backup", scheduled=True)
    for command in ("status", "why", "doctor"):
        assert "in Nightly backup, at fetch" in pulse(command).out
    assert "halts" not in [finding.subject for finding in routine_findings(config, time.time() + 8 * DAY)]


def test_old_figures_are_said_to_be_old(pulse, config):
    beat(config, now=time.time() - 3 * DAY)
    assert pulse("why").out.startswith("Beats have stopped. The agent was calm and steady 3 days ago")
    assert "beats have stopped" in pulse("status", "--line").out


def test_the_line_tells_of_its_own_sessions_halt(line, config):
    take_turn(config, "a", stuck(50), "claude-code")
    assert (line("a"), line("b")) == ("Pulse: halted at fetch\n", "Pulse: not halted\n")
    take_turn(config, "a", [], "claude-code")
    assert line("a") == "Pulse: 1 loop(s) stopped here\n"


def test_the_line_shows_the_mood_only_where_the_host_has_one(line, configure):
    configure(preset="cheerful", hosts={"claude-code": {"mood": True}})
    assert line("a") == "Pulse: ☀️ In good spirits (cheerful)\n"


@pytest.mark.parametrize("stdin", ["", "{", "[]", '{"session_id": {}}'])
def test_the_line_needs_no_sound_input(pulse, stdin):
    assert pulse("status", "--line", stdin=stdin) == (0, "Pulse: Neutral (neutral)\n", "")


def test_the_line_does_not_wait_on_a_silent_stdin(config):
    reading, writing = os.pipe()
    with open(reading) as stdin, open(writing, "w"):
        assert subprocess.check_output(config.command("status", "--line"), stdin=stdin, timeout=60)


def test_the_line_loads_the_governor_only_for_a_session_that_was_halted(config):
    def imports(session):
        event, env = json.dumps({"session_id": session}), {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
        command = config.command("status", "--line")
        return subprocess.run(command, input=event, env=env, capture_output=True, text=True).stderr

    take_turn(config, "a", stuck(50), "claude-code")
    assert "governor.run" in imports("a")
    assert "governor" not in imports("b")


def test_the_line_says_when_pulse_is_broken(line, configure, workspace):
    configure()
    (workspace / "config.json").write_text("{")
    assert line("a") == "Pulse: not working, see pulse doctor\n"


def test_the_lines_one_hint_works_on_the_workspace_that_it_tells_of(pulse, tmp_path):
    other = load_config(tmp_path / "the other one")

    def follow_the_hint():
        _, hint = pulse("status", "--line", *other.flags).out.split("see pulse ")
        return pulse(*shlex.split(hint)).out

    take_turn(other, "cron:1", stuck(50), title="Nightly backup", scheduled=True)
    assert "Nightly backup  (halted now, unseen)" in follow_the_hint()
    Sessions(other, "hermes").record_failure("buffer: No space left on device", time.time())
    assert re.search("in Nightly backup.*No space left on device", follow_the_hint(), re.DOTALL)
    (other.paths.workspace / "config.json").write_text("{")
    assert "not valid JSON" in follow_the_hint()


def test_the_lines_hint_names_a_config_that_is_elsewhere(pulse, tmp_path):
    (broken := tmp_path / "my settings.json").write_text("{")
    said = pulse("status", "--line", "--config", broken).out
    assert said == f"Pulse: not working, see pulse doctor --config '{broken}'\n"


def test_the_lines_hint_has_no_flags_for_the_usual_workspace(pulse, config):
    take_turn(config, "cron:1", stuck(50), scheduled=True)
    assert pulse("status", "--line", *config.flags).out.endswith("1 unseen halt(s), see pulse govern list\n")
