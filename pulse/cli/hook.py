"""`pulse hook`. It always exits 0, since hosts read 2 as "block the user", and it gives up before they do."""

import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from importlib import import_module
from io import BufferedReader
from typing import Any, cast

from pulse.base import validate
from pulse.base.errors import InputError, discard_stdout, explain, print_error
from pulse.base.validate import decode, parse_json
from pulse.cli import split_flags
from pulse.config import Config
from pulse.config.hosts import HOSTS
from pulse.store.working_config import working_config
from pulse.turn.events import Command
from pulse.turn.jobs import JOB_SECONDS, time_limit
from pulse.turn.pipeline import Pipeline

# Hosts stop waiting at 5 s, and a job that is late still gets a moment.
_EVENT_SECONDS = 4.0
# Hosts cut a tool's output far below this.
MAX_EVENT_BYTES = 16 * 1024 * 1024
_PIECE_BYTES = 64 * 1024


def hook(argv: list[str]) -> int:
    try:
        host, workspace, config, serve = _parse(argv)
        stdin = cast(BufferedReader, sys.stdin.buffer)
        if serve:
            _serve(lambda: _pipeline(host, workspace, config), stdin)
        elif answer := _answer(_pipeline(host, workspace, config), stdin):
            print(json.dumps(answer), flush=True)
    except BrokenPipeError:
        raise  # The caller ends quietly, with 0.
    except Exception as error:
        print_error(explain(error))
    return 0


def _parse(argv: list[str]) -> tuple[str, str | None, str | None, bool]:
    flags, words = split_flags(argv)
    if len(words) == 1 and words[0] in HOSTS:
        return words[0], flags.get("--workspace"), flags.get("--config"), False
    from pulse.cli.arguments import Parser

    parser = Parser("hook")
    parser.add_argument("host", choices=HOSTS, help="whose JSON event is on stdin")
    parser.add_argument(
        "--serve",
        action="store_true",
        help="stay loaded, and answer an event on each line until stdin closes",
    )
    args = parser.parse_args(argv)
    return args.host, args.workspace, args.config, args.serve


def _pipeline(host: str, workspace: str | None, file: str | None) -> Pipeline:
    """For one event, whose time begins now."""
    deadline = time.monotonic() + _EVENT_SECONDS
    with time_limit(JOB_SECONDS):
        config = working_config(workspace, file, needs="nothing")
    return Pipeline(config, host, _command, deadline)


def _command(config: Config, command: Command) -> str:
    from pulse.owner import commands

    return commands.answer(config, command)


def _serve(new_pipeline: Callable[[], Pipeline], stdin: BufferedReader) -> None:
    """Holds nothing but the loaded encoder: the config and the workspace are read afresh for each event."""
    pipeline = new_pipeline()
    settings = pipeline.config.hosts[pipeline.host.name]
    if settings.encoder and (settings.mood or settings.router):
        with pipeline.jobs.attempt("encoder", seconds=None):
            from pulse.appraisal import offline

            offline.threads = min(os.cpu_count() or 1, 2)
            offline.load()
    for line in _lines(stdin):
        answer = _answer(new_pipeline(), line)
        try:
            print(json.dumps(answer), flush=True)
        except BrokenPipeError:  # The host has gone, but the messages that it wrote must still be kept.
            discard_stdout()


def _answer(pipeline: Pipeline, source: bytes | BufferedReader) -> dict[str, Any]:
    """`source` is the event, or the stream that it is yet to be read from."""
    event, answer = None, None
    with pipeline.jobs.attempt("input"):
        event = parse_event(source if isinstance(source, bytes) else one_object(source))
    if event is not None:
        with pipeline.jobs.attempt("input", seconds=None):
            answer = import_module(f"pulse.hosts.{pipeline.host.events_module}").answer(pipeline, event)
    return answer or dict(pipeline.host.no_answer)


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
