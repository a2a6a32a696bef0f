"""The loops that must halt, and the work that must not."""

import json
from itertools import count

import pytest

from governor import PROFILES, Run
from support.tool_calls import actions, an_id, bash, edit, established, is_left_alone, laps, read

REWORDED = ("ls  -la src", "ls -la 'src'", 'ls -la "src" ', "ls -la src;", "ls -la src # again")

# Each gives the calls of lap i.
LOOPS = {
    "one successful call": lambda i: [read(0)],
    "one failing call": lambda i: [bash("make", "make: *** No rule to make target", True)],
    "one invalid call": lambda i: [("", "{bad", "Invalid tool call", True)],
    "one write": lambda i: [edit(0)],
    "two alternating": lambda i: [read(i % 2)],
    "an edit and its undoing": lambda i: [edit(i % 2)],
    "changing reads, one result": lambda i: [("search", {"q": f"term {i}"}, "No results", False)],
    "reworded read": lambda i: [bash(REWORDED[i % 5], "a.py b.py")],
    "reworded write": lambda i: [bash(f"mkdir{' ' * (i + 1)}-p out # try {i}")],
    "redescribed write": lambda i: [("Bash", {"command": "touch a", "description": f"go {i}"}, "", False)],
    "a time": lambda i: [bash("status", f"down at 2026-01-02T03:{i % 60:02}:{i // 60:02}Z")],
    "a date": lambda i: [bash("date", f"Fri Jan  2 03:{i % 60:02}:00 UTC 2026")],
    "a unix time": lambda i: [("status", {}, {"ok": False, "ts": 1_790_000_000 + i}, False)],
    "a duration": lambda i: [bash("pytest", f"1 failed in {i / 7:.2f}s", True)],
    "a duration field": lambda i: [("ping", {}, {"up": False, "durationMs": i}, False)],
    "a duration in Chinese": lambda i: [bash("check", f"失败，耗时{i}秒")],
    "a test seed": lambda i: [bash("rspec", f"1 failure. Randomized with seed {i}", True)],
    "an unnamed poll": lambda i: [bash("curl ci/7", "pending")],
    "a fault that never passes": lambda i: [("fetch", "/a", "503 Service Unavailable", True)],
    "one key for ever": lambda i: [("click", "Send", "ok", False)],
    "a bare time": lambda i: [bash("date +%T", f"03:04:{i:02}")],
    "a time inside JSON": lambda i: [("logs", {}, json.dumps({"output": f"log\n03:04:{i:02} idle"}), False)],
    "a numeric id": lambda i: [("get", {"path": "/"}, {"error": "busy", "request_id": i}, None)],
    "one message, new ids": lambda i: [("message", {"text": "hi"}, {"messageId": 100 + i}, False)],
    "blocked": lambda i: [bash("rm -rf build", "Blocked by policy", True)],
    "blocked, reworded": lambda i: [("write", {"path": f"/etc/a{i}"}, None, f"denied: /etc/a{i}")],
    "blocked, unflagged": lambda i: [("write", {"path": f"/etc/a{i}"}, "Error: read-only disk", None)],
    "blocked, flagged as fine": lambda i: [bash(f"rm -rf build{i}", "Blocked by policy", False)],
    "blocked, with excuses": lambda i: [bash("deploy", "Blocked", True), ("think", f"plan {i}", "", False)],
    "edits that mend nothing": lambda i: [edit(i), bash("pytest", "FAILED test_a - assert 1 == 2", True)],
}

WORK = {
    "edit and re-test": lambda i: [edit(i), bash("pytest", f"FAILED test_{i} in 0.{i}s", True)],
    "edit and re-test at once": lambda i: [bash(f"sed -i s/a/{i}/ f && pytest", f"{i + 900} failed", True)],
    "failures told apart by a long name": lambda i: [
        edit(i),
        bash("mvn test", f"FAILED testParsesLongInputCase{i}", True),
    ],
    "silent scripts and re-tests": lambda i: [bash(f"./fix {i}"), bash("pytest", f"FAILED test_{i}", True)],
    "edits by an unknown tool": lambda i: [("scribe", {"path": f"a{i}", "content": str(i)}, "ok", False)],
    "pages that are not there": lambda i: [
        *(
            ("fetch", f"/{i}/{name}", "Request failed (404): the server sent no page", True)
            for name in "abcdef"
        ),
        read(i),
    ],
    "distinct reads": lambda i: [read(i)],
    "distinct edits": lambda i: [edit(i)],
    "edits of spacing alone": lambda i: [
        ("edit_file", {"path": "a.py", "new_text": " " * i + "x"}, "", False)
    ],
    "here-documents": lambda i: [bash(f"cat >> a.py <<'EOF'\n{' ' * i}x = 1 # it's\nEOF")],
    "paging": lambda i: [("list_rows", {"page": i}, [{"id": 10 * i + j} for j in range(10)], False)],
    "paging by one": lambda i: [("list_rows", {"page": i}, {"rows": [{"id": 5000 + i}]}, False)],
    "paging by a button": lambda i: [
        ("click", {"on": "next"}, "ok", False),
        ("snapshot", {}, f"p. {i}", False),
    ],
    "records by id": lambda i: [("get_user", {"id": str(an_id(i))}, {"id": str(an_id(i))}, False)],
    "hashes of different things": lambda i: [bash(f"git rev-parse HEAD~{i}", an_id(i).hex)],
    "messages": lambda i: [("message", {"action": "send", "to": i, "text": "hi"}, {"ok": True}, False)],
    "todo updates": lambda i: [("TodoWrite", {"todos": [i]}, "Todos have been modified. " * 4, False)],
    "searches with no match": lambda i: (
        [read(i)] + [bash(f"rg x{i}{j}", "Exit code 1", True) for j in "abcde"]
    ),
    "looking for a file": lambda i: [
        *(("Read", {"file_path": f"{i}/{name}"}, "File does not exist.", True) for name in "abcdef"),
        read(i),
    ],
    "checks after each edit": lambda i: [
        edit(i),
        bash("git status", "On branch main. Changes not staged for commit: modified: app.py"),
        bash("ruff check", "All checks passed!"),
        bash("pytest", f"40 passed in 1.{i}s"),
    ],
    "silent commands": lambda i: [bash(f"mv a{i} b{i}"), bash(f"git add b{i}"), bash(f"./tool b{i}")],
    "news in the middle": lambda i: [bash("cat log", "a\n" * 20_000 + f"{i}\n" + "z\n" * 20_000)],
    "news in the middle of a list": lambda i: [("list_rows", {}, [0] * 2000 + [i] + [0] * 2000, False)],
    "numbers that are the news": lambda i: [bash("tail -1 train.log", f"epoch {i} loss {1 / (i + 1):.4f}")],
    "timings of different things": lambda i: [bash(f"./bench --size {i}", f"{i * 3 + 1} ms")],
    "a job that reports progress": lambda i: [bash("sleep 9"), bash("cat progress", f"{i}/300 done")],
}


@pytest.mark.parametrize("start", [Run, established])
@pytest.mark.parametrize("loop", LOOPS)
def test_a_loop_is_warned_and_then_halted(loop, start):
    taken = actions(start(), laps(LOOPS[loop]), 60)
    assert taken[-1] == "halt"
    assert "warn" in taken


@pytest.mark.parametrize("profile", PROFILES)
def test_a_cycle_of_thirty_reads_halts_in_its_second_lap(profile):
    taken = actions(Run(profile), (read(i % 30) for i in count()), 60)
    assert taken[-1] == "halt"
    assert len(taken) > 30


@pytest.mark.parametrize("work", WORK)
def test_work_is_neither_warned_nor_halted(work):
    assert is_left_alone(actions(Run(), laps(WORK[work]), 300))


@pytest.mark.parametrize(
    "poll",
    [
        [bash("sleep 30 && cat status", "running")],
        [bash("sleep 30"), bash("pgrep job", "41"), bash("curl localhost/health", "refused", True)],
        [("process", {"action": "poll", "sessionId": "a"}, "(no new output)", False)],
        [("BashOutput", {"bash_id": "1"}, "running", False)],
        [("getDeployStatus", {"id": "1"}, {"state": "IN_PROGRESS"}, False)],
    ],
)
def test_a_wait_spends_its_allowance_and_only_then_counts_toward_n(poll):
    taken = actions(Run(), laps(lambda i: poll), 200)
    news = len(poll)
    assert is_left_alone(taken[: news + 100])
    assert (len(taken), taken[-2:]) == (news + 100 + 20, ["warn", "halt"])


@pytest.mark.parametrize(
    ("call", "times"),
    [
        (bash("kubectl get pod web", "web 0/1 Pending"), 15),
        (("fetch", "/a", "HTTP 429: slow down", True), 6),
        (bash("tmux send-keys -t work Down"), 6),
    ],
)
def test_a_call_that_is_sensibly_repeated_is_given_room(call, times):
    assert is_left_alone(actions(Run(), [call] * times, times))


@pytest.mark.parametrize(
    ("call", "warned", "halted"),
    [
        (bash("ls --colr", "ls: unrecognized option '--colr'", True), 2, 3),
        (("web_search", {"query": "tides"}, "High tide is at noon.", False), 2, 4),
        (read(0), 4, 6),
        (bash("./report", "All is well."), 9, 10),
        (bash("pytest", "4 passed"), 9, 10),
        (("process", {"action": "poll", "id": "a"}, "No session found for a", False), 9, 11),
        (("click", "Send", "ok", False), 16, 21),
        (("press_key", "Down", "ok", False), 49, 54),
        (bash("./build", "Error: no rule", True), 6, 8),
        (bash("sleep 30"), 116, 121),
    ],
)
def test_the_steps_of_the_warning_and_the_halt_are_those_in_the_manual(call, warned, halted):
    taken = actions(Run(), laps(lambda i: [call]), 200)
    assert (taken.index("warn") + 1, len(taken)) == (warned, halted)
