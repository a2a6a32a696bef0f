"""`pulse mcp`."""

import shlex
import sys

from pulse.cli.arguments import Parser
from pulse.config import load_config
from pulse.errors import InputError


def mcp(argv: list[str]) -> int:
    args, _ = Parser("mcp").read(argv)
    try:
        from pulse.mcp_server import build_server
    except ImportError as error:
        if (error.name or "").partition(".")[0] != "mcp":
            raise
        install = f"{shlex.quote(sys.executable)} -m pip install '.[mcp]'"
        raise InputError(
            f"version 2 of the MCP SDK is missing; in your clone of Pulse, run: {install}"
        ) from None
    build_server(lambda: load_config(args.workspace, args.config)).run("stdio")
    return 0
