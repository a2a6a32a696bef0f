"""One HTML document that holds its own style, script and data."""

import json
from base64 import b64encode
from collections.abc import Mapping
from hashlib import sha256
from importlib.resources import files
from string import Template
from typing import Any

# Joined in this order into one script, since a saved page can import nothing.
_SCRIPTS = ("elements.js", "charts.js", "timeline.js", "panels.js", "governor.js", "told.js", "main.js")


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
