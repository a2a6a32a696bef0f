"""`pulse dashboard`."""

import contextlib
import time

from pulse.base import validate
from pulse.base.errors import printable
from pulse.cli.arguments import Parser, checked
from pulse.config import load_config
from pulse.dashboard.page import write_page
from pulse.dashboard.server import Server
from pulse.dashboard.snapshot import Snapshots

# PULS on a telephone's keys.
_PORT = 7857


def dashboard(argv: list[str]) -> int:
    parser = Parser("dashboard")
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--port", type=checked(validate.whole(0, 65535)), help=f"default: {_PORT}; 0 picks a free one"
    )
    where.add_argument("--output", metavar="FILE", help="write the page as one self-contained file, and exit")
    args, config = parser.read(argv)
    snapshots = Snapshots(lambda: load_config(args.workspace, args.config))

    if args.output is not None:
        write_page(args.output, config, snapshots.take(time.time()))
        print(printable(f"Wrote {args.output}"))
        return 0
    with (
        Server(snapshots, _PORT if args.port is None else args.port) as server,
        contextlib.suppress(KeyboardInterrupt),
    ):
        print(f"The dashboard is at {server.url} (Ctrl-C stops it)", flush=True)
        server.serve_forever()
    return 0
