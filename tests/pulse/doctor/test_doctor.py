import os
import time

import discord.http
import pytest

from pulse import heartbeat
from pulse.appraisal import offline
from pulse.base.clock import HOUR
from pulse.config import HOSTS
from pulse.install import cron, hermes, systemd
from pulse.store.daemons import BridgeState, BridgeStore, bridge_lock, daemon_lock, fingerprint
from pulse.store.files import aside_name, file_lock
from pulse.store.usage import UsageStore
from support.discord_server import DiscordServer
from support.host_settings import CLAUDE_CODE, CODEX, HERMES, OPENCLAW, each
from support.model_server import answer, completion, verdict
from support.schedulers import Schedulers


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.setattr(systemd, "_LINGERING", tmp_path / "no" / "logind")
    return Schedulers(tmp_path / "bin", monkeypatch)


class Report:
    def __init__(self, result):
        self.code, self.text, self.findings = result.code, result.out, result.json()["findings"]
        assert (result.err, result.json()["ok"]) == ("", result.code == 0)
        assert all(finding["mend"] for finding in self.findings if finding["level"] != "ok")
        self.amiss = {
            finding["subject"]: finding["level"] for finding in self.findings if finding["level"] != "ok"
        }

    def __getitem__(self, subject):
        return " ".join(
            "{level}: {detail} ({mend})".format(**f) for f in self.findings if f["subject"] == subject
        )


@pytest.fixture
def doctor(pulse):
    return lambda *flags: Report(pulse("doctor", "--json", *flags))


@pytest.fixture
def dotenv(workspace):
    def write(text, mode=0o600):
        workspace.mkdir(mode=0o700, exist_ok=True)
        (workspace / ".env").write_text(text)
        (workspace / ".env").chmod(mode)

    return write


def test_a_fresh_account_is_not_broken_and_is_left_untouched(doctor, workspace, scratch_home):
    report = doctor()
    assert (report.code, report.amiss) == (0, {"scheduler": "warning", "beats": "warning"})
    assert not workspace.exists()
    assert list(scratch_home.iterdir()) == []


@pytest.mark.parametrize("scheduler", ["cron", "systemd"])
def test_a_working_set_up_without_presence_or_a_model_is_all_ok(pulse, doctor, scheduler):
    for command in (["init"], ["install", scheduler], ["beat"], ["buffer", "user", "hello"]):
        pulse(*command)
    report = doctor("--online")
    assert (report.code, report.amiss) == (0, {})
    assert report[scheduler].startswith("ok")
    assert "1 unread" in report["beats"]


def test_the_text_gives_each_mend_and_how_to_aim_it(pulse, workspace):
    out = pulse("doctor", "--workspace", workspace).out
    assert "fix: run `pulse install cron`" in out
    assert out.endswith(
        f"0 broken, 2 to look at.\nAdd --workspace {workspace} to each pulse command above.\n"
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [('{"preset": }', "not valid JSON"), ('{"presett": "stoic"}', "the nearest is preset")],
)
def test_a_bad_config_is_a_finding(doctor, dotenv, workspace, content, cause):
    dotenv("PULSE_API_KEY=sk-1", 0o644)
    (workspace / "config.json").write_text(content)
    report = doctor()
    assert (report.code, report.amiss) == (1, {"config": "broken", "secrets": "warning"})
    assert cause in report["config"]


def test_a_bad_dotenv_is_named_with_its_line(doctor, dotenv):
    dotenv("\nsk-pasted-alone\n")
    report = doctor()
    assert report.code == 1
    assert "line 2" in report["model"]
    assert "sk-pasted" not in report.text


def test_a_check_that_raises_does_not_hide_the_rest(doctor, monkeypatch):
    def explode(installer):
        raise KeyError("sk-secret")

    monkeypatch.setattr(hermes.Hermes, "findings", explode)
    report = doctor()
    assert report.amiss == {"hermes": "broken", "scheduler": "warning", "beats": "warning"}
    assert "sk-secret" not in report.text


def test_a_scheduler_that_could_not_be_checked_does_not_count_as_installed(pulse, doctor, monkeypatch):
    pulse("install", "systemd")
    monkeypatch.setattr(cron.Cron, "findings", lambda installer: 1 / 0)
    assert doctor().amiss == {"cron": "broken", "beats": "warning"}


def test_an_installed_host_is_reported(pulse, doctor):
    assert doctor()["claude-code"] == ""
    pulse("install", "claude-code")
    assert doctor()["claude-code"]


@each(CLAUDE_CODE, CODEX, HERMES, OPENCLAW)
def test_a_hosts_unreadable_settings_are_broken_only_once_pulse_is_installed(pulse, doctor, host):
    host.save("{[")
    assert doctor().code == 0
    host.save()
    pulse("install", host.name)
    host.save("{[" + host.path.read_text())
    report = doctor()
    assert report.amiss[host.name] == "broken"
    assert str(host.path) in report[host.name]
    assert "sk-secret" not in report.text


def test_a_state_from_a_later_release_is_named(doctor, configure):
    configure().paths.pulse_state.write_text('{"version": 99}')
    assert "upgrade Pulse" in doctor()["mood"]


@pytest.mark.parametrize(
    "name", ["care/a.json", "familiarity/a.json", "hosts/codex-halted.json", "router/a/b/last_state.json"]
)
def test_a_damaged_file_is_found_in_any_folder_and_so_is_its_copy_once_set_aside(doctor, workspace, name):
    path = workspace / name
    path.parent.mkdir(parents=True)
    path.write_text("{")
    assert f"1 file(s) are damaged, such as {path}" in doctor()["files"]
    aside = path.rename(aside_name(path))
    assert f"1 damaged file(s) were set aside, such as {aside}" in doctor()["files"]


def test_a_path_that_cannot_be_written_is_broken(doctor, configure, workspace):
    configure(paths={"log": "logs/pulse.log"})
    (workspace / "logs").touch()
    assert doctor().amiss["files"] == "broken"


@pytest.mark.parametrize(
    ("name", "content", "mode", "folder_mode", "level"),
    [
        (".env", "PULSE_API_KEY=sk-1", 0o644, 0o755, "broken"),
        (".env", "export DISCORD_TOKEN = 'abc'", 0o640, 0o750, "broken"),
        (".env", "PULSE_API_KEY=sk-1", 0o644, 0o700, "warning"),
        (".env", "PULSE_API_KEY=sk-1", 0o600, 0o755, None),
        (".env", "PULSE_API_KEY=\nPULSE_MODEL=small\n", 0o644, 0o755, None),
        ("config.json", '{"token": "abc"}', 0o644, 0o755, "broken"),
        ("config.json", '{"token": "YOUR_DISCORD_BOT_TOKEN"}', 0o644, 0o755, None),
    ],
)
def test_a_secret_is_broken_only_if_others_can_read_it(
    doctor, workspace, name, content, mode, folder_mode, level
):
    workspace.mkdir()
    (workspace / name).write_text(content)
    (workspace / name).chmod(mode)
    workspace.chmod(folder_mode)
    report = doctor()
    assert report.amiss.get("secrets") == level
    assert (f"chmod 600 {workspace / name}" in report["secrets"]) == bool(level)


@pytest.mark.parametrize("name", ["MINIMAX_API_KEY", "DISCORD_TOKEN"])
def test_a_key_that_only_this_shell_has_is_found(doctor, dotenv, monkeypatch, name):
    monkeypatch.setenv(name, "secret-1")
    assert name in doctor()["environment"]
    dotenv(f"{name}=secret-0")
    report = doctor()
    assert name in report["environment"]
    assert "secret-" not in report.text
    dotenv(f"{name}=secret-1")
    assert doctor()["environment"] == ""


def test_two_schedulers_are_found(pulse, doctor, config):
    pulse("install", "cron")
    with file_lock(daemon_lock(config.paths), wait=0):
        assert "`pulse run` is running, so beats come twice" in doctor()["scheduler"]
    pulse("install", "systemd")
    assert "both cron and systemd" in doctor()["scheduler"]


def test_a_daemon_counts_as_a_scheduler_while_it_lives(doctor, config):
    with file_lock(daemon_lock(config.paths), wait=0):
        assert doctor()["scheduler"].startswith("ok")
    assert "none is installed" in doctor()["scheduler"]


@pytest.mark.parametrize("scheduler", ["cron", "systemd"])
def test_a_scheduler_that_never_runs_a_beat_is_broken_in_time(pulse, doctor, config, scheduler):
    pulse("install", scheduler)
    assert doctor().amiss == {"beats": "warning"}
    os.utime(config.paths.log, (time.time() - HOUR,) * 2)
    assert doctor().amiss == {"beats": "broken"}


def test_stopped_beats_point_to_the_installed_scheduler(pulse, doctor, config):
    heartbeat.beat(config, now=time.time() - 3 * HOUR)
    pulse("install", "cron")
    report = doctor()
    assert (report.code, report.amiss) == (1, {"beats": "broken"})
    assert "3 hours ago" in report["beats"]
    assert "cron daemon is running" in report["beats"]


@pytest.mark.parametrize(
    ("running", "condition", "age", "refused", "expected"),
    [
        (True, "connected", 3 * HOUR, "", "ok: connected for 3 hours"),
        (True, "connecting", 5, "", "warning: not connected"),
        (True, "connecting", 3 * HOUR, "", "broken: not connected for 3 hours: why"),
        (False, "connected", 5, "", "warning: there is a token, but no bridge"),
        (False, "refused", 3 * HOUR, "current", "broken: stopped 3 hours ago: why"),
        (False, "refused", 5, "replaced", "warning: there is a token, but no bridge"),
    ],
)
def test_presence_is_judged_by_its_lock_and_its_record(
    doctor, configure, running, condition, age, refused, expected
):
    paths = configure(token="current").paths
    BridgeStore(paths).record(BridgeState(condition, time.time() - age, "why", fingerprint(refused)))
    with file_lock(bridge_lock(paths) if running else paths.memory / "other.lock", wait=0):
        assert doctor()["presence"].startswith(expected)


def test_a_bridge_beside_openclaws_plugin_is_broken(doctor, configure):
    paths = configure(token="abc", presence={"via": "openclaw"}).paths
    assert doctor()["presence"].startswith("ok")
    with file_lock(bridge_lock(paths), wait=0):
        assert "conflicts" in doctor()["presence"]


def test_online_calls_once_in_back_off_and_past_the_cap_and_ends_the_back_off(
    pulse, doctor, model, configure
):
    paths = configure(model={"daily_calls": 1}).paths
    model.script(answer(401, {}), verdict())
    pulse("buffer", "user", "a private matter")
    pulse("beat")
    state = paths.pulse_state.read_bytes()
    assert "the key was refused" in doctor()["model"]
    assert len(model.requests) == 1

    report = doctor("--online")
    assert (report.code, len(model.requests)) == (0, 2)
    assert "private" not in str(model.requests[1])
    usage = UsageStore(paths).usage
    assert (usage.today(time.time()), usage.wait_left(time.time())) == ((2, 321), 0)
    assert paths.pulse_state.read_bytes() == state


PLAIN, THANKS = {"deltas": {}}, {"deltas": {"warmth": 0.05}, "emotional_themes": ["gratitude"]}
INSULT, SORROW = {"deltas": {}, "nastiness": 4}, {"deltas": {}, "emotional_themes": ["sadness"]}


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ([PLAIN, THANKS, INSULT, PLAIN, SORROW], "ok: the model read 5 of 5"),
        ([THANKS, THANKS, INSULT, THANKS, SORROW], "misread 2 of 5 known sentences, and the encoder 0"),
        ([PLAIN] * 5, "warning: the model judges worse than the encoder: it misread 3"),
        ([PLAIN], "warning: of 5 known sentences, the model left out 4"),
    ],
)
def test_online_says_when_the_model_judges_worse_than_the_encoder(doctor, model, entries, expected):
    model.script(completion({"messages": entries}))
    report = doctor("--online")
    assert expected in report["judgement"]
    assert (report.code, len(model.requests)) == (0, 1)


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_a_coding_host_needs_no_scheduler_until_its_mood_is_on(pulse, doctor, configure, host):
    pulse("install", host)
    assert not doctor().amiss.keys() & {"scheduler", "beats"}
    assert pulse("status", "--json").json()["warnings"] == []

    configure(hosts={host: {"mood": True}})
    assert doctor().amiss.keys() >= {"scheduler", "beats"}


@pytest.mark.parametrize("host", ["openclaw", "hermes"])
def test_a_host_with_a_mood_needs_a_scheduler_beside_a_coding_host_before_its_first_message(
    pulse, doctor, host
):
    pulse("install", "codex")
    pulse("install", host)
    assert doctor().amiss.keys() >= {"scheduler", "beats"}


def test_a_message_for_the_mood_needs_a_scheduler_beside_a_coding_host(pulse, doctor):
    pulse("install", "codex")
    pulse("buffer", "user", "hello")
    assert doctor().amiss.keys() >= {"scheduler", "beats"}


def test_private_talk_gets_the_companion_hint_once_openclaw_shows_the_status(pulse, doctor):
    pulse("buffer", "user", "thank you", "--private", "--author", "ada")
    pulse("beat")
    assert "companion" not in doctor().amiss
    OPENCLAW.save("{channels: {discord: {}}}")
    pulse("install", "openclaw")
    assert "the Discord status does not move" in doctor()["companion"]


def test_online_names_a_failure_and_starts_no_back_off(doctor, model, config):
    model.script(answer(402, {"error": model.key}))
    report = doctor("--online")
    assert (report.code, len(model.requests)) == (1, 1)
    assert "no balance" in report["model call"]
    assert model.key not in report.text
    assert UsageStore(config.paths).usage.failures == 0


def test_a_good_key_in_this_shell_does_not_excuse_the_schedulers_bad_one(
    pulse, doctor, model, dotenv, monkeypatch
):
    dotenv(f"PULSE_BASE_URL={model.url}\nPULSE_MODEL=scripted\nPULSE_API_KEY=bad\n")
    model.script(answer(401, {}), verdict())
    monkeypatch.delenv("PULSE_API_KEY")
    pulse("buffer", "user", "hello")
    pulse("beat")
    monkeypatch.setenv("PULSE_API_KEY", model.key)
    report = doctor("--online")
    assert report["model call"].startswith("ok")
    assert (report.amiss["model"], report.amiss["environment"]) == ("broken", "warning")


@pytest.mark.parametrize(
    ("token", "is_up", "expected"),
    [
        (DiscordServer.token, True, "ok: the token is that of pulsebot"),
        ("wrong", True, "broken: Discord refused the bot's token (copy a new one"),
        (DiscordServer.token, False, "broken: the token is unchecked: Discord could not be reached"),
    ],
)
def test_online_checks_the_token_without_a_login(doctor, dotenv, monkeypatch, token, is_up, expected):
    dotenv(f"DISCORD_TOKEN={token}")
    with DiscordServer() as server:
        monkeypatch.setattr(discord.http.Route, "BASE", server.api)
        if is_up:
            server.open()
        assert doctor("--online")["discord"].startswith(expected)
    assert server.dialled == []


@pytest.mark.parametrize("host", HOSTS)
def test_a_failed_hook_is_told_whether_or_not_its_host_was_installed(doctor, pulse, host):
    pulse("hook", host, stdin="garbage")
    report = doctor()
    assert report.amiss[host] == "warning"
    assert "not valid JSON" in report[host]


def test_it_says_why_the_encoder_cannot_load(pulse, monkeypatch, tmp_path):
    monkeypatch.setattr(offline, "FOLDER", tmp_path)
    monkeypatch.setattr(offline, "load", offline.load.__wrapped__)
    result = pulse("doctor", "--json")
    [finding] = [one for one in result.json()["findings"] if one["subject"] == "encoder"]
    assert (result.code, finding["level"]) == (1, "broken")
    assert str(tmp_path) in finding["detail"]

    pulse("buffer", "user", "thank you")
    pulse("beat")
    assert "messages are left unread because" in pulse("status").out
