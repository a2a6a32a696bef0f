"""One HTML document that holds its own style, script and data: saved as a file, or served on loopback."""

import contextlib
import errno
import json
import os
import re
import secrets
import time
from base64 import b64encode
from functools import cache
from hashlib import sha256
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from importlib.resources import files
from pathlib import Path
from socketserver import ThreadingTCPServer
from string import Template

from pulse.base.errors import InputError, PulseError, explain, print_error
from pulse.config import Config
from pulse.dashboard.snapshot import Snapshots
from pulse.owner.account import Json
from pulse.store.files import naming_in_errors, open_private

# Joined in this order into one script, since a saved page can import nothing.
_SCRIPTS = ("elements.js", "charts.js", "timeline.js", "panels.js", "workspace.js", "main.js")
# Only the page's own script and style may run. With the last rule, the browser parses no string as markup.
_POLICY = (
    "default-src 'none'; script-src '{script}'; style-src '{style}'; img-src data:; connect-src '{connect}';"
    " base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
)
_ADDRESS = "127.0.0.1"
# Guards against DNS rebinding: a site that points its name at loopback still sends that name as the Host.
# Any port is allowed, since an SSH tunnel may use another.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)


def _render(snapshot: Json, *, live: bool) -> str:
    """A `live` page asks its server for fresh data. Any other can make no request at all."""
    return Template(_assets("page.html")).substitute(
        policy=_policy(live=live),
        style=_assets("page.css"),
        script=_assets(*_SCRIPTS),
        mode="live" if live else "saved",
        # Without a `<`, no name can close the element that holds the data, or open a comment in it.
        data=json.dumps(snapshot, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _policy(*, live: bool) -> str:
    def hashed(*names: str) -> str:
        return f"sha256-{b64encode(sha256(_assets(*names).encode()).digest()).decode()}"

    connect = "self" if live else "none"
    return _POLICY.format(script=hashed(*_SCRIPTS), style=hashed("page.css"), connect=connect)


@cache
def _assets(*names: str) -> str:
    return "\n".join((files("pulse.dashboard") / "assets" / name).read_text("utf-8") for name in names)


def write_page(name: str, config: Config, snapshot: Json) -> None:
    """The page names people, so only its owner may read the file. Raises InputError for a bad `name`."""
    if not name.strip():
        raise InputError("--output needs a file name, such as pulse.html")
    path = Path(os.path.expanduser(name))
    target, owned = Path(os.path.realpath(path)), map(os.path.realpath, (*config.paths, *config.files))
    if target.suffix not in (".html", ".htm") and any(map(target.is_relative_to, owned)):
        raise InputError(f"--output {name} could replace one of Pulse's own files; name it *.html")
    if os.path.isfile(path) and path.stat().st_nlink > 1:
        raise InputError(
            f"--output {name} is a hard link, and would replace another file too; name a new one"
        )
    page = _render(snapshot, live=False).encode()
    try:
        descriptor = open_private(str(path), os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    except OSError as error:
        raise InputError(f"--output {explain(error)}") from None
    with naming_in_errors(path), open(descriptor, "wb") as file:
        if path.is_file():  # An existing file has kept its old mode.
            os.fchmod(descriptor, 0o600)
        file.write(page)


class Server(ThreadingTCPServer):
    """Serves the page and its data at a secret address. No request changes anything.

    It is not an HTTPServer, which looks its own name up in the DNS before it will start.
    """

    allow_reuse_address = True
    daemon_threads = True

    def __init__(self, snapshots: Snapshots, port: int) -> None:
        self.snapshots = snapshots
        try:
            super().__init__((_ADDRESS, port), _Handler)
        except OSError as error:
            why = "it is in use" if error.errno == errno.EADDRINUSE else explain(error)
            raise PulseError(f"cannot listen on port {port}: {why}; --port 0 picks a free one") from None
        # Every account on the machine can reach loopback. The secret is in the path and not in a cookie,
        # which a browser would also send to anyone else's server on another port.
        self.root = f"/{secrets.token_hex(16)}/"
        self.url = f"http://{_ADDRESS}:{self.server_address[1]}{self.root}"


class _Handler(BaseHTTPRequestHandler):
    server: Server
    # Seconds. Browsers open spare connections and say nothing on them.
    timeout = 30

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # The tab was closed.
            super().handle()

    def _answer(self) -> None:
        hosts, path = self.headers.get_all("Host", []), self.path.partition("?")[0]
        root, name = path[: len(self.server.root)], path[len(self.server.root) :]
        if len(hosts) != 1 or not _OWN_HOST.fullmatch(hosts[0].strip()):
            self._send(HTTPStatus.FORBIDDEN, "The dashboard answers only to 127.0.0.1 and localhost.")
        elif not secrets.compare_digest(root.encode(), self.server.root.encode()):
            self._send(HTTPStatus.FORBIDDEN, "Open the whole address that `pulse dashboard` last printed.")
        elif self.command not in ("GET", "HEAD"):
            self._send(HTTPStatus.METHOD_NOT_ALLOWED, "The dashboard is read-only.")
        elif name not in ("", "data.json"):
            self._send(HTTPStatus.NOT_FOUND, "The dashboard has no such page.")
        else:
            self._show(name)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = _answer

    def _show(self, name: str) -> None:
        try:
            snapshot = self.server.snapshots.take(time.time())
        except Exception as error:
            print_error(explain(error))
            self._send(HTTPStatus.INTERNAL_SERVER_ERROR, f"{explain(error)}; run `pulse doctor`.")
            return
        if name == "":
            self._send(HTTPStatus.OK, _render(snapshot, live=True), "text/html")
        else:
            self._send(HTTPStatus.OK, json.dumps(snapshot, separators=(",", ":")), "application/json")

    def _send(self, status: HTTPStatus, text: str, kind: str = "text/plain") -> None:
        body = f"{text}\n".encode()
        self.send_response_only(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Content-Security-Policy", f"{_policy(live=True)}; frame-ancestors 'none'")
        self.send_header("Allow", "GET, HEAD")
        self.send_header("Cache-Control", "no-store")
        self.send_header("Cross-Origin-Resource-Policy", "same-origin")
        self.send_header("Referrer-Policy", "no-referrer")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Logs nothing, since each request holds the secret."""
