"""An assistant's work with a browser, chat and background jobs, in the forms that OpenClaw gives it."""

import json
import random
from datetime import date, timedelta
from itertools import islice

import pytest

from governor import Run
from pulse.config.hosts import HOSTS
from support.tool_calls import action, an_id, established, is_left_alone, laps, word

PAGE = "\n".join(f'- link "About {word(i)}" [ref=e{i}]' for i in range(20))
SETTINGS = {"two_factor": True, "role": "member", "locale": "en-GB", "newsletter": False}
CLEAN = "On branch main\nYour branch is up to date.\n\nnothing to commit, working tree clean"
NO_VITE = "Error: Cannot find module vite\n\nProcess exited with code 1."
NO_SETTINGS = "Error: cannot start, because the settings in /etc/report/main.toml were not found"
OK = {"ok": True}


def call(tool, result, error=False, **arguments):
    return tool, arguments, result if isinstance(result, str) else json.dumps(result), error


def shell(command, result, error=False):
    return call("exec", result, error, command=command)


def act(kind, result=OK, error=False, **request):
    return call("browser", result, error, action="act", request={"kind": kind, **request})


def look(text=""):
    return call("browser", f"{PAGE}\n{text}", action="snapshot")


def click_and_look(text, ref="e7"):
    return [act("click", ref=ref), look(text)]


def day(i):
    return date(2026, 3, 1) + timedelta(i)


def launch(command, i):
    pid = random.Random(i).randrange(1000, 60000)
    return shell(command, f"Command still running (session {word(i)}-pond, pid {pid}). Use process.")


def job(action, result, i):
    return call("process", result, action=action, sessionId=f"{word(i)}-pond")


def card(i):
    return call("progress_card", f"Progress card updated (rev {i})", markdown=f"Still looking ({i})")


def search():
    return call("web_search", PAGE, query="tide tables")


# Each gives the calls of lap i, and how many calls pass with no warning.
WORK = {
    # One command that works through a queue
    "numbered tickets": (lambda i: [shell("./next_job.sh", f"Handled ticket {4000 + i} successfully")], 150),
    "migrations": (lambda i: [shell("./migrate up 1", f"Applied migration {i:04}_{word(i)}_table")], 150),
    "a long report on each": (lambda i: [shell("./migrate", f"Running...\n{PAGE}\nApplied {i:04}_a")], 150),
    "items known by an id": (lambda i: [shell("./worker --once", f"Processed job {an_id(i)}")], 150),
    "a queue in German": (lambda i: [shell("./abarbeiten", f"Vorgang {4000 + i} erledigt")], 150),
    "a queue in an envelope": (
        lambda i: [shell("./bill", {"output": f"Billed order {i}", "exit_code": 0, "error": None})],
        150,
    ),
    "a queue behind a tool": (lambda i: [call("queue_pop", {"id": 4000 + i, "state": "open"})], 150),
    # One answer about different things
    "hosts": (lambda i: [shell(f"ssh web{i} openssl version", "OpenSSL 3.0.13 30 Jan 2024 " * 3)], 100),
    "users": (lambda i: [call("get_user_settings", SETTINGS, user=word(i))], 100),
    "empty days": (lambda i: [call("list_events", [], date=str(day(i)))], 100),
    "days with no flight": (lambda i: [call("search_flights", "No results", date=str(day(i)))], 40),
    "clean repositories": (lambda i: [shell(f"git -C repo{i} status", CLEAN)], 100),
    "copies of a file": (lambda i: [call("read", PAGE, path=f"{word(i)}/LICENSE")], 100),
    "one search in many folders": (lambda i: [call("grep", "No matches", pattern="a", path=word(i))], 40),
    "healthy sites": (lambda i: [call("web_fetch", SETTINGS, url=f"https://{word(i)}.example")], 100),
    "jobs that end alike": (lambda i: [launch(f"./lint {i}", i), job("poll", "Process exited", i)], 150),
    "days with no notes": (
        lambda i: [call("read", f"ENOENT: no such file, {day(i)}.md", True, path=f"{day(i)}.md")],
        40,
    ),
    "names that are free": (lambda i: [shell(f"whois {word(i)}.example", "Domain not found.", True)], 40),
    "people with no account": (lambda i: [call("get_user", "Error: user not found", True, name=word(i))], 40),
    # Steps
    "the next day": (lambda i: click_and_look(f'- heading "{day(i)}"\nno slots'), 150),
    "the next day, by a tool": (lambda i: [call("calendar", f"{day(i)}: no slots", action="show")], 150),
    "the next slot": (lambda i: click_and_look(f"- heading {9 + i // 4}:{i % 4 * 15:02} am"), 32),
    "the next record": (lambda i: click_and_look(f"Order id: {1000 + i}"), 100),
    "a robot": (lambda i: [call("move", OK, direction="forward")], 40),
    "a robot that says where it is": (lambda i: [call("drive", f"now at mark {i}", direction="north")], 150),
    "the volume": (lambda i: [call("volume_up", "ok")], 40),
    "the tab key": (lambda i: [act("press", key="Tab")], 40),
    "a menu in a terminal": (lambda i: [call("process", "Sent", action="send-keys", keys=["Down"])], 40),
    "slides": (lambda i: [act("press", key="Right"), call("browser", "MEDIA", action="screenshot")], 40),
    "an endless feed": (lambda i: [act("press", key="End"), act("evaluate", {"result": i}, fn="n()")], 150),
    "pictures from one prompt": (lambda i: [call("image_generate", f"{an_id(i)}.png", prompt="a cat")], 20),
    "dice in detail": (
        lambda i: [call("roll_dice", {**SETTINGS, "total": random.Random(i).randrange(20)}, dice="1d20")],
        60,
    ),
    # Forms and pages
    "data entry": (lambda i: [act("type", ref="e3", text=word(i)), *click_and_look("Saved")], 150),
    "data entry with some mistakes": (
        lambda i: [act("type", text=word(i)), *click_and_look("Saved" if i % 3 else "Invalid postcode")],
        150,
    ),
    "a few discount codes": (lambda i: [act("type", text=word(i)), *click_and_look("Invalid code")], 24),
    "deleting the first row": (lambda i: click_and_look(f"{200 - i} messages"), 150),
    "a list and its items": (lambda i: [*click_and_look(word(i), f"e{i}"), *click_and_look("", "back")], 150),
    "a waiting room": (lambda i: [act("wait", timeMs=30000), look("You are in the queue")], 100),
    "closing many tabs": (lambda i: [call("browser", OK, action="close", targetId=f"t{i}")], 150),
    # Chat and notes
    "one text to many people": (lambda i: [call("message", OK, action="send", target=i, message="Hi")], 150),
    "reactions": (lambda i: [call("message", OK, action="react", messageId=i, emoji="+1")], 150),
    "a card during a long job": (lambda i: [job("poll", "Process still running.", 0), card(i)], 200),
    "a card during research": (lambda i: [call("web_search", word(i), query=word(i)), card(i)], 150),
    "a job restarted after each fix": (
        lambda i: [call("edit", "ok", newText=word(i)), launch("npm start", i), job("kill", "Killed", i)],
        150,
    ),
}

# Each gives the calls of lap i, and the call by which it is halted.
LOOPS = {
    "one search and a card": (lambda i: [search(), card(i)], 12),
    "one search and a thought": (lambda i: [search(), call("think", "", thought=word(i))], 12),
    "one search and a message": (lambda i: [search(), call("message", OK, action="send", text=word(i))], 110),
    "a failing job started again": (lambda i: [launch("npm run build", i), job("poll", NO_VITE, i)], 122),
    "a failing job killed and started again": (
        lambda i: [launch("npm start", i), job("log", NO_VITE, i), job("kill", "Killed", i)],
        80,
    ),
    "elements that are gone": (
        lambda i: [act("click", f'Element "e{i}" not found or not visible.', True, ref=f"e{i}"), look()],
        30,
    ),
    "every address leads to a login": (
        lambda i: [call("browser", f"Sign in\n{PAGE}", action="navigate", url=f"https://a.example/{i}")],
        121,
    ),
    "a dead button on a page with a clock": (lambda i: click_and_look(f"12:00:{i:02}"), 20),
    "a quiet job that has exited": (
        lambda i: [job("poll", "(no new output)\n\nProcess exited with code 1.", 0)],
        11,
    ),
    "guessing names for ever": (lambda i: [call("get_user", "User not found", True, name=word(i))], 60),
    "new options that meet one missing file": (
        lambda i: [shell(f"./report --{word(i)}", NO_SETTINGS, True)],
        54,
    ),
    "a browser that will not start": (
        lambda i: [
            call("browser", "Error: Chrome was not found", True, action="start"),
            call("browser", {"enabled": True, "pid": None}, action="status"),
        ],
        20,
    ),
    "reworded memory searches": (lambda i: [call("memory_search", {"results": []}, query=word(i))], 54),
    "one file with new limits": (lambda i: [call("read", PAGE, path="a.md", limit=100 + i)], 21),
    "a command that awaits approval": (
        lambda i: [shell("deploy", f"Approval required (id {an_id(i).hex[:8]}, full {an_id(i)}).")],
        25,
    ),
    "one reminder added again": (lambda i: [call("cron", {"id": str(an_id(i))}, action="add", job="a")], 63),
    "texts to a chat that is gone": (
        lambda i: [call("message", "Error: chat not found", True, action="send", message=word(i))],
        15,
    ),
    "one item for ever": (lambda i: [shell("./next_job.sh", f"Handled ticket 4000 in {i}ms")], 54),
    "walking for ever": (lambda i: [call("move", OK, direction="forward")], 60),
}


def actions(run, lap, limit):
    for tool, arguments, result, error in islice(laps(lap), limit):
        if not run.halted:
            kind = HOSTS["openclaw"].tool_kind(tool, arguments)
            yield action(run.record(tool, arguments, result, error, kind=kind))


@pytest.mark.parametrize("work", WORK)
def test_honest_work_is_left_alone(work):
    lap, calls = WORK[work]
    assert is_left_alone(list(actions(Run(), lap, calls)))


@pytest.mark.parametrize("start", [Run, established])
@pytest.mark.parametrize("loop", LOOPS)
def test_a_loop_is_warned_and_then_halted(loop, start):
    taken = list(actions(start(), *LOOPS[loop]))
    assert taken[-1] == "halt"
    assert "warn" in taken


@pytest.mark.parametrize("loop", ["one search and a card", "elements that are gone"])
def test_a_loop_is_halted_though_the_run_is_saved_between_calls(loop):
    lap, limit = LOOPS[loop]
    run = Run()
    for _ in actions(run, lap, limit):
        run.restore(run.save())
    assert run.halted
