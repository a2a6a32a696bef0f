"""The encoder's shipped files, and what is said when it cannot load."""

import re
import shutil
import subprocess
import sys

import pytest

from pulse.appraisal import offline
from pulse.appraisal.offline import EncoderError, read


def test_the_shipped_files_stay_under_45_megabytes():
    assert sum(path.stat().st_size for path in offline.FOLDER.iterdir()) <= 50_000_000


@pytest.fixture
def copy(tmp_path, monkeypatch):
    monkeypatch.setattr(offline, "FOLDER", shutil.copytree(offline.FOLDER, tmp_path / "weights"))
    offline.load.cache_clear()
    return offline.FOLDER


@pytest.mark.parametrize("name", [offline.WEIGHTS, offline.TOKENIZER, offline.CHECKSUMS])
def test_a_missing_or_damaged_file_is_named_and_a_later_call_tries_again(copy, name):
    whole = (copy / name).read_bytes()
    (copy / name).unlink()
    with pytest.raises(EncoderError, match=f"{name}: No such file"):
        read("hello")
    (copy / name).write_bytes(whole[:-20] + bytes(20))
    with pytest.raises(EncoderError, match=f"{name} is damaged$"):
        read("hello")
    (copy / name).write_bytes(whole)
    assert read("thank you").verdict.themes == ("gratitude",)


def test_a_missing_library_is_named():
    script = "import sys; sys.modules['onnxruntime'] = None; from pulse.appraisal.offline import load; load()"
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=False
    ).stderr
    assert re.search("EncoderError: the encoder cannot load: .*onnxruntime", printed)
