import subprocess
import sys
from itertools import product

import pytest

from pulse.heartbeat import beat
from pulse.store import log
from pulse.store import state as history
from pulse.store.document import DocumentFolder
from pulse.store.files import LockBusyError, file_lock, process_lock, replace_file
from pulse.store.log import Log
from pulse.store.state import StateStore


def test_replacing_a_file_keeps_its_mode_and_a_link_to_it(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch()
    real.chmod(0o644)
    link.symlink_to(real)
    replace_file(link, b"new")
    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode & 0o777) == (True, b"new", 0o644)


def test_both_kinds_of_lock_exclude_each_other_and_an_abandoned_wait_holds_nothing(tmp_path):
    path = tmp_path / "lock"
    with (
        file_lock(path, wait=0),
        pytest.raises(LockBusyError, match="stayed locked"),
        file_lock(path, wait=0.01),
    ):
        pass
    with file_lock(path), pytest.raises(LockBusyError), file_lock(path, wait=0):
        pass


def test_the_log_rotates_in_place_so_that_an_open_handle_keeps_working(tmp_path):
    path = tmp_path / "pulse.log"
    old = b"x" * log.MAX_BYTES + b"\n"
    path.write_bytes(old)
    with path.open("ab", buffering=0) as cron:
        Log(path).write("first")
        cron.write(b"second\n")
    assert [line.split()[-1] for line in path.read_text().splitlines()] == ["first", "second"]
    assert (tmp_path / "pulse.log.1").read_bytes() == old


def test_an_event_cannot_forge_a_line_or_send_an_escape(tmp_path):
    Log(tmp_path / "log").write("a\nb\r\x1b[2Jc\u2028d\ud800")
    [line] = (tmp_path / "log").read_text().splitlines()
    assert line.isprintable()


def test_under_cron_a_warning_reaches_the_log_once(config):
    beat(config)
    config.paths.pulse_state.write_text("{")
    with config.paths.log.open("ab") as file:
        subprocess.run([sys.executable, "-m", "pulse", "beat"], stdout=file, stderr=file, check=True)
    assert config.paths.log.read_text().count("is damaged") == 1


def test_the_history_keeps_two_files_and_loses_only_its_oldest(config, monkeypatch):
    monkeypatch.setattr(history, "MAX_BYTES", 2_000)
    for _ in range(30):
        beat(config)
    numbers = [record.number for record in StateStore(config).records()]
    assert 1 < numbers[0] < 27
    assert numbers == list(range(numbers[0], 31))


def test_a_document_folder_keeps_hostile_ids_inside(tmp_path):
    folder = DocumentFolder(tmp_path / "folder", dict, Log(tmp_path / "log"))
    for hostile in ("../../escape\0", "x" * 10_000):
        folder.document(hostile).write({})
    assert [document.path.parent for document in folder.documents()] == [tmp_path / "folder"] * 2


@pytest.mark.parametrize(("first", "second"), list(product((file_lock, process_lock), repeat=2)))
def test_the_two_kinds_of_lock_exclude_each_other(tmp_path, first, second):
    path = tmp_path / "memory" / "beat.lock"
    with first(path, 0), pytest.raises(LockBusyError), second(path, 0):
        pass
    assert path.stat().st_mode & 0o777 == 0o600
    with second(path, 0):
        pass
