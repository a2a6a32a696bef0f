"""The commands that set Pulse up: `pulse init`, `install`, `uninstall` and `doctor`."""

import json
import shlex
import time
from collections import Counter
from functools import partial

from pulse.base.errors import Finding, InputError, printable
from pulse.base.validate import one_of
from pulse.cli.arguments import Parser, checked
from pulse.config import default_workspace, load_config
from pulse.config.credentials import PLACEHOLDER_TOKEN
from pulse.install import TARGETS, carry_out, installer
from pulse.mood.personality import DEFAULT_PRESET, preset_names
from pulse.owner.steering import Steering
from pulse.store.files import replace_file
from pulse.store.state import StateStore

_STYLES = {"ok": "green", "warning": "yellow", "broken": "bold red"}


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


def _carry_out(command: str, argv: list[str]) -> int:
    parser = Parser(command)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--agent", metavar="ID", help="only for this agent or profile of the host")
    parser.add_argument("--dry-run", action="store_true", help="show what would change, and change nothing")
    args, config = parser.read(argv)

    target = installer(args.target, config, args.agent and args.agent.strip().lower())
    plan = target.install() if command == "install" else target.uninstall()
    for line in carry_out(plan, dry_run=args.dry_run):
        print(line)
    return 0


install = partial(_carry_out, "install")
uninstall = partial(_carry_out, "uninstall")


def doctor(argv: list[str]) -> int:
    from pulse.doctor.full import all_findings

    parser = Parser("doctor")
    parser.add_argument("--online", action="store_true", help="also try the model and the Discord token")
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")
    args = parser.parse_args(argv)  # The config is loaded later, since a bad one is a finding here.

    findings = all_findings(args.workspace, args.config, time.time(), go_online=args.online)
    healthy = all(finding.level != "broken" for finding in findings)
    if args.json:
        print(json.dumps({"ok": healthy, "findings": [finding.to_json() for finding in findings]}))
    else:
        flags = {"--workspace": args.workspace, "--config": args.config}
        given = (f"{flag} {shlex.quote(value)}" for flag, value in flags.items() if value)
        _show_findings(findings, " ".join(given))
    return 0 if healthy else 1


def _show_findings(findings: list[Finding], flags: str) -> None:
    from rich.console import Console

    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    width = max(len(finding.subject) for finding in findings) + 2
    for level, subject, detail, fix in findings:
        console.print(f"{level:<9}", style=_STYLES[level], end="")
        console.print(printable(f"{subject:<{width}}{detail}"))
        if fix:
            console.print(printable(f"{'':<{9 + width}}fix: {fix}"), style="dim")
    counts = Counter(finding.level for finding in findings)
    console.print(f"\n{counts['broken']} broken, {counts['warning']} to look at.")
    if flags and any("`pulse " in finding.fix for finding in findings):
        console.print(printable(f"Add {flags} to each pulse command above."))
