"""`pulse simulate`."""

import json
import sys
from collections.abc import Iterable
from typing import Any

from pulse.appraisal.choice import choose_appraiser
from pulse.base import validate
from pulse.base.clock import BEAT, DAY, parse_time, span
from pulse.base.errors import InputError, print_error, printable
from pulse.base.message import Message
from pulse.cli.arguments import Parser, checked
from pulse.cli.charts import sparklines
from pulse.cli.lines import read_lines
from pulse.cli.prose import say
from pulse.config.credentials import model_endpoint
from pulse.mood.injection import render
from pulse.mood.personality import Personality, load_preset, preset_names
from pulse.mood.record import Record
from pulse.mood.state import Mood
from pulse.simulation.replay import Simulation

# A log that spans more than this has a wrong date in it.
_LONGEST_DAYS = 3 * 365


def simulate(argv: list[str]) -> int:
    parser = Parser("simulate")
    parser.add_argument("file", metavar="FILE", help='JSON Lines of {"at", "role", "text", "author"}, or -')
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
    args, config = parser.read(argv)

    personality = config.personality
    if args.preset:
        personality = load_preset(args.preset)._replace(timezone=personality.timezone)
    endpoint = None if args.offline else model_endpoint(config)
    if args.model and endpoint is None:
        raise InputError("--model needs PULSE_BASE_URL or a key, and neither is set")
    simulation = _load(args.file)
    if endpoint and not (endpoint.is_local or args.model):
        print_error(f"appraising offline; --model sends this log to {endpoint.host}, at its real cost")
        endpoint = None

    beats = simulation.run(personality, choose_appraiser(config, endpoint, persist=False), args.seed)
    shown = _with_progress(beats, simulation.beats, hidden=args.json and sys.stdout.isatty())
    if args.json:
        for mood, record in shown:
            print(json.dumps({**record.to_json(), "bands": mood.bands}))
    else:
        _summarise(shown, personality)
    return 0


def _load(file: str) -> Simulation:
    chat = [entry for entry in read_lines(file, _entry) if entry]
    if not chat:
        raise InputError(f"{file} holds no messages")
    simulation = Simulation(chat)
    if simulation.beats * BEAT > _LONGEST_DAYS * DAY:
        raise InputError(f"{file} spans more than {_LONGEST_DAYS} days; check its first and last dates")
    return simulation


def _entry(fields: dict[str, Any]) -> tuple[float, Message] | None:
    """A line with no text, as an export has for a picture, is passed over."""
    at = validate.under("at", parse_time, fields.get("at"))
    text = validate.under("text", validate.text, fields.get("text"))
    if not text.strip():
        return None
    role = validate.field(fields, "role", validate.text, "user").strip().lower()
    author, channel = (validate.field(fields, key, str, None) for key in ("author", "channel"))
    private = validate.field(fields, "private", validate.flag, False)
    return at, Message.new(role, text, now=at, author=author, channel=channel, private=private)


def _with_progress(
    beats: Iterable[tuple[Mood, Record]], total: int, *, hidden: bool
) -> Iterable[tuple[Mood, Record]]:
    if hidden or not sys.stderr.isatty():
        yield from beats
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), redirect_stdout=False) as progress:
        yield from progress.track(beats, total=total, description="Simulating")


def _summarise(beats: Iterable[tuple[Mood, Record]], personality: Personality) -> None:
    records, rewrites = [], 0
    last = Mood.at(personality.baseline)
    for mood, record in beats:
        records.append(record)
        rewrites += mood.bands != last.bands
        last = mood
    say(
        f"The {personality.name} preset over {span(len(records) * BEAT)}: {records[-1].cursor} messages,"
        f" {len(records)} beats, {sum(record.triggered for record in records)} triggered,"
        f" {rewrites} change(s) to the prompt.\n"
    )
    print(sparklines(records))
    if fallbacks := [record.fallback for record in records if record.fallback]:
        say(f"\n{len(fallbacks)} beat(s) fell back to offline appraisal, the last because {fallbacks[-1]}.")
    standings = {author: person.standing(records[-1].at) for author, person in last.people.items()}
    if notable := [
        f"{author} ({standing})" for author, standing in standings.items() if standing != "neutral"
    ]:
        say("\n" + printable(f"Relationships: {', '.join(notable)}"))
    say(f"\nIt ends {last.tag}, and the agent would be told:\n\n{render(last.bands, personality).rstrip()}")
