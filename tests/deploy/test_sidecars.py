"""Both plugins against "The resident process" in docs/hosts.md, with the real Pulse as their child."""

import json
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from real_hosts.stand_ins import until
from support.openclaw_plugin import node

SUPPORT = Path(__file__).parents[1] / "support"
# So long that only a test which shortens a limit ever meets it.
NO_HURRY = {"wait": 60, "short_wait": 60, "hung": 60, "first_pause": 0.01, "longest_pause": 0.02}
# Stands between the plugin and Pulse. An event that says `fault` meets the next line of the file `faults`.
LAUNCHER = r"""
cd "$1"; shift
echo started >> starts
[ -e broken ] && exit 2
echo "a launcher's banner"; echo '{"not": "an answer"}'; echo 7
rm -f muted
while read -r line; do
    printf '%s\n' "$line" >> sent
    case $line in
        *poison*) exit ;;
        *fault*)
            fault=$(head -n 1 faults); tail -n +2 faults > rest; mv rest faults
            case $fault in
                die) exit ;;
                hang) continue ;;
                die-unanswered) touch muted; printf '%s\n' "$line"; exit ;;
                slow) until [ -e go ]; do sleep 0.05; done ;;
            esac ;;
    esac
    printf '%s\n' "$line"
done | "$@" | while read -r answer; do [ -e muted ] || printf '%s\n' "$answer"; done
"""


class Host:
    def __init__(self, process, log):
        self.process, self.log = process, log.read_text
        self.default_limits = json.loads(process.stdout.readline())

    def send(self, text, event="message", **fields):
        event = {"event": event, "session": "s", "text": text, **fields}
        print(json.dumps(event), file=self.process.stdin, flush=True)

    def answers(self, count):
        return dict(json.loads(self.process.stdout.readline()) for _ in range(count))

    def ask(self, text, event="message", **fields):
        self.send(text, event, **fields)
        return self.answers(1)[text]


@pytest.fixture(params=["hermes", "openclaw"])
def plugin(request):
    return request.param


@pytest.fixture
def start(plugin, configure, workspace, tmp_path):
    configure(hosts={plugin: {"encoder": False}})
    pulse = [sys.executable, "-m", "pulse", "hook", plugin, "--workspace", str(workspace)]
    launched = ["sh", "-c", LAUNCHER, "launcher", str(tmp_path), *pulse]

    def start(*faults, command=launched, **limits):
        (tmp_path / "faults").write_text("".join(f"{fault}\n" for fault in faults))
        program, script = (node(), "mjs") if plugin == "openclaw" else (sys.executable, "py")
        words = [program, SUPPORT / f"sidecar_host.{script}", json.dumps([command, NO_HURRY | limits])]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        log = stack.enter_context((tmp_path / "log").open("w"))
        process = stack.enter_context(subprocess.Popen(words, **pipes, stderr=log, text=True))
        stack.callback(process.kill)
        return Host(process, tmp_path / "log")

    with ExitStack() as stack:
        yield start


@pytest.fixture
def buffered(workspace):
    path = workspace / "memory/heartbeat-buffer.json"
    return lambda: [m["text"] for m in json.loads(path.read_text())["messages"]] if path.exists() else []


@pytest.fixture
def lines(tmp_path):
    return lambda name: (tmp_path / name).read_text().splitlines() if (tmp_path / name).exists() else []


@pytest.fixture
def broken(tmp_path):
    """Pulse cannot start until this file is removed."""
    (tmp_path / "broken").touch()
    return tmp_path / "broken"


def processes_of(workspace):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found += [path.read_bytes()] if bytes(workspace) in path.read_bytes() else []
    return found


def test_the_limits_are_those_of_the_manual(start):
    pauses = {"first_pause": 0.25, "longest_pause": 30, "set_aside": 60}
    assert start().default_limits == {"wait": 5, "short_wait": 0.5, "hung": 30, "backlog": 5000, **pauses}


def test_one_child_gives_each_event_its_own_answer_whatever_else_it_prints(start, buffered, lines):
    host, texts = start(), [f"é {number}" for number in range(10)]
    for text in texts:
        host.send(text)
        host.send(f"/mood {text}", "command")
    answers = host.answers(20)
    assert {text for text, answer in answers.items() if "notice" not in answer} == set(texts)
    assert (sorted(buffered()), len(lines("starts")), host.log()) == (texts, 1, "")


def test_a_late_answer_is_not_given_to_the_next_event(start, tmp_path, lines):
    host = start("slow", wait=2)
    until(lambda: host.ask("ready?"), "Pulse to start")
    assert host.ask("fault") == {}
    host.send("/mood", "command")
    (tmp_path / "go").touch()
    assert "notice" in host.answers(1)["/mood"]
    assert len(lines("starts")) == 1


@pytest.mark.parametrize("event", ["message", "reply"])
def test_chat_is_sent_again_under_one_id_through_any_number_of_deaths(start, buffered, lines, event):
    host = start("die", "die-unanswered", "die", "die", "die-unanswered", "die", set_aside=0)
    host.ask("fault", event)
    host.ask("next")
    ids = [json.loads(line)["id"] for line in lines("sent") if "fault" in line]
    assert (len(ids), len(set(ids)), buffered()) == (7, 1, ["fault", "next"])


def test_a_hung_child_is_replaced(start, buffered):
    assert start("hang", hung=3).ask("fault")["action"] == "go"
    assert buffered() == ["fault"]


def test_a_command_is_never_sent_twice(start, lines):
    host = start("die")
    assert host.ask("/pulse undo fault", "command") == {}
    assert host.ask("next")["action"] == "go"
    assert sum("undo" in line for line in lines("sent")) == 1


def test_a_message_that_kills_every_child_holds_up_no_other(start, buffered, lines):
    host = start()
    assert host.ask("poison") == {}
    assert host.ask("next")["action"] == "go"
    assert (buffered(), len(lines("starts")), host.log().count("Pulse failed")) == (["next"], 4, 1)


def test_chat_waits_in_order_while_pulse_cannot_start_and_hooks_do_not(start, broken, buffered, lines):
    host = start()
    for text, event in (("one", "message"), ("/pulse pause", "command"), ("two", "reply")):
        assert host.ask(text, event) == {}
    until(lambda: len(lines("starts")) > 10, "many restarts")
    broken.unlink()
    until(lambda: buffered() == ["one", "two"], "the backlog")
    assert not any("pause" in line for line in lines("sent"))


def test_a_child_that_cannot_start_is_not_started_again_for_each_event(start, broken, lines):
    host = start(first_pause=1000, longest_pause=1000, short_wait=0.1, wait=0.1)
    host.ask("first")
    until(host.log, "the failure")
    assert [host.ask(text) for text in "abc"] == [{}, {}, {}]
    assert len(lines("starts")) == 1


def test_a_full_backlog_drops_its_oldest_message_and_says_so(start, broken, buffered):
    host = start(backlog=2)
    for text in "abc":
        host.ask(text)
    broken.unlink()
    until(lambda: buffered() == ["b", "c"], "the backlog")
    assert "backlog is full" in host.log()


def test_a_program_that_is_gone_is_named_as_the_cause(start):
    host = start(command=["/gone/python"])
    assert host.ask("hello", "prompt") == {}
    until(lambda: "ENOENT" in host.log() or "No such file" in host.log(), "the cause")


@pytest.mark.parametrize("ending", ["exits", "is killed"])
def test_the_backlog_survives_the_host_and_then_nothing_is_left(start, broken, buffered, workspace, ending):
    host = start(first_pause=1000, longest_pause=1000, short_wait=0.1, wait=0.1)
    texts = ["one", "poison", "two\n\\n  $(é) %s", "three"]
    for text in texts:
        host.ask(text, title="x" * 30_000)  # Together, more than a pipe holds.
    until(host.log, "the failure")
    host.process.stdin.close() if ending == "exits" else host.process.kill()
    host.process.wait()
    broken.unlink()
    until(lambda: not processes_of(workspace), "the last process to end")
    assert buffered() == [text for text in texts if text != "poison"]


def test_a_killed_host_with_no_backlog_starts_no_other_child(start, workspace, lines):
    host = start()
    host.ask("hello")
    assert processes_of(workspace)
    host.process.kill()
    until(lambda: not processes_of(workspace), "the last process to end")
    assert len(lines("starts")) == 1


@pytest.mark.parametrize("plugin", ["openclaw"])
def test_stopping_the_plugin_ends_the_child_and_a_later_event_starts_another(start, workspace, buffered):
    host = start()
    host.ask("hello")
    host.ask("stop", "stop")
    until(lambda: not any(b"--serve" in words for words in processes_of(workspace)), "the child to end")
    host.ask("again")
    assert (buffered(), host.log()) == (["hello", "again"], "")


@pytest.mark.parametrize("plugin", ["openclaw"])
def test_an_answer_is_not_lost_while_the_event_loop_stalls_past_the_limit(start):
    host = start(wait=2)
    until(lambda: host.ask("ready?"), "Pulse to start")
    assert host.ask("hello", stall=2500)["action"] == "go"
