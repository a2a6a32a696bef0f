"""Finds the Pulse of a Hermes profile. One gateway may serve several profiles with this one loaded plugin."""

import json
import threading
from pathlib import Path
from typing import Any

from .sidecar import Sidecar


class Workspaces:
    """Starts one child for each workspace, when it is first needed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._sidecars: dict[tuple[str, ...], Sidecar] = {}

    def sidecar(self, profile: str | None = None) -> Sidecar | None:
        """Of the named profile, or of the one that is being served. None if it does without Pulse."""
        from hermes_cli.profiles import get_profile_dir
        from hermes_constants import get_hermes_home

        home = get_profile_dir(profile) if profile else get_hermes_home()
        receipt = _receipt_in(Path(home, "plugins", "pulse")) or _receipt_in(Path(__file__).parent)
        if not receipt or receipt.get("other_profiles_only"):
            return None
        command = tuple(receipt["command"])
        with self._lock:
            if command not in self._sidecars:
                self._sidecars[command] = Sidecar(list(command))
            return self._sidecars[command]


def _receipt_in(plugin: Path) -> dict[str, Any] | None:
    """What `pulse install hermes` recorded there."""
    try:
        return dict(json.loads((plugin / "pulse.json").read_bytes()))
    except FileNotFoundError:
        return None
