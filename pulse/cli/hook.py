"""`pulse hook`. It always exits 0, since hosts read 2 as "block the user", and it gives up before they do."""

import json
import os
import re
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from importlib import import_module
from io import BufferedReader
from typing import Any, NamedTuple, cast

from pulse.base import validate
from pulse.base.errors import InputError, PulseError, discard_stdout, explain, print_error
from pulse.base.validate import decode, parse_json
from pulse.cli import split_flags
from pulse.config import Config
from pulse.config.hosts import HOSTS
from pulse.store.working_config import working_config
from pulse.turn.events import Command
from pulse.turn.jobs import JOB_SECONDS, Jobs, TimeLimit
from pulse.turn.pipeline import Pipeline

# Hosts stop waiting at 5 s. Once an event has taken _EVENT_SECONDS, each job left gets _LATE_JOB_SECONDS.
_EVENT_SECONDS = 4.0
_LATE_JOB_SECONDS = 0.25
# Hosts cut a tool's output far below this.
MAX_EVENT_BYTES = 16 * 1024 * 1024
_PIECE_BYTES = 64 * 1024


class _Arguments(NamedTuple):
    host: str
    serve: bool
    workspace: str | None
    config: str | None


def hook(argv: list[str]) -> int:
    try:
        args = _parse(argv)
        (_serve if args.serve else _answer_once)(args, cast(BufferedReader, sys.stdin.buffer))
    except BrokenPipeError:
        raise  # The caller ends quietly, with 0.
    except Exception as error:
        print_error(explain(error))
    return 0


def _parse(argv: list[str]) -> _Arguments:
    flags, words = split_flags(argv)
    if len(words) == 1 and words[0] in HOSTS:
        return _Arguments(words[0], False, flags.get("--workspace"), flags.get("--config"))
    from pulse.cli.arguments import Parser

    parser = Parser("hook")
    parser.add_argument("host", choices=HOSTS, help="whose JSON event is on stdin")
    parser.add_argument(
        "--serve",
        action="store_true",
        help="stay loaded, and answer an event on each line until stdin closes",
    )
    return _Arguments(**vars(parser.parse_args(argv)))


def _answer_once(args: _Arguments, stdin: BufferedReader) -> None:
    if answer := _answer(args, lambda: parse_event(one_object(stdin))):
        print(json.dumps(answer), flush=True)


def _serve(args: _Arguments, stdin: BufferedReader) -> None:
    """Holds nothing but the loaded encoder: the config and the workspace are read afresh for each event."""
    config, jobs = _open_workspace(args, _time_limit())
    settings = config.hosts[args.host]
    if settings.encoder and (settings.mood or settings.router):
        jobs.attempt("encoder", _load_encoder, None, seconds=None)
    for line in _lines(stdin):
        answer = _answer(args, partial(parse_event, line))
        try:
            print(json.dumps(answer), flush=True)
        except BrokenPipeError:  # The host has gone, but the messages that it wrote must still be kept.
            discard_stdout()


def _command(config: Config, command: Command) -> str:
    from pulse.owner import commands

    return commands.answer(config, command)


def _load_encoder() -> None:
    from pulse.appraisal import offline

    offline.threads = min(os.cpu_count() or 1, 2)
    offline.load()


def _answer(args: _Arguments, read_event: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    host = HOSTS[args.host]
    config, jobs = _open_workspace(args, _time_limit())

    def translate(event: dict[str, Any]) -> dict[str, Any]:
        answer_event = import_module(f"pulse.hosts.{host.events}").answer
        return dict(answer_event(Pipeline(config, host.name, jobs, _command), host, event))

    event = jobs.attempt("input", read_event, None)
    answer = None if event is None else jobs.attempt("input", partial(translate, event), None, seconds=None)
    return answer or dict(host.no_answer)


def _open_workspace(args: _Arguments, time_limit: TimeLimit) -> tuple[Config, Jobs]:
    with time_limit(JOB_SECONDS):
        config = working_config(args.workspace, args.config, needs="nothing")
    return config, Jobs(config, args.host, time_limit)


def _time_limit() -> TimeLimit:
    """The limit for the jobs of one event, which begins now."""
    deadline = time.monotonic() + _EVENT_SECONDS

    def limit(seconds: float) -> AbstractContextManager[None]:
        return _alarm(min(seconds, max(deadline - time.monotonic(), _LATE_JOB_SECONDS)))

    return limit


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


def parse_event(data: bytes) -> dict[str, Any]:
    try:
        if len(data) > MAX_EVENT_BYTES:
            raise ValueError(f"larger than {MAX_EVENT_BYTES >> 20} MiB")
        return validate.mapping(parse_json(decode(data, errors="replace")))
    except ValueError as error:
        raise InputError(f"the event was ignored ({error})") from None


def _lines(stdin: BufferedReader) -> Iterator[bytes]:
    """Each line. Of one that is too long, only enough is kept to refuse it."""
    while line := stdin.readline(MAX_EVENT_BYTES + 2):
        rest = line
        while rest and not rest.endswith(b"\n"):
            rest = stdin.readline(_PIECE_BYTES)
        yield line.removesuffix(b"\n")


def one_object(stdin: BufferedReader) -> bytes:
    """Stops where the object's braces close, since a busy or careless host may leave stdin open."""
    data = bytearray()
    depth, in_string, open_escape = 0, False, b""
    while len(data) <= MAX_EVENT_BYTES and (piece := stdin.read1(_PIECE_BYTES)):
        data += piece
        # Without its zero bytes, UTF-16 has the same quotes and braces as UTF-8.
        plain = re.sub(rb"(?s)\\.", b"", open_escape + piece.replace(b"\0", b""))
        open_escape = b"\\" if plain.endswith(b"\\") else b""
        between_quotes = plain.split(b'"')
        outside_strings = b"".join(between_quotes[in_string::2])
        in_string ^= len(between_quotes) % 2 == 0
        depth += outside_strings.count(b"{") - outside_strings.count(b"}")
        if depth <= 0 and b"}" in outside_strings and not in_string:
            break
    return bytes(data)
