"""`pulse hook`. It always exits 0, since hosts read 2 as "block the user", and it gives up before they do."""

import gc
import json
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from io import BufferedReader
from typing import Any, cast

from pulse.base import validate
from pulse.base.decoding import decode, parse_json
from pulse.base.errors import InputError, PulseError, explain, print_error
from pulse.config import Config, HostSettings, default_config, load_config
from pulse.hosts import HOSTS
from pulse.turn.jobs import Jobs
from pulse.turn.pipeline import HOLD, Pipeline

# Hosts cut a tool's output far below this.
MAX_EVENT_BYTES = 16 * 1024 * 1024
# A job takes milliseconds, so this is a lock held by a stuck process, or a disk that has stopped.
_JOB_SECONDS = 2.0
# Once a hook has run this long, each job left gets only a moment. The hosts stop waiting at five seconds.
_HOOK_SECONDS = 3.0
_MOMENT = 0.25

_USAGE = f"usage: pulse hook {'|'.join(HOSTS)} [--workspace DIR] [--config FILE] < EVENT"


def hook(argv: list[str]) -> int:
    gc.disable()  # The process ends in milliseconds, and would spend several on looking for garbage.
    try:
        if "--help" in argv or "-h" in argv:
            print(f"{_USAGE}\n\nAnswer one event from a host: JSON in, JSON out.")
        elif answer := _answer(*_arguments(argv)):
            print(json.dumps(answer), flush=True)
    except BrokenPipeError:
        raise  # The caller ends quietly, with 0.
    except Exception as error:
        print_error(explain(error))
    finally:
        gc.freeze()
        gc.enable()
    return 0


def _answer(host: str, workspace: str | None, file: str | None) -> dict[str, Any]:
    deadline = time.monotonic() + _HOOK_SECONDS

    def time_limit() -> AbstractContextManager[None]:
        return _alarm(min(_JOB_SECONDS, max(deadline - time.monotonic(), _MOMENT)))

    try:
        with time_limit():
            config = load_config(workspace, file)
    except (PulseError, OSError) as error:
        config = _holding_halts(default_config(workspace), host)
        Jobs(config, host, time_limit).report("config", error)
    jobs = Jobs(config, host, time_limit)

    nothing = dict(HOSTS[host].no_answer)
    if (event := jobs.attempt("input", _read_event, None)) is None:
        return nothing
    try:
        return HOSTS[host].module("events").answer(Pipeline(config, host, jobs), event) or nothing
    except Exception as error:
        jobs.report("input", InputError(str(error)) if isinstance(error, validate.ValidationError) else error)
        return nothing


def _holding_halts(config: Config, host: str) -> Config:
    """With the owner's wishes unreadable nothing new is done, but a recorded halt stays in force."""
    return config._replace(hosts={host: HostSettings(mood=False, router=False, governor=HOLD)})


def _read_event() -> dict[str, Any]:
    """Stops at the end of the object, since a host that is busy or careless may leave stdin open."""
    stdin, data = cast(BufferedReader, sys.stdin.buffer), bytearray()
    while chunk := stdin.read1(MAX_EVENT_BYTES + 1 - len(data)):
        data += chunk
        if chunk.rstrip().endswith(b"}"):
            with suppress(InputError):
                return _event_in(bytes(data))
    return _event_in(bytes(data))


def _event_in(data: bytes) -> dict[str, Any]:
    try:
        if len(data) > MAX_EVENT_BYTES:
            raise ValueError(f"larger than {MAX_EVENT_BYTES >> 20} MiB")
        return validate.mapping(parse_json(decode(data, errors="replace")))
    except ValueError as error:
        raise InputError(f"the event was ignored ({error})") from None


def _arguments(argv: list[str]) -> tuple[str, str | None, str | None]:
    """Read by hand, because argparse would cost a tenth of a hook's time."""
    flags: dict[str, str | None] = {"--workspace": None, "--config": None}
    hosts, words = [], iter(argv)
    for word in words:
        flag, is_joined, value = word.partition("=")
        if flag in flags:
            flags[flag] = value if is_joined else next(words, None)
        else:
            hosts.append(word)
    if len(hosts) != 1 or hosts[0] not in HOSTS:
        raise InputError(_USAGE)
    return hosts[0], flags["--workspace"], flags["--config"]


@contextmanager
def _alarm(seconds: float) -> Iterator[None]:
    def give_up(*_: object) -> None:
        raise PulseError(f"gave up after {seconds:.2g} s")

    previous = signal.signal(signal.SIGALRM, give_up)
    pending = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *pending)
        signal.signal(signal.SIGALRM, previous)
