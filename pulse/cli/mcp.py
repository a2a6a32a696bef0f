"""`pulse mcp`."""

import shlex
import signal
import sys

from pulse.base.errors import InputError, print_error
from pulse.cli.arguments import Parser
from pulse.store.working_config import working_config


def mcp(argv: list[str]) -> int:
    args = Parser("mcp").parse_args(argv)
    try:
        from pulse.mcp import build_server
    except ImportError as error:
        if (error.name or "").partition(".")[0] != "mcp":
            raise
        install = f"{shlex.quote(sys.executable)} -m pip install '.[mcp]'"
        raise InputError(
            f"version 2 of the MCP SDK is missing; in your clone of Pulse, run: {install}"
        ) from None
    if sys.stdin and sys.stdin.isatty():
        print_error("waiting for an MCP client on stdin (Ctrl-C stops it)")
    # The SDK reads stdin in a thread that KeyboardInterrupt would wait on. The store survives a kill.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    build_server(lambda: working_config(args.workspace, args.config)).run("stdio")
    return 0
