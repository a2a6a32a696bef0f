"""`pulse route`."""

import json
import time
from pathlib import Path

from pulse.base.errors import InputError
from pulse.base.message import clean_id
from pulse.cli import unattended_config
from pulse.cli.arguments import Parser
from pulse.libraries import router
from pulse.libraries.router.fields import read_payload
from pulse.store.pruning import prune_a_little
from pulse.turn.routing import Conversations


def route(argv: list[str]) -> int:
    parser = Parser("route")
    parser.add_argument("--session", metavar="ID", help="the conversation to remember")
    parser.add_argument("--author", metavar="ID", help="the person, whose habits follow them across sessions")
    parser.add_argument("--message", metavar="TEXT", help="the user's turn; stdin is then left alone")
    parser.add_argument("--event", "--input", metavar="FILE", help="a JSON payload; - or no flag reads stdin")
    parser.add_argument("--store-dir", metavar="DIR", help="default: router/ in the workspace")
    parser.add_argument("--no-persist", action="store_true", help="read the store, and leave it as it is")
    parser.add_argument("--ignore-bad-store", action="store_true", help="set a damaged file aside and go on")
    parser.add_argument("--include-raw-emotion", action="store_true", help="add diagnostics.internal")
    parser.add_argument("--pretty", action="store_true", help="indent the JSON")
    args = parser.parse_args(_with_message_attached(argv))
    config = unattended_config(args.workspace, args.config, needs="nothing")

    try:
        payload = read_payload(args.event, args.message)
    except router.InputError as error:
        raise InputError(str(error)) from None
    if args.include_raw_emotion:
        payload["include_raw_emotion"] = True

    folder = Path(args.store_dir).expanduser() if args.store_dir else None
    contract = Conversations(config, folder).route(
        args.session,
        payload,
        time.time(),
        author=clean_id("author", args.author),
        persist=not args.no_persist,
        strict=not args.ignore_bad_store,
    )
    if not args.no_persist:
        prune_a_little(config, router_folder=folder)
    print(json.dumps(contract, indent=2 if args.pretty else None))
    return 0


def _with_message_attached(argv: list[str]) -> list[str]:
    """Chat such as `-_-` looks like a flag, unless it is joined to its own."""
    if "--message" not in argv[:-1]:
        return argv
    at = argv.index("--message")
    return [*argv[:at], f"--message={argv[at + 1]}", *argv[at + 2 :]]
