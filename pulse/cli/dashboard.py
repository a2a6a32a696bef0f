"""`pulse dashboard`."""

import contextlib
import os
import time
from pathlib import Path

from pulse.base import validate
from pulse.base.errors import InputError, explain, printable
from pulse.cli.arguments import Parser, checked
from pulse.config import Config, load_config
from pulse.dashboard.page import Page
from pulse.dashboard.server import Server
from pulse.dashboard.snapshot import Snapshots
from pulse.store.files import naming, private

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
        _save(Page(live=False).render(snapshots.take(time.time())), args.output, config)
        return 0
    with (
        Server(snapshots, _PORT if args.port is None else args.port) as server,
        contextlib.suppress(KeyboardInterrupt),
    ):
        print(f"The dashboard is at {server.url} (Ctrl-C stops it)", flush=True)
        server.serve_forever()
    return 0


def _save(page: bytes, name: str, config: Config) -> None:
    path = os.path.expanduser(name)
    if not name.strip():
        raise InputError("--output needs a file name, such as pulse.html")
    if _could_be_stored(Path(os.path.realpath(path)), config):
        raise InputError(f"--output {name} could replace one of Pulse's own files; name it *.html")
    with contextlib.ExitStack() as stack:
        try:
            file = stack.enter_context(open(path, "wb", opener=private))  # It names people.
        except OSError as error:
            raise InputError(f"--output {explain(error)}") from None
        with naming(Path(path)):
            file.write(page)
            file.flush()
    print(printable(f"Wrote {name}"))


def _could_be_stored(path: Path, config: Config) -> bool:
    owned = (os.path.realpath(own) for own in (*config.paths, *config.files))
    return path.suffix not in (".html", ".htm") and any(map(path.is_relative_to, owned))
