"""Where hosts keep their files. Their defaults are in `config/hosts.py`, their installers in `install/`.

The module here that `Host.events_module` names has `answer(pipeline, event)`, which takes one event of the
host's, and gives the host's kind of answer. `transcripts/` reads saved conversations.
"""

import os
from pathlib import Path


def located(variable: str, default: str | Path) -> Path:
    """The path that a host's environment variable names, or else its default."""
    return Path(os.path.abspath(os.path.expanduser(os.environ.get(variable, "").strip() or default)))


def openclaw_state_folder() -> Path:
    profile = os.environ.get("OPENCLAW_PROFILE", "").strip()
    name = ".openclaw" if profile in ("", "default") else f".openclaw-{profile}"
    return located("OPENCLAW_STATE_DIR", located("OPENCLAW_HOME", "~") / name)
