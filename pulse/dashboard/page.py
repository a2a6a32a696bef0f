"""One HTML document that holds its own style, script and data, and how `--output` saves it."""

import contextlib
import json
import os
import stat
from base64 import b64encode
from collections.abc import Mapping, Sequence
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from pulse.base.errors import InputError, explain
from pulse.config import Config
from pulse.dashboard.mood_cards import simulated_snapshot
from pulse.mood.personality import Personality
from pulse.mood.record import Record
from pulse.mood.state import Mood
from pulse.store.files import naming_in_errors, open_private

# Joined in this order into one script, since a saved page can import nothing.
_SCRIPTS = ("elements.js", "charts.js", "timeline.js", "panels.js", "workspace.js", "main.js")


class Page:
    """A `live` page asks its server for fresh data. Any other can make no request at all."""

    def __init__(self, *, live: bool) -> None:
        self._live = live
        self._template = Template(_asset("page.html"))
        self._style = _asset("page.css")
        self._script = "\n".join(map(_asset, _SCRIPTS))
        # The Content-Security-Policy: only this script and this style may run.
        self.policy = "; ".join(
            (
                "default-src 'none'",
                f"script-src {_policy_hash(self._script)}",
                f"style-src {_policy_hash(self._style)}",
                "img-src data:",
                "connect-src 'self'" if live else "connect-src 'none'",
                "base-uri 'none'",
                "form-action 'none'",
                # The browser itself then refuses to parse any string as markup.
                "require-trusted-types-for 'script'",
            )
        )

    def render(self, snapshot: Mapping[str, Any]) -> bytes:
        return self._template.substitute(
            policy=self.policy,
            style=self._style,
            script=self._script,
            mode="live" if self._live else "saved",
            data=as_json(snapshot),
        ).encode()


def as_json(snapshot: Mapping[str, Any]) -> str:
    """Without a `<`, no name can close the element that holds the data, or open a comment in it."""
    return json.dumps(snapshot, separators=(",", ":")).replace("<", "\\u003c")


def _asset(name: str) -> str:
    return (files("pulse.dashboard") / "assets" / name).read_text(encoding="utf-8")


def _policy_hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def write_simulated(
    name: str, config: Config, personality: Personality, mood: Mood, records: Sequence[Record]
) -> None:
    """The page for a simulated history, which ended in `mood`. It reads nothing from the workspace."""
    write_page(name, config, simulated_snapshot(personality, mood, records))


def write_page(name: str, config: Config, snapshot: Mapping[str, Any]) -> None:
    """The page names people, so only its owner may read the file. Raises InputError for a bad `name`."""
    path = Path(os.path.expanduser(name))
    if not name.strip():
        raise InputError("--output needs a file name, such as pulse.html")
    if _could_be_stored(Path(os.path.realpath(path)), config):
        raise InputError(f"--output {name} could replace one of Pulse's own files; name it *.html")
    if os.path.isfile(path) and path.stat().st_nlink > 1:
        raise InputError(
            f"--output {name} is a hard link, and would replace another file too; name a new one"
        )
    page = Page(live=False).render(snapshot)
    with contextlib.ExitStack() as stack:
        try:
            file = stack.enter_context(open(path, "wb", opener=open_private))
        except OSError as error:
            raise InputError(f"--output {explain(error)}") from None
        with naming_in_errors(path):
            if stat.S_ISREG(os.fstat(file.fileno()).st_mode):  # An existing file has kept its old mode.
                os.fchmod(file.fileno(), 0o600)
            file.write(page)
            file.flush()


def _could_be_stored(path: Path, config: Config) -> bool:
    owned = (os.path.realpath(own) for own in (*config.paths, *config.files))
    return path.suffix not in (".html", ".htm") and any(map(path.is_relative_to, owned))
