"""Headless Chromium, and a dashboard for it to look at."""

import contextlib
import shutil
import threading

from playwright.sync_api import sync_playwright

from pulse.config import load_config
from pulse.dashboard.server import Server
from pulse.dashboard.snapshot import Snapshots

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)

# Playwright turns off background networking. The last flag leaves the browser no name to look up.
_FLAGS = ("--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS)


@contextlib.contextmanager
def serving(load=load_config):
    with Server(Snapshots(load), 0) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def refreshed(page):
    with page.expect_response("**/data.json"):
        page.clock.fast_forward(5000)
