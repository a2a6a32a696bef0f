"""`pulse install` and `pulse uninstall`."""

from collections.abc import Iterable

from pulse.base.errors import InputError
from pulse.cli.arguments import Parser
from pulse.install import TARGETS, AgentInstaller, installer


def install(argv: list[str]) -> int:
    args, config = _parser("install").read(argv)
    if args.agent is None:
        return _print(installer(args.target).install(config, dry_run=args.dry_run))
    return _print(_agent_installer(args.target).install_agent(config, args.agent, dry_run=args.dry_run))


def uninstall(argv: list[str]) -> int:
    args, config = _parser("uninstall").read(argv)
    if args.agent is None:
        return _print(installer(args.target).uninstall(config, dry_run=args.dry_run))
    return _print(_agent_installer(args.target).uninstall_agent(config, args.agent, dry_run=args.dry_run))


def _parser(command: str) -> Parser:
    parser = Parser(command)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--agent", metavar="ID", help="only for this agent or profile of the host")
    parser.add_argument("--dry-run", action="store_true", help="show what would change, and change nothing")
    return parser


def _agent_installer(target: str) -> AgentInstaller:
    if isinstance(found := installer(target), AgentInstaller):
        return found
    able = " and ".join(name for name in TARGETS if isinstance(installer(name), AgentInstaller))
    raise InputError(f"--agent is for {able}, and {target} has no agents")


def _print(lines: Iterable[str]) -> int:
    for line in lines:
        print(line)
    return 0
