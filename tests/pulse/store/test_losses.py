import errno
import os
import time

from pulse.base.clock import DAY
from pulse.doctor.files import lost_messages


def test_after_a_full_disk_the_owner_is_told_for_a_week(pulse, hook, config, monkeypatch):
    def no_space(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    pulse("buffer", "user", "kept")
    assert "were lost" not in pulse("status").out
    with monkeypatch.context() as full:
        full.setattr(os, "fsync", no_space)
        assert pulse("buffer", "user", "lost").code == 1
        hook("generic", event="message", session="s", text="lost too")

    assert "2 message(s) were lost" in pulse("status").out
    assert "2 message(s) were lost" in pulse("doctor").out
    assert not list(lost_messages(config, time.time() + 8 * DAY))
