"""What is said of a halt stays true, and what it suggests works as it stands."""

import re
import shlex
import time

import pytest

from pulse.config import load_config
from pulse.doctor import unseen_halts
from pulse.owner.commands import answer
from pulse.owner.halts import recent_reports
from pulse.turn.events import Command
from support.sample_day import govern, progress, stuck, take_turn


def run_suggested(pulse, output):
    return pulse(*shlex.split(re.search(r"`pulse (govern [^`]*)`", output)[1]))


def test_a_halt_stays_in_force_however_many_runs_follow(config):
    take_turn(config, "chat", stuck(50))
    for number in range(61):
        govern(config, f"other-{number}", progress(1))
    assert recent_reports(config, time.time())[0].outcome == "halted now"


def test_suggested_commands_act_on_the_workspace_that_was_asked_about(pulse, tmp_path):
    other = load_config(tmp_path / "the other one")
    take_turn(other, "cron:1", stuck(50), scheduled=True)
    listed = run_suggested(pulse, pulse("status", *other.flags).out)
    assert run_suggested(pulse, listed.out).json()["found"]
    assert recent_reports(other, time.time())[0].outcome == "was halted"


@pytest.mark.parametrize("private", [True, False])
def test_only_a_private_chat_is_told_the_workspace(config, workspace, private):
    for number in range(4):
        take_turn(config, f"chat-{number}", stuck(50))
    told = answer(config, Command("/pulse halts", owner=True, private=private))
    assert (f"--workspace {workspace}" in told) == private


@pytest.mark.parametrize("fix", ["reset", "write there", "allow the tool", "only watch"])
def test_the_warning_of_an_unseen_halt_ends_with_its_fix(pulse, config, configure, fix):
    take_turn(config, "cron:1", stuck(50), scheduled=True)
    take_turn(config, "cron:2", [("other", *call[1:]) for call in stuck(50)], "hermes", scheduled=True)
    if fix == "reset":
        pulse("govern", "reset", "--host", "generic", "--session", "cron:1")
    elif fix == "write there":
        take_turn(config, "cron:1", [])
    elif fix == "allow the tool":
        config = configure(governor={"tools": {"fetch": "wait"}})
    else:
        config = configure(hosts={"generic": {"governor": "watch"}})
    assert [halt.session for halt in unseen_halts(config, time.time())] == ["cron:2"]


def test_a_schedules_next_turn_is_no_fix_and_the_list_says_what_is(pulse, config):
    take_turn(config, "cron:1", stuck(50), scheduled=True)
    take_turn(config, "cron:1", progress(1), scheduled=True)
    assert unseen_halts(config, time.time())
    run_suggested(pulse, pulse("govern", "list").out)
    assert not unseen_halts(config, time.time())


@pytest.mark.parametrize("allowed", ["web search", "web_search"])
def test_allowing_a_tool_by_either_spelling_ends_the_warning(config, configure, allowed):
    take_turn(config, "cron:1", [("web search", *call[1:]) for call in stuck(50)], scheduled=True)
    assert unseen_halts(config, time.time())
    assert not unseen_halts(configure(governor={"tools": {allowed: "wait"}}), time.time())
