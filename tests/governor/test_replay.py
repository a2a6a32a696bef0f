import gzip
import json
import subprocess
import sys

import pytest

from governor import lines
from governor.__main__ import main

CALL = {"tool": "ls", "args": "é", "result": "a", "error": None}
RUNS = "".join(
    json.dumps(run, ensure_ascii=False) + "\n"
    for run in ({"id": "stuck", "steps": [CALL] * 9}, {"id": "brief", "steps": [CALL]})
)
VERDICTS = [
    {"id": "stuck", "halted_at": 6, "failure": "STAGNATION"},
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
    assert replay(data, "--profile", "CONSERVATIVE")[1][0]["halted_at"] == 27


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{oops", "not valid JSON"),
        ("[]", "not a JSON object"),
        ('{"id": 1}', '"steps"'),
        ('{"steps": [{"tool": "a"}, 7]}', "step 2"),
        ('{"steps": [{"tool": "a", "tokens": NaN}]}', "tokens"),
        ("[" * 100_000, "nested"),
    ],
    ids=range(6),
)
def test_a_bad_line_is_named_by_number(replay, line, cause):
    code, verdicts, err = replay(f"{RUNS}\n{line}\n".encode())
    assert (code, verdicts, err.count("\n")) == (2, VERDICTS, 1)
    assert "line 4: " in err
    assert cause in err


@pytest.mark.parametrize(
    "line",
    ['{"id": %s, "steps": []}', '{"steps": [%s]}', '{"steps": [{"tool": "bash", "args": {"command": %s}}]}'],
)
def test_a_line_near_the_recursion_limit_is_judged_or_refused_in_one_line(replay, line):
    for depth in range(sys.getrecursionlimit() - 100, sys.getrecursionlimit(), 2):
        code, _, err = replay((line % ("[" * depth + "]" * depth)).encode())
        assert (code, err.count("\n")) in ((0, 0), (2, 1))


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


def test_a_step_may_give_its_round_and_kind(replay):
    together = [{**CALL, "round": "r1"}] * 9
    cancelled = [{**CALL, "kind": "cancelled"}] * 9
    data = "".join(json.dumps({"steps": steps}) + "\n" for steps in (together, cancelled)).encode()
    assert [verdict["halted_at"] for verdict in replay(data)[1]] == [None, None]


def replay_under_cap(path, mebibytes):
    resource = pytest.importorskip("resource")
    return subprocess.run(
        [sys.executable, "-m", "governor", "replay", path],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (mebibytes << 20,) * 2),
    )


linux_only = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the cap is not enforced")


@linux_only
@pytest.mark.parametrize(
    "step", ['{"tool": "cat", "result": {"out": "%s"}}', '{"tool": "bash", "args": "%s"}']
)
def test_a_60_mb_line_is_judged_in_256_mib(tmp_path, step):
    (tmp_path / "big").write_text('{"steps": [' + step % ("word 1234 " * 6_000_000) + "]}\n")
    done = replay_under_cap(tmp_path / "big", 256)
    assert (done.returncode, json.loads(done.stdout)["halted_at"]) == (0, None)


@linux_only
def test_a_60_mb_line_from_a_joined_file_needs_no_more_memory(tmp_path):
    big = json.dumps({"steps": [{"tool": "cat", "result": "word " * 12_000_000}]})
    (tmp_path / "big").write_text(f"{RUNS}\ufeff{big}\n", encoding="utf-8")
    done = replay_under_cap(tmp_path / "big", 256)
    assert (done.returncode, done.stdout.count("\n")) == (0, 3)


@linux_only
@pytest.mark.parametrize(("items", "cause"), [(23_000_000, "longer than 64 MiB"), (5_000_000, "too large")])
def test_a_line_that_cannot_be_held_is_refused_in_one_line(tmp_path, items, cause):
    (tmp_path / "big").write_text('{"steps": [' + "{}," * items + "{}]}\n")
    done = replay_under_cap(tmp_path / "big", 128)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert f"line 1: {cause}" in done.stderr
