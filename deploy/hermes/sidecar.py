"""Asks one workspace's Pulse about events, in order, from any thread.

It follows "The resident process" in docs/hosts.md, as OpenClaw's plugin does.
"""

import itertools
import json
import logging
import os
import signal
import threading
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import Any

# In seconds, but for the backlog.
LIMITS = {
    "wait": 5,  # How long a turn waits for an answer.
    "short_wait": 0.5,  # The same, while the child keeps failing.
    "hung": 30,  # A child that is silent for this long is replaced.
    "first_pause": 0.25,  # Before a restart. It doubles each time, up to the next.
    "longest_pause": 30,
    "set_aside": 60,  # How long an event that keeps killing the child is first held back.
    "backlog": 5000,  # The most events that wait.
}
# These matter even when nobody waits for the answer any more, and do no harm if they come twice.
_LASTING = ("message", "reply", "run_ended")
# An event at which this many children have died may be the cause.
_SUSPECT_AFTER = 3
# It changes nothing. It goes first, so that a child which cannot start is not blamed on a message.
_GREETING = '{"event": "prompt"}'

_log = logging.getLogger(__name__)


@dataclass
class _Request:
    number: int
    line: str
    is_lasting: bool
    answer: dict[str, Any] = field(default_factory=dict)
    done: threading.Event = field(default_factory=threading.Event)
    deaths: int = 0
    due: float = 0


class Sidecar:
    def __init__(self, command: list[str], limits: dict[str, float] = LIMITS) -> None:
        self._command, self._limits = command, limits
        self._changed = threading.Condition()
        self._numbers = itertools.count(1)
        self._queue = {0: _Request(0, _GREETING, is_lasting=False)}  # Starts the child at once.
        self._is_failing = False
        self._problem = ""
        self._keeper = _spawn(["/bin/sh", str(Path(__file__).with_name("keeper.sh")), *command], DEVNULL)
        threading.Thread(target=self._send_all, name="pulse", daemon=True).start()

    def ask(self, event: str, **fields: object) -> dict[str, Any]:
        """Pulse's answer, or an empty one if it has none in time."""
        if event in _LASTING:
            fields["id"] = fields.get("id") or str(uuid.uuid4())
        line = json.dumps({"event": event, **fields}, default=str)
        with self._changed:
            request = _Request(next(self._numbers), line, event in _LASTING)
            self._queue[request.number] = request
            if request.is_lasting:
                self._tell_keeper(f"{request.number} {line}")
            if len(self._queue) > self._limits["backlog"]:
                self._report("the backlog is full, so the oldest messages are being dropped")
                self._remove(next(iter(self._queue.values())))
            self._changed.notify()
        if not request.done.wait(self._limits["short_wait" if self._is_failing else "wait"]):
            self._is_failing = True
            self._give_up_on(request)
        return request.answer

    def _send_all(self) -> None:
        child, pause = None, 0.0
        while True:
            with self._changed:
                request = self._changed.wait_for(self._next)
            assert request
            try:
                if child is None or child.poll() is not None:
                    child = self._start()
                else:
                    self._send(child, request)
                    pause = 0
            except OSError as error:
                self._report(f"Pulse failed, and will be restarted ({error})")
                pause = min(2 * pause or self._limits["first_pause"], self._limits["longest_pause"])
                time.sleep(pause)

    def _next(self) -> _Request | None:
        return next((request for request in self._queue.values() if request.due <= time.monotonic()), None)

    def _start(self) -> Popen[bytes]:
        try:
            child = _spawn([*self._command, "--serve"], PIPE)
            _exchange(child, _GREETING, self._limits["hung"])
        except OSError:
            self._is_failing = True
            with self._changed:
                for request in list(self._queue.values()):
                    self._give_up_on(request)
            raise
        return child

    def _send(self, child: Popen[bytes], request: _Request) -> None:
        try:
            request.answer = _exchange(child, request.line, self._limits["hung"])
        except OSError:
            request.deaths += 1
            if request.deaths >= _SUSPECT_AFTER:
                delay = self._limits["set_aside"] * 2 ** (request.deaths - _SUSPECT_AFTER)
                request.due = time.monotonic() + delay
            # Any other event, such as `/pulse undo`, may have taken effect and must not be sent again.
            if request.due or not request.is_lasting:
                self._give_up_on(request)
            raise
        self._is_failing, self._problem = False, ""
        self._remove(request)

    def _give_up_on(self, request: _Request) -> None:
        """Lets the hook go on without an answer."""
        if not request.is_lasting:
            self._remove(request)
        request.done.set()

    def _remove(self, request: _Request) -> None:
        with self._changed:
            if self._queue.pop(request.number, None) and request.is_lasting:
                self._tell_keeper(str(request.number))
        request.done.set()

    def _tell_keeper(self, line: str) -> None:
        try:
            _write(self._keeper, line)
        except OSError:
            self._report("the backlog's keeper has gone, until Hermes is restarted")

    def _report(self, problem: str) -> None:
        """Logs a problem when it first appears, and not on every event after."""
        if problem != self._problem:
            _log.warning("pulse: %s; run `pulse doctor`", problem)
        self._problem = problem


def _spawn(command: list[str], stdout: int) -> Popen[bytes]:
    """A session of its own keeps Ctrl-C in Hermes's terminal from reaching it."""
    return Popen(command, stdin=PIPE, stdout=stdout, stderr=DEVNULL, start_new_session=True)


def _write(process: Popen[bytes], line: str) -> None:
    assert process.stdin
    process.stdin.write(f"{line}\n".encode())
    process.stdin.flush()


def _exchange(child: Popen[bytes], line: str, seconds: float) -> dict[str, Any]:
    """A child that is late is killed, so that its answer can never be taken for that of a later event."""
    assert child.stdout
    watchdog = threading.Timer(seconds, _kill, [child])
    watchdog.start()  # It is a daemon, like the thread that starts it.
    try:
        with suppress(BrokenPipeError):
            _write(child, line)
        for output in child.stdout:
            # A launcher or a library may print something of its own.
            with suppress(ValueError, TypeError, KeyError):
                if (answer := json.loads(output))["action"]:
                    return dict(answer)
    finally:
        watchdog.cancel()
    _kill(child)
    raise ChildProcessError(f"it ended with status {child.wait()}")


def _kill(child: Popen[bytes]) -> None:
    """Ends Pulse even if the process that we started is only its launcher."""
    with suppress(OSError):
        os.killpg(child.pid, signal.SIGKILL)
