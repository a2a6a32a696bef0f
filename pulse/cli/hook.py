"""`pulse hook`. It always exits 0, since hosts read 2 as "block the user", and it gives up before they do."""

import json
import signal
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from importlib import import_module
from io import BufferedReader
from typing import Any, cast

from pulse.base.errors import PulseError, discard_stdout, explain, print_error
from pulse.cli import hook_input
from pulse.cli.arguments import Parser
from pulse.cli.start_up import no_garbage_collection
from pulse.config import Config
from pulse.config.hosts import HOSTS
from pulse.store.working_config import working_config
from pulse.turn.events import Command
from pulse.turn.jobs import JOB_SECONDS, Jobs, TimeLimit
from pulse.turn.pipeline import Pipeline

# Hosts stop waiting at 5 s. Once an event has taken _EVENT_SECONDS, each job left gets _LATE_JOB_SECONDS.
_EVENT_SECONDS = 4.0
_LATE_JOB_SECONDS = 0.25


def hook(argv: list[str]) -> int:
    parser = Parser("hook")
    parser.add_argument("host", choices=HOSTS, help="whose JSON event is on stdin")
    parser.add_argument(
        "--serve",
        action="store_true",
        help="stay loaded, and answer an event on each line until stdin closes",
    )
    try:
        args = parser.parse_args(argv)
        (_serve if args.serve else _answer_once)(args, cast(BufferedReader, sys.stdin.buffer))
    except BrokenPipeError:
        raise  # The caller ends quietly, with 0.
    except Exception as error:
        print_error(explain(error))
    return 0


def _answer_once(args: Namespace, stdin: BufferedReader) -> None:
    with no_garbage_collection():
        if answer := _answer(args, lambda: hook_input.parse_event(hook_input.one_object(stdin))):
            print(json.dumps(answer), flush=True)


def _serve(args: Namespace, stdin: BufferedReader) -> None:
    """Holds nothing but the loaded encoder: the config and the workspace are read afresh for each event."""
    config, jobs = _open_workspace(args, _time_limit())
    settings = config.hosts[args.host]
    if settings.encoder and (settings.mood or settings.router):
        jobs.attempt("encoder", _load_encoder, None, seconds=None)
    for line in hook_input.lines(stdin):
        answer = _answer(args, partial(hook_input.parse_event, line))
        try:
            print(json.dumps(answer), flush=True)
        except BrokenPipeError:  # The host has gone, but the messages that it wrote must still be kept.
            discard_stdout()


def _command(config: Config, command: Command) -> str:
    from pulse.owner import commands

    return commands.answer(config, command)


def _load_encoder() -> None:
    from pulse.appraisal import offline

    offline.load()


def _answer(args: Namespace, read_event: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    host = HOSTS[args.host]
    config, jobs = _open_workspace(args, _time_limit())

    def translate(event: dict[str, Any]) -> dict[str, Any]:
        return dict(
            import_module(f"pulse.hosts.{host.module}").answer(
                Pipeline(config, host.name, jobs, _command), event
            )
        )

    event = jobs.attempt("input", read_event, None)
    answer = None if event is None else jobs.attempt("input", partial(translate, event), None, seconds=None)
    return answer or dict(host.no_answer)


def _open_workspace(args: Namespace, time_limit: TimeLimit) -> tuple[Config, Jobs]:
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
