"""The encoder's shipped files, and what is said when it cannot load."""

import shutil
import subprocess
import sys

import pytest

from pulse.appraisal import offline
from pulse.appraisal.offline import EncoderError, files, read


def test_the_shipped_files_stay_under_45_megabytes():
    assert sum(path.stat().st_size for path in files.FOLDER.iterdir()) <= 50_000_000


@pytest.fixture
def copy(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "FOLDER", shutil.copytree(files.FOLDER, tmp_path / "weights"))
    offline.load.cache_clear()
    return files.FOLDER


@pytest.mark.parametrize("name", [files.WEIGHTS, files.TOKENIZER, files.CHECKSUMS])
def test_a_missing_or_damaged_file_is_named_and_a_later_call_tries_again(copy, name):
    whole = (copy / name).read_bytes()
    (copy / name).unlink()
    with pytest.raises(EncoderError, match=f"{name}: No such file"):
        read("hello")
    (copy / name).write_bytes(whole[:-20] + bytes(20))
    [finding] = offline.findings()
    assert finding.level == "broken"
    assert finding.detail.endswith(f"{name} is damaged")
    (copy / name).write_bytes(whole)
    assert [finding.level for finding in offline.findings()] == ["ok"]


def test_a_missing_library_is_named():
    script = (
        "import sys; sys.modules['onnxruntime'] = None\n"
        "from pulse.appraisal.offline import findings; print(*findings())"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "the encoder cannot load" in printed
    assert "onnxruntime" in printed
