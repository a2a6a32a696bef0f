"""`pulse simulate` and `pulse appraise`, which judge saved chat and change nothing."""

import json
import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from pulse.appraisal.listening import Listener
from pulse.base import validate
from pulse.base.clock import BEAT, span, stamp
from pulse.base.errors import InputError, print_error, printable
from pulse.base.message import MAX_TEXT, Message
from pulse.cli.arguments import Parser, checked
from pulse.cli.output import say, sparklines
from pulse.config.credentials import model_endpoint
from pulse.mood import DIMENSIONS
from pulse.mood.audiences import Talk
from pulse.mood.engine import at_rest
from pulse.mood.people import display_name
from pulse.mood.personality import Personality, load_preset, preset_names
from pulse.mood.state import Mood, Record, rounded
from pulse.mood.wording import injection_text
from pulse.replay.chat_files import json_lines, naming, read_text
from pulse.replay.chat_log import LONGEST_DAYS, read_chat
from pulse.replay.simulation import Beat, Simulation


def simulate(argv: list[str]) -> int:
    args, config = _parser().read(argv)
    if args.preset:
        preset = load_preset(args.preset)._replace(timezone=config.personality.timezone)
        config = config._replace(personality=preset)
    endpoint = None if args.offline else model_endpoint(config)
    if args.model and endpoint is None:
        raise InputError("--model needs PULSE_BASE_URL or a key, and neither is set")
    if args.output is not None and _is_same_file(args.file, args.output):
        raise InputError(f"--output {args.output} is the chat being read; name another, such as pulse.html")
    chat = read_chat(args.file, args.agent, args.days)
    if endpoint and not (endpoint.is_local or args.model):
        print_error(f"appraising offline; --model sends this log to {endpoint.host}, at its real cost")
        endpoint = None

    # Private talk moves nothing public, so a log with nothing else is shown as a companion would feel it.
    if all(message.private for _, message in chat if message.role == "user"):
        chat = [(at, message._replace(private=False)) for at, message in chat]
    simulation = Simulation(config, endpoint, args.seed)
    beats = simulation.run(chat)
    if sys.stderr.isatty() and not (args.json and sys.stdout.isatty()):
        beats = _with_progress(beats, len(chat))
    records: list[Record] = []
    told, prompt_changes = injection_text(at_rest(config.personality), config.personality), 0
    for number, beat in enumerate(beats, 1):
        prompt_changes += beat.injection != told
        told, at = beat.injection, simulation.time_of(number)
        if args.json:
            print(f'{{"at": "{stamp(at)}", "number": {number}, {beat.as_json.removeprefix("{")}')
        # Only the page reads every record's time, so otherwise the days of a long silence share theirs.
        records.append(beat.record if args.output is None else beat.record._replace(at=at, number=number))

    if not args.json:
        _summarise(config.personality, beat, records, prompt_changes)
    if args.output is not None:
        from pulse.dashboard.page import write_page
        from pulse.dashboard.snapshot import simulated

        write_page(args.output, config, simulated(config, beat.mood, records))
        if not args.json:
            say(printable(f"\nWrote {args.output}"))
    return 0


def _parser() -> Parser:
    parser = Parser("simulate")
    parser.add_argument(
        "file",
        metavar="FILE",
        help="DiscordChatExporter's JSON or CSV, Telegram's result.json,"
        ' or JSON Lines of {"at", "role", "text", "author"}; - for stdin',
    )
    parser.add_argument(
        "--agent",
        action="append",
        default=[],
        metavar="NAME",
        help="the agent's own account, by name or id (default: the only bot); again for its @username",
    )
    parser.add_argument(
        "--days", type=checked(validate.whole(1, LONGEST_DAYS)), metavar="N", help="only the last N days"
    )
    parser.add_argument("--output", metavar="FILE", help="also write the dashboard for this history")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="for the rolls (default: 0)")
    parser.add_argument("--json", action="store_true", help="print each beat's record, a line each")
    parser.add_argument(
        "--preset",
        type=checked(validate.one_of(preset_names())),
        metavar="NAME",
        help=f"in place of the configured personality: {', '.join(preset_names())}",
    )
    appraiser = parser.add_mutually_exclusive_group()
    appraiser.add_argument("--model", action="store_true", help="ask the model even if it is a hosted one")
    appraiser.add_argument("--offline", action="store_true", help="do not ask even a model on this machine")
    return parser


def _is_same_file(source: str, output: str) -> bool:
    """Also through a link, or a redirection of stdin."""
    with suppress(OSError, ValueError):
        read = os.stat(sys.stdin.fileno() if source == "-" else source)
        return os.path.samestat(read, os.stat(os.path.expanduser(output)))
    return False


def _with_progress(beats: Iterable[Beat], messages: int) -> Iterator[Beat]:
    """Counts messages, since reading them takes nearly all the time."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False, transient=True) as progress:
        task = progress.add_task("Reading messages", total=messages)
        for beat in beats:
            progress.update(task, completed=beat.record.cursor)
            yield beat


def _summarise(personality: Personality, last: Beat, records: Sequence[Record], prompt_changes: int) -> None:
    say(
        f"The {personality.name} preset over {span(len(records) * BEAT)}: {records[-1].cursor} messages,"
        f" {len(records)} beats, {sum(record.triggered for record in records)} triggered,"
        f" {prompt_changes} change(s) to the prompt.\n"
    )
    print(sparklines(records))
    if fallbacks := [record.fallback for record in records if record.fallback]:
        say(f"\n{len(fallbacks)} beat(s) fell back to offline appraisal, the last because {fallbacks[-1]}.")
    if notable := [
        f"{display_name(author, person.name)} ({standing})"
        for author, person in last.mood.people.items()
        if (standing := person.standing(records[-1].at)) != "neutral"
    ]:
        say(f"\nRelationships: {', '.join(notable)}")
    say(f"\nIt ends {last.mood.tag}, and the agent would be told:\n\n{last.injection.rstrip()}")


def appraise(argv: list[str]) -> int:
    parser = Parser("appraise")
    parser.add_argument("file", nargs="?", default="-", help='JSON Lines of {"text": ...} (default: stdin)')
    parser.add_argument("--offline", action="store_true", help="do not ask the configured model")
    args, config = parser.read(argv)
    listener = Listener(config, None if args.offline else model_endpoint(config), persist=False)
    resting = Mood.at(config.personality.baseline)

    for message in _read_messages(args.file):
        listener.start_from(Talk())
        appraisal = listener.read([message], [message], resting, {}, time.time()).public
        if appraisal.fallback:
            print_error(f"appraised offline because {appraisal.fallback}")
        verdict = appraisal.judged[0].verdict
        deltas = rounded({name: verdict.deltas.get(name, 0.0) for name in DIMENSIONS})
        print(json.dumps({"nastiness": verdict.nastiness, "deltas": deltas, "themes": verdict.themes}))
    return 0


def _read_messages(file: str) -> list[Message]:
    """Blank text is judged too, so that every line in has its line out."""
    messages = []
    with naming(file):
        for place, row in json_lines(read_text(file)):
            with naming(place):
                text = validate.under("text", validate.text, row.get("text"))[:MAX_TEXT]
                fields = {"seq": 1, "role": "user", "text": text, "overheard": row.get("overheard")}
                messages.append(Message.from_json(fields))
    return messages
