"""Keeps one `pulse hook hermes --serve` running, and asks it one event at a time, from any thread.

Pulse has its own interpreter, and Hermes puts no time limit on a hook, so Pulse is a separate process.
It ends when its stdin closes, which happens however Hermes ends.
"""

import atexit
import json
import logging
import os
import selectors
import subprocess
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import IO, Any

# Pulse gives up on an event by itself before this.
WAIT_SECONDS = 5.0
# After a wait in vain, events are still sent, but waited for only this long until one is answered.
SHORT_WAIT_SECONDS = 0.5
# A child that owes an answer and is silent for this long is killed. It leaves room for a very slow start.
HUNG_SECONDS = 30.0
# The pause before each restart in a row. A child that outlives the last of these starts the list again.
BACK_OFF_SECONDS = (0.0, 1.0, 2.0, 5.0, 15.0, 60.0)

# These hold chat, so the next child gets those left unanswered. Their ids keep them from counting twice.
# Any other event is of no use later, and a command must never run twice.
_RESENT = ("message", "reply")
# Hours of a busy room. Beyond this, Pulse is not coming back soon and the oldest are dropped.
_MOST_KEPT = 1_000
# An event at which this many children have died is what kills them.
_MOST_CRASHES = 2

_log = logging.getLogger(__name__)


@dataclass
class _Request:
    event: str
    line: bytes
    answer: dict[str, Any] = field(default_factory=dict)
    done: threading.Event = field(default_factory=threading.Event)
    crashes: int = 0

    @classmethod
    def of(cls, event: str, **fields: object) -> "_Request":
        return cls(event, f"{json.dumps({'event': event, **fields}, default=str)}\n".encode())


class Sidecar:
    """A child answers in order, and a request stays in line even when nobody waits for it any more.

    So a late answer goes to the request that it belongs to, and never to the next.
    """

    def __init__(self, command: list[str]) -> None:
        self._command = [*command, "--serve"]
        self._lock = threading.Lock()
        self._unanswered: deque[_Request] = deque()
        self._to_child: SimpleQueue[bytes] | None = None
        self._is_backing_off = self._is_late = self._has_reported_loss = False
        atexit.register(self._report_unheard)
        threading.Thread(target=self._keep_running, name="pulse", daemon=True).start()

    def ask(self, event: str, **fields: object) -> dict[str, Any]:
        """Pulse's answer, or an empty one if it has none in time."""
        request = _Request.of(event, **fields)
        with self._lock:
            self._unanswered.append(request)
            if self._to_child:
                self._to_child.put(request.line)
            elif self._is_backing_off:
                self._keep_only_chat()
                return {}
        if not request.done.wait(SHORT_WAIT_SECONDS if self._is_late else WAIT_SECONDS):
            self._is_late = True
        return request.answer

    def _keep_running(self) -> None:
        failures = 0
        while True:
            started = time.monotonic()
            try:
                problem = self._run_child()
            except (OSError, TypeError, ValueError) as error:
                problem = type(error).__name__
            if time.monotonic() - started > BACK_OFF_SECONDS[-1]:
                failures = 0
            if failures < len(BACK_OFF_SECONDS):
                _log.warning("Pulse stopped (%s) and will be restarted; run `pulse doctor`", problem)
            pause = BACK_OFF_SECONDS[min(failures, len(BACK_OFF_SECONDS) - 1)]
            failures += 1
            with self._lock:
                self._is_backing_off = pause > 0
                self._keep_only_chat()
            time.sleep(pause)

    def _run_child(self) -> str:
        """Returns how the child ended. Raises if it cannot start, hangs, or prints what is not an answer."""
        # A session of its own keeps Ctrl-C in Hermes's terminal from reaching it.
        child = subprocess.Popen(
            self._command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        assert child.stdin
        assert child.stdout
        lines: SimpleQueue[bytes] = SimpleQueue()
        threading.Thread(target=_write_lines, args=(lines, child.stdin), name="pulse", daemon=True).start()
        with self._lock:
            # A harmless event goes first, so that a child which cannot start is not blamed on a message.
            self._unanswered.appendleft(_Request.of("prompt"))
            for request in self._unanswered:
                lines.put(request.line)
            self._to_child, self._is_backing_off = lines, False
        try:
            for line in self._read_lines(child.stdout):
                self._deliver(dict(json.loads(line)))
        finally:
            with self._lock:
                self._to_child = None
                if self._unanswered:
                    self._unanswered[0].crashes += 1
            lines.put(b"")
            child.kill()
            child.wait()
            child.stdout.close()
        return f"exit status {child.returncode}"

    def _read_lines(self, stdout: IO[bytes]) -> Iterator[bytes]:
        rest = b""
        with selectors.DefaultSelector() as selector:
            selector.register(stdout, selectors.EVENT_READ)
            while True:
                owes_an_answer = bool(self._unanswered)
                if selector.select(HUNG_SECONDS):
                    if not (chunk := os.read(stdout.fileno(), 65536)):
                        return
                    *lines, rest = (rest + chunk).split(b"\n")
                    yield from lines
                elif owes_an_answer:
                    raise TimeoutError

    def _deliver(self, answer: dict[str, Any]) -> None:
        with self._lock:
            if not self._unanswered:
                raise ValueError("an answer to nothing")
            request = self._unanswered.popleft()
        request.answer, self._is_late, self._has_reported_loss = answer, False, False
        request.done.set()

    def _keep_only_chat(self) -> None:
        """Called with the lock held, while there is no child."""
        kept: deque[_Request] = deque(maxlen=_MOST_KEPT)
        for request in self._unanswered:
            is_kept = request.event in _RESENT and request.crashes < _MOST_CRASHES
            if is_kept:
                kept.append(request)
            if self._is_backing_off or not is_kept:
                request.done.set()
        if len(kept) < self._unheard() and not self._has_reported_loss:
            _log.warning("Pulse keeps failing, so some chat will not reach it; run `pulse doctor`")
            self._has_reported_loss = True
        self._unanswered = deque(kept)

    def _unheard(self) -> int:
        return sum(request.event in _RESENT for request in self._unanswered)

    def _report_unheard(self) -> None:
        with self._lock:
            if unheard := self._unheard():
                _log.warning("Stopping with %d message(s) that Pulse may not have heard", unheard)


def _write_lines(lines: "SimpleQueue[bytes]", stdin: IO[bytes]) -> None:
    """Runs in its own thread, since a child that does not read blocks it. An empty line ends it."""
    with suppress(OSError), stdin:
        while line := lines.get():
            stdin.write(line)
            stdin.flush()
