"""Each kind of loop that real hosts show, in several forms, beside the honest work that looks like it."""

import json
import random

import pytest

from governor import Run
from support.tool_calls import actions, an_id, bash, edit, established, is_left_alone, laps, word

SOURCE = "def load(path):\n    '''Read the table and return its rows as records.'''\n    return parse(path)\n"
PAGE = '- heading "Sign up" [ref=e1]\n- textbox "Email" [ref=e2]\n- button "Send" [ref=e3]\n- link "Help"'
LINKS = "\n".join(f"link {word(i)}: /post/69a{i}b07c000e22032d0b" for i in range(9))
HITS = [{"url": f"https://{word(i)}.example", "title": f"About {word(i)}"} for i in range(7)]
QUIET = "[no new output for 30 seconds; send an empty command to keep waiting]"
NOT_FOUND = "<tool_use_error>String to replace not found in file.\nString: {}</tool_use_error>"


def call(tool, result, error=False, **arguments):
    return tool, arguments, result, error


def shuffled(items, i):
    return random.Random(i).sample(items, len(items))


def draw(i, *choices):
    return random.Random(i).choice(choices)


def wrapped(text, i):
    marker = f'EXTERNAL_UNTRUSTED_CONTENT id="{an_id(i).hex[:16]}"'
    return f"<<<{marker}>>>\n{text}\n<<<END_{marker}>>>"


def cell(code, value, i):
    telemetry = {"catalogSize": 41, "sources": {"openclaw": 41}, "counterScope": "a", "callCount": i + 1}
    result = json.dumps({"status": "completed", "value": value, "telemetry": telemetry})
    return call("exec", result, title=word(i), code=code, command=code)


def click(ref):
    result = {"ok": True, "targetId": "709F3A667AB246091A79F0DF9816C834", "url": "https://site.example/form"}
    return call("browser", json.dumps(result), action="act", request={"kind": "click", "ref": f"e{ref}"})


def snapshot(text, i):
    return call("browser", wrapped(text, i), action="snapshot")


def write(path, text):
    return call("write", f"Successfully wrote {900 + len(text)} bytes to {path}", path=path, content=text)


# Each gives the calls of lap i, and is halted within 60 calls.
LOOPS = {
    # Results that differ only by a counter
    "a footer that counts reads": lambda i: [
        call("read", f"{SOURCE}(3 of 3 lines; opened {i} times)", path="a")
    ],
    "a counter in an error": lambda i: [bash("./push", f"rejected by the server (failure {i})", True)],
    "one script in Code Mode": lambda i: [cell('return await exec({command: "ls out"})', "a.txt", i)],
    "one script, new comments": lambda i: [call("execute_code", "", code=f"# {word(i)}\nsync()")],
    # by a wrapper's id
    "a wrapped listing": lambda i: [snapshot(LINKS, i)],
    "a wrapped listing inside JSON": lambda i: [
        call("web_fetch", json.dumps({"tookMs": i * i, "text": wrapped(LINKS, i)}), url="a")
    ],
    "many wrappers in a long result": lambda i: [
        call("web_search", "\n".join(wrapped(SOURCE, 999 * i + j) for j in range(300)), query="a")
    ],
    # by the name of a job
    "a job started again": lambda i: [
        bash("bash scan.sh", f"Command still running (session {word(i)}-pond, pid {4100 + 13 * i}).")
    ],
    # by their order
    "lines in a new order": lambda i: [call("web_search", "\n".join(map(str, shuffled(HITS, i))), query="a")],
    "JSON in a new order": lambda i: [call("kb", {"hits": shuffled(HITS, i)}, topic="tides")],
    # by a label of the agent's own
    "a label first": lambda i: [bash(f"echo '== {word(i)} =='; grep port f", f"== {word(i)} ==\nport = 80")],
    "a label last": lambda i: [bash(f"cat f; echo {word(i)}", f"port = 80\n{word(i)}")],
    "a label inside JSON": lambda i: [
        bash(f"echo {word(i)} && cat f", json.dumps({"output": f"{word(i)}\nport = 80", "exit_code": 0}))
    ],
    # One file redrafted
    "drafts": lambda i: [write("plan.md", word(i))],
    "drafts by the shell": lambda i: [bash(f"cat > plan.md <<'EOF'\n{word(i)}\nEOF")],
    "drafts of two files": lambda i: [write("a.md", word(i)), write("b.md", word(i))],
    # A poll of something dead
    "no such session": lambda i: [
        call("process", "No session found for 188", action="poll", sessionId="188")
    ],
    "an unknown task": lambda i: [call("TaskOutput", "No task found with ID: b7", True, task_id="b7")],
    "an unknown process": lambda i: [call("write_stdin", "Unknown process id 41", True, session_id=41)],
    "a job that has exited": lambda i: [
        call("process_manage", {"status": "exited", "output": SOURCE * 9}, action="poll", session_id="a")
    ],
    "a sleep and a dead process": lambda i: [
        bash("sleep 5; kill -0 41", "kill: (41) - No such process", True)
    ],
    "a sleep and a lost job": lambda i: [bash("sleep 5"), call("get_job", "Job 7 not found", True, id=7)],
    # Edits that the client refuses
    "edits that match nothing": lambda i: [
        call("Edit", NOT_FOUND.format(SOURCE * 5 + word(i)), None, file_path="a", old_string=word(i))
    ],
    "refused edits and rereads": lambda i: [
        call("Edit", NOT_FOUND.format(word(i)), True, file_path="a", old_string=word(i)),
        call("Read", SOURCE, file_path="a"),
    ],
    "patches that do not apply": lambda i: [
        call(
            "apply_patch", f"Failed to find expected lines in a.py:\n{word(i)}", True, command=f"-{word(i)} x"
        )
    ],
    # A browser in which nothing changes
    "one click and a look": lambda i: [click(3), snapshot(PAGE, i)],
    "different clicks and a look": lambda i: [click(i), snapshot(PAGE, i)],
    "clicks that are echoed": lambda i: [
        call("mcp__web__tap", f"Tapped on element ref_{i}", ref=f"ref_{i}"),
        call("mcp__web__read_page", PAGE.replace("=e", f"=s{i}e")),
    ],
    "clicks that are shown as code": lambda i: [
        call("browser_click", f"await page.getByText('{word(i)}').click();", ref=i),
        call("browser_snapshot", PAGE),
    ],
    "scrolling at the end of a page": lambda i: [call("scroll", "ok", by=500), call("observe", PAGE)],
    "reloading a page": lambda i: [
        call("browser", '{"ok": true}', action="navigate", url="a"),
        snapshot(PAGE, i),
    ],
    # Searches, which are not acknowledged actions even if the tool is unknown
    # One host that is down, and timings that nobody asked for
    "new pages of a dead host": lambda i: [
        call("fetch", f"GET /{word(i)}: connection refused", True, url=f"http://api:80/{word(i)}")
    ],
    "new commands for a dead host": lambda i: [bash(f"ssh db {word(i)}", "db: No route to host", True)],
    "a timed test that fails": lambda i: [bash("time pytest", f"1 failed in 1.{i}s", True)],
    "a benchmark without end": lambda i: [bash("./bench", f"sorted in 1.{i}s")],
}

# Each gives the calls of lap i, and how many calls pass with no warning.
WORK = {
    "five reruns and more": (lambda i: [bash("pytest -q tests/test_net.py", f"4 passed in 0.{i}1s")], 8),
    "reruns of any program": (lambda i: [bash("./smoke.sh", "fine")], 5),
    "a flaky test": (lambda i: [bash("npm run test:e2e", "1 failing: invalid token", True)], 7),
    "a flaky test tool": (lambda i: [call("run_tests", "FAILED test_login", True)], 7),
    "samples of a benchmark": (lambda i: [bash("python bench.py", f"sorted in 1.{i}s")], 40),
    "a timed program": (lambda i: [bash("cd a && time ./solve", f"42\nreal\t0m1.{i}s")], 40),
    "pings": (lambda i: [bash("ping -c1 db", f"64 bytes from db: ttl=56 time=1{i} ms")], 40),
    "a timed request": (lambda i: [bash("curl -o /dev/null -w '%{time_total}s' a.example", f"0.{i}s")], 40),
    "a probe's latency": (lambda i: [call("measure", {"host": "db", "latency_ms": 10 + i}, host="db")], 40),
    "a fleet that is down": (
        lambda i: [bash(f"ssh {word(i)} uptime", f"{word(i)} port 22: Connection timed out", True)],
        40,
    ),
    "a sweep of addresses": (lambda i: [bash(f"ping 10.0.0.{i}", f"10.0.0.{i}: 100% packet loss", True)], 40),
    "links to sites that are gone": (
        lambda i: [call("fetch", "net::ERR_NAME_NOT_RESOLVED", True, url=f"https://{word(i)}.example/a")],
        40,
    ),
    "dice": (lambda i: [call("roll", str(draw(i, 1, 2, 3, 4, 5, 6)), sides=6)], 100),
    "dice in words": (lambda i: [call("dice", f"You rolled {draw(i, *range(20))}!")], 100),
    "a coin": (lambda i: [bash("shuf -n1 -e heads tails", draw(i, "heads", "tails"))], 60),
    "a rollout": (lambda i: [bash("./deploy progress", f"Deploying {i // 5} of 70 pods")], 100),
    "a count of work done": (lambda i: [call("import_state", f"processed {100 * i} so far")], 100),
    "a queue that drains": (lambda i: [bash("./queue", f"{900 - i} in the queue")], 100),
    "a rising figure, with pauses": (lambda i: [bash("sleep 60"), bash("./meter", f"visitors {i}")], 300),
    "a board of numbers": (lambda i: [call("slide", f"score 0\n{i} 2 4\n8 2 {2 * i}", way="left")], 100),
    "a queue of named items": (lambda i: [call("next", f"ticket {word(i)}-bug"), edit(i)], 100),
    "a log, unannounced": (lambda i: [call("Read", "step one", file_path="/tmp/tasks/b1.output")], 15),
    "an empty command": (lambda i: [call("execute_bash", QUIET, command="")], 100),
    "a wait on an agent": (
        lambda i: [call("collaborationwait_agent", {"timed_out": True}, timeout_ms=9)],
        100,
    ),
    "a host's sleep": (
        lambda i: [call("clocksleep", f"Wall time: 20.{i} seconds\nSleep completed."), bash("cat out", "a")],
        100,
    ),
    "a running job's log": (
        lambda i: [
            call("process_manage", {"status": "running", "output": "file not found\n" * 40}, action="log")
        ],
        100,
    ),
    "a list of running agents": (
        lambda i: [
            call("subagents", {"active": [{"status": "running", "runtimeMs": 900 * i}]}, action="list")
        ],
        100,
    ),
    "a list of tasks": (lambda i: [call("TaskList", "#1 [completed] Plan\n#2 [in_progress] Build")], 100),
    "a sign of life": (lambda i: [call("kanban_heartbeat", {"ok": True})], 100),
    "a long poll for work": (lambda i: [call("wait_for_task", "No task available")], 100),
    "a script that waits": (lambda i: [cell("await new Promise(f => setTimeout(f, 9000))", None, i)], 100),
    "different clicks": (lambda i: [click(i)], 100),
    "clicks that change the page": (lambda i: [click(3), snapshot(f"{PAGE} {word(i)}", i)], 100),
    "a few clicks that do not": (lambda i: [click(i), snapshot(f"{PAGE} {word(i // 5)}", i)], 200),
    "clicks and pictures": (lambda i: [click(i), call("computer", "Captured.", action="screenshot")], 200),
    "scrolling and pictures": (lambda i: [call("scroll", "ok"), call("take_screenshot", "[image]")], 60),
    "a form that is filled in": (
        lambda i: [call("browser", "ok", action="act", kind="type", text=word(i)), snapshot(PAGE, i)],
        100,
    ),
    "silent scripts": (
        lambda i: [call("execute_code", {"status": "success", "output": ""}, code=f"patch('{word(i)}')")],
        100,
    ),
    "silent programs": (lambda i: [bash(f"python migrate.py {word(i)}", "(no output)")], 100),
    "silent cells in Code Mode": (lambda i: [cell(f"await tidy('{word(i)}')", None, i)], 100),
    "an unknown tool's receipt": (lambda i: [call("lights", "The request was accepted.", room=word(i))], 100),
    "one answer about many things": (lambda i: [bash(f"curl -sI {word(i)}.example | head -1", "200")], 40),
    "two searches with one answer": (lambda i: [call("Grep", SOURCE, pattern=word(i))], 5),
    "cancelled siblings": (
        lambda i: [call("Edit", "<tool_use_error>Sibling tool call errored</tool_use_error>", True, n=i)],
        100,
    ),
    "a folder named errors": (lambda i: [write(f"errors/{word(i)}.md", "a")], 100),
    "drafts that are tried": (lambda i: [write("a.py", word(i)), bash("python a.py", word(i))], 100),
    "drafts that are looked at": (
        lambda i: [write("a.svg", word(i)), call("Read", "[image]", path="a.png")],
        200,
    ),
    "a file written in parts": (
        lambda i: [call("write", "ok", path="a", content=word(i), offset=i + 1)],
        100,
    ),
    "answers to a prompt": (lambda i: [call("process_manage", "ok", action="write", data="y")], 3),
    "a long table of pods": (lambda i: [bash("kubectl get pods", "web-7 0/1 Pending\n" * 30)], 15),
    "pages that refuse us": (
        lambda i: [call("web_fetch", f"Failed (403)\n{SOURCE * 5}", True, url=word(i))],
        15,
    ),
    "notes between other work": (lambda i: [write("notes.md", word(i)), edit(i)], 100),
    "additions to one file": (lambda i: [call("append_file", "ok", path="a", content=word(i))], 100),
    "a text sent in parts": (lambda i: [call("message", {"messageId": i}, action="send", text=word(i))], 20),
    "a conversation": (lambda i: [call("send_message", f"She says {word(i + 500)}", text=word(i))], 100),
}


@pytest.mark.parametrize("start", [Run, established])
@pytest.mark.parametrize("loop", LOOPS)
def test_a_loop_is_warned_and_then_halted(loop, start):
    taken = actions(start(), laps(LOOPS[loop]), 60)
    assert taken[-1] == "halt"
    assert "warn" in taken


@pytest.mark.parametrize("work", WORK)
def test_honest_repetition_is_left_alone(work):
    lap, calls = WORK[work]
    assert is_left_alone(actions(Run(), laps(lap), calls))


def test_a_stream_of_messages_is_warned_before_it_is_halted():
    run = Run()
    taken = actions(
        run, (call("message", {"messageId": i}, action="send", text=word(i)) for i in range(99)), 99
    )
    assert (taken.index("warn") + 1, len(taken), run.cause) == (33, 38, "chatter")


def test_a_poll_with_no_pause_and_no_news_halts_after_the_allowance():
    poll = call("process", "(no new output)", action="log", sessionId="calm-pond")
    assert len(actions(Run(), [poll] * 130, 130)) == 121
