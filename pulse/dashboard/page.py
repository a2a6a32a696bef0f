"""One HTML document that holds its own style, script and data."""

import json
import os
from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from string import Template

from pulse.base.errors import InputError, explain
from pulse.config import Config
from pulse.owner.account import Json
from pulse.store.files import naming_in_errors, open_private

# Joined in this order into one script, since a saved page can import nothing.
_SCRIPTS = ("elements.js", "charts.js", "timeline.js", "panels.js", "workspace.js", "main.js")
# Only the page's own script and style may run. With the last rule, the browser parses no string as markup.
_POLICY = (
    "default-src 'none'; script-src '{script}'; style-src '{style}'; img-src data:; connect-src '{connect}';"
    " base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
)


def render(snapshot: Json, *, live: bool) -> str:
    """A `live` page asks its server for fresh data. Any other can make no request at all."""
    return Template(_assets("page.html")).substitute(
        policy=policy(live=live),
        style=_assets("page.css"),
        script=_assets(*_SCRIPTS),
        mode="live" if live else "saved",
        # Without a `<`, no name can close the element that holds the data, or open a comment in it.
        data=json.dumps(snapshot, separators=(",", ":")).replace("<", "\\u003c"),
    )


def policy(*, live: bool) -> str:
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
    page = render(snapshot, live=False).encode()
    try:
        descriptor = open_private(str(path), os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    except OSError as error:
        raise InputError(f"--output {explain(error)}") from None
    with naming_in_errors(path), open(descriptor, "wb") as file:
        if path.is_file():  # An existing file has kept its old mode.
            os.fchmod(descriptor, 0o600)
        file.write(page)
