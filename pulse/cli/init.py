"""`pulse init`."""

import json
import shlex
import time

from pulse.base.errors import InputError
from pulse.base.validate import one_of
from pulse.cli.arguments import Parser, checked
from pulse.config import default_workspace, load_config
from pulse.config.credentials import PLACEHOLDER_TOKEN
from pulse.mood.personality import DEFAULT_PRESET, preset_names
from pulse.owner.steering import Steering
from pulse.store.files import replace_file
from pulse.store.state import StateStore


def init(argv: list[str]) -> int:
    parser = Parser("init")
    presets = preset_names()
    parser.add_argument("--preset", type=checked(one_of(presets)), metavar="NAME", help=", ".join(presets))
    args, config = parser.read(argv)

    if not config.files:
        file = config.paths.workspace / "config.json"
        starter = {"preset": args.preset or DEFAULT_PRESET, "timezone": None, "token": PLACEHOLDER_TOKEN}
        replace_file(file, f"{json.dumps(starter, indent=2)}\n".encode())
        config = load_config(args.workspace, args.config)
        mood = StateStore(config).peek().mood
        if args.preset and mood.updated is not None and mood.cause == "quiet":
            Steering(config, time.time()).reset()  # A mood at rest takes on its new nature at once.
        print(f"Wrote {file}, with the {config.personality.name} preset.")
    elif args.preset in (None, config.personality.name):
        print(f"Kept {config.files[-1]}, which was already there.")
    else:
        raise InputError(f'{config.files[-1]} already exists; set "preset": "{args.preset}" in it')

    store = StateStore(config)
    with store.locked():
        if not config.paths.pulse_state.exists():
            store.save(store.load())

    workspace = config.paths.workspace
    where = "" if workspace == default_workspace() else f" --workspace {shlex.quote(str(workspace))}"
    print(f"Next: `pulse install cron{where}` (or systemd) keeps the heartbeat going,")
    print(f"and `pulse install openclaw{where}` (or hermes, claude-code, codex) plugs in your agent.")
    print(f"Appraisal is offline until you put a model's key in {workspace / '.env'}.")
    return 0
