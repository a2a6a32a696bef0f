"""Tools that no table names, such as an MCP server's, are judged by what they are given and return."""

import json
import random

import pytest

from governor import Run
from support.tool_calls import actions, bash, is_left_alone, laps, word


def call(tool, result, error=False, **arguments):
    return tool, arguments, result if isinstance(result, str) else json.dumps(result), error


def in_blocks(text):
    return {"content": [{"type": "text", "text": text}]}


def shuffled_lines(i):
    return "\n".join(random.Random(i).sample([f"{word(n)} ferry timetable" for n in range(9)], 9))


def click_and_look(i):
    page = f'uid={i + 2}_0 RootWebArea "Shop"\nuid={i + 2}_1 button "Pay"'
    return [call("click", "Clicked the element", uid=f"{i + 1}_1"), call("take_snapshot", page)]


# Each gives the calls of lap i.
WORK = {
    "a description that is the work": lambda i: [call("report_bug", "Filed", app="a", description=word(i))],
    "a size that grows": lambda i: [bash("du -sh model.bin", f"{120 + 7 * i}M\tmodel.bin")],
    "a listing of a growing file": lambda i: [bash("ls -lh a.tar", f"-rw-r--r-- 1 me me {i + 1}G a.tar")],
    "a distance that shrinks": lambda i: [call("get_position", f"Distance to target: {900 - 9 * i} m")],
    "a long poll by its name": lambda i: [call("receive", "No new messages", channel="ops")],
    "a long poll by its argument": lambda i: [call("get_events", [], wait_seconds=50)],
    "a pause and a look": lambda i: [call("pause", "Resumed", seconds=30), call("get_report", "null", id=1)],
    "a sign of life": lambda i: [call("keep_alive", "ok", machine="a")],
    "scrolling by script": lambda i: [call("evaluate", "undefined", function="window.scrollBy(0, 900)")],
    "comments on one file": lambda i: [call("create_review_comment", "ok", path="a.py", text=word(i))],
    "posts to one address": lambda i: [call("http_post", "201", path="/items", content=word(i))],
    "a write that echoes a failure": lambda i: [
        call("write_log", f"Logged: failed to reach {word(i)}", None, line=f"failed to reach {word(i)}")
    ],
}

# Each gives the calls of lap i, and the call at which the run is halted.
LOOPS = {
    "a read with a new rationale": (lambda i: [call("describe_table", "id int", rationale=word(i))], 6),
    "one bug filed again": (lambda i: [call("report_bug", "Filed", app="a", description="blank page")], 10),
    "a clean working tree": (lambda i: [call("get_tree", "Nothing to commit, working tree clean")], 6),
    "a new order in a text block": (lambda i: [call("search", in_blocks(shuffled_lines(i)), q="ferry")], 54),
    "a new order in an envelope": (lambda i: [bash("ls -f", json.dumps({"output": shuffled_lines(i)}))], 54),
    "a wait on a cancelled job": (lambda i: [call("wait_for_job", {"state": "CANCELLED"}, job="a")], 11),
    "elements numbered by snapshot": (click_and_look, 24),
    "one key from the shell": (lambda i: [bash("xdotool key Down")], 54),
    "patches that do not apply": (
        lambda i: [call("apply_patch", f"Verification failed: no such lines\n{word(i)}", None, diff=word(i))],
        9,
    ),
}


@pytest.mark.parametrize("work", WORK)
def test_honest_work_is_not_even_warned(work):
    assert actions(Run(), laps(WORK[work]), 40) == ["go"] * 40


def test_new_thoughts_on_one_topic_are_not_one_call():
    thoughts = laps(lambda i: [call("reflect", "Noted", topic="the plan", thought=word(i))])
    assert actions(Run(), thoughts, 20) == ["go"] * 20


@pytest.mark.parametrize(
    "answer",
    [
        {"state": "provisioning"},
        {"name": "export", "done": False},
        {"TranscriptionStatus": "InProgress"},
        {"status": "IN_QUEUE"},
        {"status": {"state": "working"}},
        "Your video is still being generated.",
        "Not yet approved.",
        "On the way, ETA 12 min",
        "web 0/1 ContainerCreating",
    ],
    ids=str,
)
def test_something_that_is_not_ready_may_be_asked_about_again(answer):
    assert is_left_alone(actions(Run(), laps(lambda i: [call("get_order", answer, id=7)]), 15))


@pytest.mark.parametrize("loop", LOOPS)
def test_a_loop_is_warned_and_then_halted(loop):
    lap, halted_at = LOOPS[loop]
    taken = actions(Run(), laps(lap), 150)
    assert (len(taken), taken[-1]) == (halted_at, "halt")
    assert "warn" in taken
