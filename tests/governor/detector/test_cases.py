"""Model-written loops and look-alikes, each with what to `expect` and `why`."""

import gzip
import json
from pathlib import Path

import pytest

from governor import Run

LINES = gzip.decompress(Path(__file__).with_name("cases.jsonl.gz").read_bytes()).splitlines()
ALLOWED = {
    "quiet": [{"go"}],
    "go": [{"go"}, {"go", "warn"}],
    "warn": [{"go", "warn"}, {"go", "warn", "halt"}],
    "halt": [{"go", "warn", "halt"}],
}


@pytest.mark.parametrize("case", list(map(json.loads, LINES)), ids=lambda case: case["id"])
def test_a_case_ends_as_expected_though_the_run_is_saved_between_calls(case):
    run, taken = Run(), set()
    for step in case["steps"]:
        call = (step[key] for key in ("tool", "args", "result", "error"))
        taken.add(run.record(*call, round=step.get("round")).action)
        run.restore(run.save())
    assert taken in ALLOWED[case["expect"]], case["why"]
