"""`pulse govern list`, and resetting a run that is not there."""

import re
import shlex
import time

import pytest

from pulse.base.clock import DAY, HOUR
from pulse.owner.halts import recent_reports
from pulse.store.incidents import Incident, Incidents
from support.sample_day import contents, stuck, take_turn

CALL = '{"tool": "ls", "args": "secret-path", "result": "secret-name"}\n'


def listed(pulse):
    return pulse("govern", "list", "--json").json()


def test_an_empty_list_says_so_and_creates_nothing(pulse, workspace):
    assert listed(pulse) == []
    assert "No warnings or halts" in pulse("govern", "list").out
    assert not workspace.exists()


def test_a_halt_is_listed_with_a_command_that_lifts_it(pulse, config, workspace):
    take_turn(config, "-100:7", stuck(50), "hermes", title="Nightly backup", scheduled=True)
    before = contents(workspace)
    *warnings, halt = listed(pulse)
    assert {warning["action"] for warning in warnings} == {"warn"}
    told = {"action": "halt", "host": "hermes", "conversation": "Nightly backup", "tool": "fetch"}
    assert {**told, "watched": False, "seen": False, "in_force": True}.items() <= halt.items()
    out = pulse("govern", "list").out
    assert "hermes  Nightly backup  (halted now, unseen)\n  fetch: " in out
    assert contents(workspace) == before

    reset = pulse(*shlex.split(re.search(r"`pulse (govern reset.*)`", out)[1]))
    assert (reset.code, reset.err, listed(pulse)[-1]["in_force"]) == (0, "", False)


def test_only_a_runs_last_halt_is_in_force(pulse, config):
    take_turn(config, "chat", stuck(50))
    take_turn(config, "chat", stuck(50))
    assert [one["in_force"] for one in listed(pulse) if one["action"] == "halt"] == [False, True]


def test_a_sub_agent_whose_end_is_never_reported_does_not_stay_halted(config):
    take_turn(config, "chat", stuck(50), run="helper")
    outcomes = [recent_reports(config, time.time() + later)[0].outcome for later in (0, 2 * HOUR)]
    assert outcomes == ["halted now", "was halted"]


def test_a_watched_halt_says_that_it_was_one(pulse, configure):
    take_turn(configure(hosts={"codex": {"governor": "watch"}}), "s", stuck(50), "codex", scheduled=True)
    assert "(would have halted, only watched)" in pulse("govern", "list").out
    assert "halts" not in str(pulse("status", "--json").json()["warnings"])


def test_warnings_do_not_crowd_out_a_halt(pulse, config):
    incidents = Incidents(config.paths)
    incidents.add(Incident(time.time() - DAY, "halt", "codex", "shop", "Read", "repeated"))
    for number in range(30):
        incidents.add(Incident(time.time(), "warn", "codex", f"other {number}", "Read", "repeated"))
    out = pulse("govern", "list").out
    assert out.startswith("11 more are left out")
    assert "shop  (was halted)" in out


@pytest.mark.parametrize(
    ("action", "line", "tool"), [("observe", CALL, "ls"), ("step", '{"reward": 0}\n', None)]
)
def test_a_loop_of_ones_own_is_recorded_once_and_without_its_text(pulse, workspace, action, line, tool):
    for _ in range(2):
        assert pulse("govern", action, "--session", "job-1", stdin=line * 30).code == 3
    [halt] = [one for one in listed(pulse) if one["action"] == "halt"]
    assert (halt["host"], halt["conversation"], halt["tool"], halt["in_force"]) == (None, "job-1", tool, True)
    assert "secret" not in str(contents(workspace).values())


def test_a_verdict_is_given_even_if_it_cannot_be_recorded(pulse, config):
    (config.paths.memory / "incidents.jsonl").mkdir(parents=True)
    result = pulse("govern", "observe", "--session", "s", stdin=CALL * 30)
    assert (result.code, "missing from `pulse govern list`" in result.err) == (3, True)


@pytest.mark.parametrize(
    "flags",
    [
        ["--session", "cron:backup"],
        ["--session", "cron:bakcup", "--host", "openclaw"],
        ["--session", "nightly"],
    ],
)
def test_a_reset_that_finds_nothing_says_what_it_might_have_meant(pulse, config, flags):
    take_turn(config, "cron:backup", stuck(50), "openclaw", title="Nightly backup")
    result = pulse("govern", "reset", *flags)
    assert "nothing was reset; did you mean --host openclaw --session=cron:backup?" in result.err
    assert (result.json()["found"], listed(pulse)[-1]["in_force"]) == (False, True)


def test_a_conversation_whose_run_has_ended_is_still_found(pulse, config):
    take_turn(config, "chat", stuck(1), "hermes")
    take_turn(config, "chat", [], "hermes")
    result = pulse("govern", "reset", "--host", "hermes", "--session", "chat")
    assert (result.json()["found"], result.err) == (True, "")


def test_a_conversation_that_never_called_a_tool_has_no_run(pulse, config):
    take_turn(config, "chat", [], "hermes")
    result = pulse("govern", "reset", "--host", "hermes", "--session", "chat")
    assert (result.code, result.json()["found"], "nothing was reset" in result.err) == (0, False, True)


def test_a_script_may_still_reset_before_its_first_run(pulse):
    result = pulse("govern", "reset", "--session", "job-1")
    assert (result.code, result.json()["decision"], "found no such run" in result.err) == (0, "go", True)
