import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import router
from router.payload import SPANS, age_profile, check_record, time_of


@pytest.mark.parametrize("key", SPANS)
def test_ageing_a_profile_equals_routing_that_many_plain_turns(key):
    stored = routed = {"turns": 19, "strong_language": 0.5}
    for _ in range(3):
        routed = router.host({"message": "rename it", key: routed})["memory"][f"proposed_{key}"]
    assert age_profile(key, stored, 3) == pytest.approx(routed, abs=0.001)


@pytest.mark.parametrize("name", ["last_state", *SPANS])
def test_a_record_from_a_newer_router_is_refused(name):
    with pytest.raises(router.InputError, match="upgrade"):
        check_record(name, {"version": 2})


@pytest.mark.parametrize(
    ("payload", "time"), [({}, None), ({"runtime": {"now": "1970-01-01T00:01:00Z"}}, 60)]
)
def test_a_payloads_time(payload, time):
    assert time_of(payload) == time


def test_the_package_works_under_another_name(tmp_path):
    shutil.copytree(Path(router.__file__).parent, tmp_path / "renamed")
    (tmp_path / "router.py").write_text("raise SystemExit(3)")
    script = "import renamed, renamed.__main__; print(renamed.explain({'message': 'stop'})['mode'])"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "urgent\n"
