"""Serves the page and its data on loopback, at a secret address. No request changes anything."""

import contextlib
import errno
import json
import re
import secrets
import time
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

from pulse.base.errors import PulseError, explain, print_error
from pulse.dashboard.page import policy, render
from pulse.dashboard.snapshot import Snapshots

_ADDRESS = "127.0.0.1"
# Guards against DNS rebinding: a site that points its name at loopback still sends that name as the Host.
# Any port is allowed, since an SSH tunnel may use another.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)


class Server(ThreadingTCPServer):
    """Not an HTTPServer, which looks its own name up in the DNS before it will start."""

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
            self._send(HTTPStatus.OK, render(snapshot, live=True), "text/html")
        else:
            self._send(HTTPStatus.OK, json.dumps(snapshot, separators=(",", ":")), "application/json")

    def _send(self, status: HTTPStatus, text: str, kind: str = "text/plain") -> None:
        body = f"{text}\n".encode()
        self.send_response_only(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Content-Security-Policy", f"{policy(live=True)}; frame-ancestors 'none'")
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
