"""`pulse presence`."""

import json
import sys

from pulse.base.errors import InputError, PulseError, print_error
from pulse.cli.arguments import Parser, unattended_config
from pulse.config import Config
from pulse.config.credentials import discord_token
from pulse.presence.appearance import Appearance
from pulse.presence.bridge import dry_run, run_bridge
from pulse.store.log import Log


def presence(argv: list[str]) -> int:
    parser = Parser("presence")
    parser.add_argument(
        "--dry-run", action="store_true", help="print each update instead, until Ctrl-C; needs no token"
    )
    args = parser.parse_args(argv)
    config = unattended_config(args)

    if args.dry_run:
        dry_run(config, _print_update, print_error)
        return 0
    token = _token(config)
    with Log(config.paths.log).failures_of("presence", OSError, PulseError):
        run_bridge(config, token)
    return 0


def _token(config: Config) -> str:
    if config.presence_via == "openclaw":
        raise InputError(
            'presence.via is "openclaw", so its plugin sends presence and a second connection would conflict;'
            ' set it to "discord" to use this bridge'
        )
    if token := discord_token(config):
        return token
    raise InputError(
        f"there is no Discord token; put DISCORD_TOKEN=... in {config.paths.workspace / '.env'},"
        " or try --dry-run"
    )


def _print_update(appearance: Appearance) -> None:
    escaped = sys.stdout.encoding.lower() != "utf-8"
    print(json.dumps(appearance._asdict(), ensure_ascii=escaped), flush=True)
