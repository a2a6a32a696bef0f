import json

import pytest

FILES = ["calibration_state.json", "last_state.json", "user_profile.json"]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_host_passes_only_the_message(pulse):
    assert pulse("route", "--session", "a", "--message", "the upload fails").json()["mode"] == "neutral"
    pulse("route", "--session", "a", "--message", "-_- still failing")
    third = pulse("route", "--session", "a", stdin='{"message": "the upload fails"}').json()
    assert "repeat_failure_pressure" in third["route_reasons"]


@pytest.mark.parametrize("message", ["--", "--help", "--message"])
def test_a_message_may_look_like_a_flag(pulse, message):
    assert pulse("route", "--no-persist", "--message", message).json()["mode"] == "neutral"


def test_a_store_dir_without_a_session_holds_the_three_files(pulse, tmp_path, workspace):
    event = tmp_path / "event.json"
    event.write_text(json.dumps({"message": "prove it"}), encoding="utf-16")
    assert pulse("route", "--event", event, "--store-dir", tmp_path / "store").json()["mode"] == "skeptical"
    assert sorted(path.name for path in (tmp_path / "store").glob("*.json")) == FILES
    assert not workspace.exists()


def test_no_persist_reads_the_store_and_leaves_it_alone(pulse, workspace):
    pulse("route", "--session", "a", "--no-persist", "--message", "ok")
    assert not workspace.exists()
    pulse("route", "--session", "a", "--message", "works now, thanks")
    before = contents(workspace)
    assert pulse("route", "--session", "a", "--no-persist", "--message", "ok").json()["satisfaction_lock"][
        "active"
    ]
    assert contents(workspace) == before


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("damage", ["{", "[]", ""])
def test_a_damaged_store_is_refused_unless_ignored(pulse, tmp_path, name, damage):
    (tmp_path / name).write_text(damage)
    args = ("route", "--store-dir", tmp_path, "--message", "ok")
    assert pulse(*args).refused(name, "--ignore-bad-store")
    assert (tmp_path / name).read_text() == damage
    assert pulse(*args, "--ignore-bad-store").code == 0
    assert pulse(*args).code == 0


def test_a_newer_store_is_never_set_aside(pulse, tmp_path):
    (tmp_path / "last_state.json").write_text('{"version": 2}')
    assert pulse("route", "--store-dir", tmp_path, "--ignore-bad-store", "--message", "ok").refused("upgrade")


@pytest.mark.parametrize(
    ("stdin", "cause"),
    [
        ("{", "not valid JSON"),
        ("{}", "message"),
        ('{"message": "", "runtime": {"bug_retries": []}}', "bug_retries"),
    ],
)
def test_a_bad_event_is_refused_and_stores_nothing(pulse, workspace, stdin, cause):
    assert pulse("route", "--session", "a", stdin=stdin).refused(cause)
    assert not list(workspace.rglob("*.json"))
