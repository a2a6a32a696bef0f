import json
import os
import subprocess
import sys

import pytest

import router
from router.cli import main

PAYLOAD = {"message": "还是不行", "runtime": {"bug_retries": 2}}


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *args: (main(args), *capfd.readouterr())


def process(*args, **options):
    command = [sys.executable, "-m", "router", *args]
    return subprocess.run(command, capture_output=True, check=True, timeout=60, **options).stdout


def test_json_on_stdin_gives_the_same_contract_in_any_locale(tmp_path):
    locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    out = process("host", input=json.dumps(PAYLOAD).encode(), env=locale, cwd=tmp_path)
    assert json.loads(out) == router.host(PAYLOAD)
    assert not list(tmp_path.iterdir())


def test_a_message_flag_never_waits_on_an_open_stdin():
    reader, writer = os.pipe()
    with open(reader) as stdin, open(writer, "w"):
        assert (
            json.loads(process("host", "--message", "-_- still broken", stdin=stdin))["mode"] == "frustrated"
        )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_files_are_read_as_people_save_them(run, tmp_path, encoding):
    text = json.dumps(PAYLOAD, ensure_ascii=False, indent=2).replace("\n", "\r\n")
    (tmp_path / "turn.json").write_bytes(text.encode(encoding))
    assert json.loads(run("host", "--input", "turn.json")[1]) == router.host(PAYLOAD)


def test_each_part_may_come_from_its_own_file(run, tmp_path):
    parts = {
        "history": [{"role": "user", "text": "the build fails"}],
        "runtime": {"queue_depth": 5},
        "last_state": {"at": 5, "needs": {"evidence": 0.8}},
        "calibration_state": {"turns": 7},
    }
    flags = ["--message=ok", "--now", "9", "--include-raw-emotion", "--pretty", "--output", "out/c.json"]
    for flag, (name, part) in zip(("history", "runtime", "state", "calibration"), parts.items(), strict=True):
        (tmp_path / name).write_text(json.dumps(part))
        flags += [f"--{flag}-file", name]
    assert run("host", *flags) == (0, "", "")
    expected = router.host({"message": "ok", "now": 9, "include_raw_emotion": True, **parts})
    assert json.loads((tmp_path / "out/c.json").read_text()) == expected


def test_explain_prints_the_cues(run):
    assert json.loads(run("explain", "--message", "prove it")[1])["cues"][0]["family"] == "evidence"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"message": ', "not valid JSON at line 1"),
        (b"[]", "must be a JSON object"),
        (b"", "empty"),
        (b"{}", "message is missing"),
        (b'{"message": "caf\xe9"}', "save it as UTF-8"),
        (b'{"message": "", "runtime": {"bug_retries": "x"}}', "bug_retries must be a finite number"),
        (b"[" * 100_000, "nested too deeply"),
        (b" " * (16 * 2**20 + 1), "larger than 16 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_payload_gets_one_line_and_exit_2(run, tmp_path, content, cause):
    (tmp_path / "turn.json").write_bytes(content)
    code, out, err = run("host", "--input", "turn.json")
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert cause in err


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ([], "required: host|explain"),
        (["host", "--input", "gone\n.json"], "No such file"),
        (["host", "--message"], "--message: expected one argument"),
        (["host", "--loud"], "unrecognized arguments: --loud"),
    ],
)
def test_bad_arguments_get_one_line_and_exit_2(run, args, cause):
    code, out, err = run(*args)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert cause in err


@pytest.mark.parametrize("message", ["-_-", "--", "--help", "--message", ""])
def test_a_message_may_look_like_a_flag(run, message):
    assert json.loads(run("host", "--message", message)[1]) == router.host({"message": message})


def test_a_saved_contract_serves_as_the_next_turns_state(run, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    run("host", "--message", "works now, thanks", "--output=~/last.json")
    assert (tmp_path / "home/last.json").exists()
    out = run("host", "--message", "ok", "--state-file=~/last.json", "--calibration-file=~/last.json")[1]
    assert json.loads(out)["satisfaction_lock"]["active"]
    assert json.loads(out)["memory"]["proposed_calibration_state"]["turns"] == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"message": "a",\n}', "trailing comma"),
        ('{// mine\n"message": "a"}', "comments"),
        ("```\n{}\n```", "fence"),
    ],
)
def test_a_slip_in_a_typed_file_is_named(run, tmp_path, text, cause):
    (tmp_path / "turn.json").write_text(text)
    code, _, err = run("host", "--input", "turn.json")
    assert code == 2
    assert cause in err


@pytest.mark.parametrize("flag", ["--input", "--history-file", "--runtime-file"])
def test_the_output_never_replaces_an_input(run, tmp_path, flag):
    (tmp_path / "in.json").write_text("{}")
    (tmp_path / "link.json").symlink_to("in.json")
    code, _, err = run("host", "--message", "ok", flag, "in.json", "--output", "link.json")
    assert (code, "being read" in err, (tmp_path / "in.json").read_text()) == (2, True, "{}")
