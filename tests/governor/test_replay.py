import gzip
import json
import subprocess
import sys

import pytest

from governor import lines
from governor.__main__ import main

CALL = {"tool": "ls", "args": "", "result": "é", "error": None}
RUNS = "".join(
    json.dumps(run, ensure_ascii=False) + "\n"
    for run in ({"id": "stuck", "steps": [CALL] * 9}, {"id": "brief", "steps": [CALL]})
)
VERDICTS = [
    {"id": "stuck", "halted_at": 3, "failure": "STAGNATION"},
    {"id": "brief", "halted_at": None, "failure": None},
]


@pytest.fixture
def replay(tmp_path, capsys):
    def run(data, *flags):
        (tmp_path / "runs").write_bytes(data)
        code = main(["replay", str(tmp_path / "runs"), *flags])
        out, err = capsys.readouterr()
        return code, [json.loads(line) for line in out.splitlines()], err

    return run


@pytest.mark.parametrize(
    "data",
    [
        RUNS.encode(),
        gzip.compress(RUNS.encode()),
        RUNS.encode("utf-8-sig"),
        RUNS.encode("utf-16"),
        RUNS.encode("utf-16-be"),
        RUNS.encode("cp1252"),
        RUNS.replace("\n", "\r\n\r\n").encode(),
    ],
    ids=["plain", "gzip", "bom", "utf-16", "unmarked utf-16", "cp1252", "crlf and blank lines"],
)
def test_each_run_gets_a_verdict_however_the_file_was_saved(replay, data):
    assert replay(data) == (0, VERDICTS, "")


def test_the_profile_is_chosen_by_name(replay):
    searches = [{"tool": "grep", "args": str(i), "result": ""} for i in range(40)]
    data = json.dumps({"id": 1, "steps": searches}).encode()
    assert replay(data, "--profile", "CONSERVATIVE")[1][0]["halted_at"] == 11


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{oops", "not valid JSON"),
        ("[]", "not a JSON object"),
        ('{"id": 1}', '"steps"'),
        ('{"steps": [{"tool": "a"}, 7]}', "step 2"),
        ('{"steps": [{"tool": "a", "tokens": NaN}]}', "tokens"),
        ('{"steps": ' + "[" * 200 + "]" * 200 + "}", "nested"),
        ("[" * 100_000, "nested"),
    ],
    ids=range(7),
)
def test_a_bad_line_is_named_by_number(replay, line, cause):
    code, verdicts, err = replay(f"{RUNS}\n{line}\n".encode())
    assert (code, verdicts, err.count("\n")) == (2, VERDICTS, 1)
    assert "line 4: " in err
    assert cause in err


def test_an_endless_line_is_refused(replay, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE", 2**20)
    assert "line 1: longer than 1 MiB" in replay(b"x" * 2**21)[2]


def test_a_missing_or_truncated_file_is_one_line(replay, tmp_path, capsys):
    assert replay(gzip.compress(RUNS.encode())[:30])[0] == 2
    assert main(["replay", str(tmp_path / "absent")]) == 2
    assert capsys.readouterr().err.endswith("absent: No such file or directory\n")


def test_it_runs_as_a_module_on_stdin():
    command = [sys.executable, "-m", "governor", "replay", "-"]
    done = subprocess.run(command, input=RUNS.encode(), capture_output=True, check=True)
    assert [json.loads(line) for line in done.stdout.splitlines()] == VERDICTS
