"""`pulse install` and `pulse uninstall`."""

from pulse.cli.arguments import Parser
from pulse.install import TARGETS, installer


def install(argv: list[str]) -> int:
    args, config = _parser("install").read(argv)
    for line in installer(args.target).install(config, dry_run=args.dry_run):
        print(line)
    return 0


def uninstall(argv: list[str]) -> int:
    args, config = _parser("uninstall").read(argv)
    for line in installer(args.target).uninstall(config, dry_run=args.dry_run):
        print(line)
    return 0


def _parser(command: str) -> Parser:
    parser = Parser(command)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--dry-run", action="store_true", help="show what would change, and change nothing")
    return parser
