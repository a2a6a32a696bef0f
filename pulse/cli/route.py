"""`pulse route`."""

import json
import time
from pathlib import Path

from pulse.base.errors import InputError
from pulse.base.message import clean_id
from pulse.cli import unattended_config
from pulse.cli.arguments import Parser
from pulse.libraries import router
from pulse.libraries.router.cli import parse_arguments, read_payload
from pulse.store.pruning import prune_a_little
from pulse.turn.routing import Conversations


def route(argv: list[str]) -> int:
    parser = Parser("route")
    parser.add_argument("--session", metavar="ID", help="the conversation to remember")
    parser.add_argument("--author", metavar="ID", help="the person, whose habits follow them across sessions")
    parser.add_argument("--input", "--event", metavar="FILE", help="a JSON payload; - or no flag reads stdin")
    parser.add_argument("--store-dir", metavar="DIR", help="default: router/ in the workspace")
    parser.add_argument("--no-persist", action="store_true", help="read the store, and leave it as it is")
    parser.add_argument("--ignore-bad-store", action="store_true", help="set a damaged file aside and go on")
    try:
        args = parse_arguments(parser, argv)
        config = unattended_config(args.workspace, args.config, needs="nothing")
        payload = read_payload(args)
    except router.InputError as error:
        raise InputError(str(error)) from None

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
