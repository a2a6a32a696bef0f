import json
import subprocess
import sys
import time

import pytest

from pulse.base.clock import BEAT, DAY, HOUR
from pulse.base.message import MAX_TEXT
from pulse.heartbeat import beat
from pulse.mood import DEFAULTS
from support.model_server import answer, verdict

INSULT = "you are a useless idiot"


def buffered(workspace):
    return json.loads((workspace / "memory/heartbeat-buffer.json").read_text())["messages"]


def dims(pulse):
    return pulse("status", "--json").json()["dims"]


def test_init_writes_a_private_starter_and_never_overwrites_it(pulse, workspace):
    assert "pulse install" in pulse("init", "--preset", "stoic").out
    state = json.loads((workspace / "pulse_state.json").read_text())
    assert (state["last_status"], state["last_updated"], state["dims"]["snark"]) == ("Neutral", None, 0.33)
    assert (workspace / "config.json").stat().st_mode & 0o777 == 0o600
    assert "Kept" in pulse("init").out
    assert pulse("init", "--preset", "gentle").refused("already exists")


def test_the_buffer_holds_the_newest_twenty_and_none_that_fall_off_are_lost(pulse, workspace):
    for number in range(45):
        pulse("buffer", "user", f"line {number}", "--author", "ada", "--channel", "dm", "--private")
    messages = buffered(workspace)
    assert [message["text"] for message in messages] == [f"line {number}" for number in range(25, 45)]
    assert {"author": "ada", "channel": "dm", "private": True}.items() <= messages[0].items()
    assert [pulse("beat", "--json").json()["read"] for _ in range(2)] == [45, 0]


@pytest.mark.parametrize(
    "text", ["-_-", "-h", "--help", "--workspace=/elsewhere", "user", "$(reboot)\n\x1b[2J"]
)
def test_any_chat_is_taken_as_text(pulse, workspace, text):
    assert pulse("buffer", "--author", "user", "user", text).code == 0
    assert pulse("buffer", "user", "--channel", "-1", text).code == 0
    assert [message["text"] for message in buffered(workspace)] == [text, text]


@pytest.mark.parametrize("text", ["--private", "--author", "--"])
def test_a_flag_after_two_dashes_is_text(pulse, workspace, text):
    assert pulse("buffer", "--author=ada", "user", "--", text).code == 0
    assert [(message["author"], message["text"]) for message in buffered(workspace)] == [("ada", text)]


@pytest.mark.parametrize("words", [("buffer", "user", "hi", "--author", "ada"), ("beat",)])
def test_a_scheduled_command_starts_without_argparse(workspace, words):
    command = [sys.executable, "-X", "importtime", "-m", "pulse", *words, "--workspace", workspace]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "pulse.store.buffer" in imports
    assert "argparse" not in imports


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_stdin_reads_the_same_however_it_is_encoded(pulse, workspace, encoding):
    pulse("buffer", "user", "-", stdin="olá\r\n你好\r\n".encode(encoding))
    assert buffered(workspace)[0]["text"] == "olá\n你好"


def test_a_long_message_is_cut_and_says_so(pulse, workspace):
    result = pulse("buffer", "user", "-", stdin="x" * 1_000_000)
    assert (result.code, str(MAX_TEXT) in result.err) == (0, True)
    assert len(buffered(workspace)[0]["text"]) == MAX_TEXT


@pytest.mark.parametrize(
    ("args", "told"),
    [
        (["buffer", "robot", "hi"], "'robot'"),
        (["buffer", "user", " \n"], "empty"),
        (["buffer", "user", "-"], "empty"),
        (["buffer", "user"], "TEXT"),
        (["buffer", "user", "hi", "--author"], "--author needs a value"),
        (["buffer", "user", "hi", "--author", "--private"], "--author needs a value"),
        (["buffer", "user", "hi", "--privat"], "--privat"),
        (["buffer", "user", "hi", "--author", "x" * 999], "author"),
        (["beet"], "nearest is beat"),
        (["beat", "--config", "/missing.json"], "/missing.json"),
        (["init", "--preset", "evil"], "stoic"),
        (["mood", "set"], "warmth=0.8"),
        (["mood", "set", "warmth=1.5"], "warmth must be a number"),
        (["mood", "set", "warmth=nan"], "warmth must be a number"),
        (["mood", "set", "zest=1"], "'zest'"),
        (["simulate", "/missing.jsonl"], "/missing.jsonl"),
        (["simulate", "-"], "no messages"),
        (["simulate", "-", "--model"], "PULSE_BASE_URL"),
    ],
)
def test_bad_input_is_refused_in_one_line_and_changes_nothing(pulse, workspace, args, told):
    assert pulse(*args).refused(told)
    assert not workspace.exists()


def test_appraise_answers_every_line_and_changes_nothing(pulse, workspace):
    lines = "".join(json.dumps({"text": text}) + "\r\n\r\n" for text in (INSULT, "", "thank you!"))
    insult, blank, thanks = pulse("appraise", stdin=lines.encode("utf-8-sig")).lines()
    assert (insult["nastiness"] >= 4, blank["nastiness"], thanks["themes"]) == (True, 0, ["gratitude"])
    assert thanks["deltas"]["warmth"] > 0
    assert not workspace.exists()
    assert pulse("appraise", stdin='{"text": "a"}\n{"txt": "b"}').refused("line 2", "text")


def test_appraise_uses_the_configured_model_unless_told_not_to(pulse, workspace, model):
    model.script(verdict(nastiness=3))
    assert pulse("appraise", stdin='{"text": "hi"}').json()["nastiness"] == 3
    assert pulse("appraise", "--offline", stdin='{"text": "hi"}').json()["nastiness"] == 0
    assert not workspace.exists()


def test_status_shows_labelled_bars(pulse):
    pulse("mood", "set", "warmth=0.25", "snark", "1")
    lines = {line.split()[0]: line for line in pulse("status").out.splitlines()}
    assert (lines["warmth"].count("█"), lines["snark"].count("█")) == (6, 24)
    assert "earnest" in lines["snark"]


def test_status_warns_when_beats_have_stopped(pulse, config):
    beat(config, now=time.time() - 3 * HOUR)
    assert "stopped: the last was 3 hours ago" in pulse("status").out
    beat(config)
    assert pulse("status", "--json").json()["warnings"] == []


def test_status_warns_while_the_model_is_failing(pulse, config, model):
    model.script(answer(401, {}), verdict())
    pulse("buffer", "user", "one")
    beat(config, now=time.time() - HOUR)
    assert "warning: model: failing" in pulse("status").out
    pulse("buffer", "user", "two")
    beat(config)
    assert "warning" not in pulse("status").out


def test_set_reset_and_undo(pulse, config):
    assert pulse("mood", "undo").refused("no change to undo")
    pulse("mood", "set", "warmth=0.1")
    cold = config.paths.mood_injection.read_text()
    pulse("mood", "reset")
    assert dims(pulse) == DEFAULTS
    assert config.paths.mood_injection.read_text() != cold
    pulse("mood", "undo")
    assert dims(pulse) == {**DEFAULTS, "warmth": 0.1}
    assert config.paths.mood_injection.read_text() == cold


def test_undoing_a_beat_does_not_make_its_messages_unread(pulse, config):
    pulse("buffer", "user", INSULT)
    beat(config)
    beat(config)
    pulse("mood", "undo")
    record = beat(config)
    assert (record.read, record.dims) == (0, pytest.approx(DEFAULTS))


def test_a_paused_mood_holds_still_and_calls_no_model(pulse, config, model):
    pulse("mood", "set", "warmth=0.2")
    pulse("mood", "pause")
    pulse("buffer", "user", INSULT)
    record = beat(config, now=time.time() + DAY)
    assert (record.outcome, record.dims["warmth"], model.requests) == ("paused", 0.2, [])
    pulse("mood", "resume")
    assert beat(config, now=time.time() + 4 * HOUR).dims["warmth"] == pytest.approx(0.425, abs=0.01)


def test_why_names_the_beats_the_themes_and_the_people(pulse, config):
    assert "at the baseline" in pulse("why").out
    for number in range(4):
        pulse("buffer", "user", f"{INSULT} {number}", "--author", "troll\x1b")
        beat(config, now=time.time() - (4 - number) * BEAT, chance=lambda: 0.0)
    out = pulse("why").out
    for told in ("agreeableness down", "insult (4)", "20 minutes ago", "triggered", "accounts for"):
        assert told in out
    assert "troll" in out
    assert "idiot" not in out
    assert "\x1b" not in out


def test_why_looks_past_a_reset_that_was_undone(pulse, config):
    pulse("buffer", "user", INSULT)
    beat(config, chance=lambda: 0.0)
    pulse("mood", "reset")
    pulse("mood", "undo")
    out = pulse("why").out
    assert "insult triggered a full shift" in out
    assert "reset" not in out


def test_why_breaks_lines_between_words_only_in_a_terminal(pulse, monkeypatch):
    pulse("mood", "set", "warmth=0.1", "snark=0.9")
    monkeypatch.setenv("COLUMNS", "40")
    piped = pulse("why").out
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    shown = pulse("why").out
    assert shown.split() == piped.split()
    assert len(shown.splitlines()[0]) <= 40 < len(piped.splitlines()[0])


def test_mood_alone_asks_only_for_its_verb(pulse):
    assert pulse("mood").refused("required: verb (see")


def test_help_takes_a_command_and_fits_80_columns(pulse, capfd):
    with pytest.raises(SystemExit):
        pulse("help", "simulate")
    out = capfd.readouterr().out
    assert out.startswith("usage: pulse simulate")
    assert max(map(len, out.splitlines())) <= 80


def test_history_gives_sparklines_or_json(pulse, config):
    assert pulse("history", "--json").json() == []
    pulse("mood", "set", "warmth=0")
    for hour in range(30):
        beat(config, now=time.time() + hour * HOUR)
    assert len(pulse("history", "--json").json()) == 31
    assert len(pulse("history", "--json", "--hours", "2.5").json()) == 3
    [line] = [
        line for line in pulse("history", "--hours", "99").out.splitlines() if line.startswith("warmth")
    ]
    assert line.split()[1].startswith("▁")
    assert line.split()[1].endswith("█")


def test_forget_leaves_no_trace_of_a_person_and_everything_of_the_others(pulse, config, workspace):
    def chat(count):
        for number in range(count):
            pulse("buffer", "user", f"xyzzy {INSULT} {number}", "--author", "mallory")
            pulse("buffer", "assistant", "you said xyzzy")
            pulse("buffer", "user", f"thanks {number}", "--author", "ada")

    chat(2)
    beat(config)
    chat(2)
    for path in (config.paths.pulse_state, config.paths.heartbeat_buffer):
        path.write_bytes(path.read_bytes()[:-5])
    beat(config)
    chat(10)

    pulse("route", "--session", "s", "--author", "mallory", "--message", "wtf is this")
    assert "1 router profile(s), 20 message(s)" in pulse("forget", "mallory").out
    assert list(workspace.rglob("user_profile.json")) == []
    left = b"".join(path.read_bytes() for path in workspace.rglob("*") if path.is_file())
    assert b"mallory" not in left
    assert b"xyzzy" not in left
    assert b"thanks 1" in next(workspace.rglob("heartbeat-buffer.json.damaged-*")).read_bytes()
    record = beat(config)
    assert (record.read, list(record.people)) == (10, ["ada"])
    assert "Nothing is stored" in pulse("forget", "mallory").out
    assert "Nothing is stored" in pulse("forget", "user").out


CHAT = [
    {"at": "2026-03-01T09:00:00Z", "role": "user", "text": INSULT, "author": 7},
    {"at": "2026-03-01T09:59:00Z", "role": "assistant", "text": "Noted."},
]


def test_simulate_gives_a_beat_for_every_five_minutes_and_touches_nothing(pulse, workspace):
    log = "\n".join(map(json.dumps, CHAT))
    beats = pulse("simulate", "-", "--json", "--seed", 3, stdin=log).lines()
    assert [record["read"] for record in beats] == [1] + [0] * 10 + [1]
    assert pulse("simulate", "-", "--json", "--seed", 3, stdin=json.dumps(CHAT[::-1])).lines() == beats
    assert "ruffles" in pulse("simulate", "-", "--preset", "stoic", stdin=log).out
    assert not workspace.exists()


def test_simulate_sends_a_log_to_a_hosted_model_only_when_told_to(pulse, model, monkeypatch):
    def appraiser(*flags):
        result = pulse("simulate", "-", "--json", *flags, stdin=json.dumps(CHAT[0]))
        return result.json()["appraiser"], "--model" in result.err

    assert (appraiser(), appraiser("--offline")) == (("model", False), ("offline", False))
    monkeypatch.setenv("PULSE_BASE_URL", "https://hosted.example/v1")
    assert appraiser() == ("offline", True)


@pytest.mark.parametrize(
    "at",
    [
        "2026-03-01 09:00",
        "2026-03-01T10:00:00+01:00",
        "2026/03/01 09:00:00",
        "1 Mar 2026 09:00",
        "Sun, 01 Mar 2026 09:00:00 GMT",
        "2026-03-01 09:00:00 UTC",
        1772355600,
        "1772355600000",
    ],
)
def test_simulate_reads_dates_as_people_write_them(pulse, at):
    record = pulse("simulate", "-", "--json", stdin=json.dumps({"at": at, "text": "hi"})).json()
    assert record["at"].startswith("2026-03-01T09:05:00")


@pytest.mark.parametrize(("at", "told"), [("01/03/2026 09:00", "line 2: at"), (0, "spans more than")])
def test_simulate_does_not_guess_at_a_doubtful_date(pulse, at, told):
    log = json.dumps(CHAT[0]) + "\n" + json.dumps({"at": at, "text": "hi"})
    assert pulse("simulate", "-", stdin=log).refused(told)
