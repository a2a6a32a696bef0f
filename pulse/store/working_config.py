"""The config for whatever runs unattended, which a fault in `config.json` must not stop.

Each file that loads is copied beside itself, since the workspace's own place may be one of its settings.
While the config is refused, those copies stand in for it, or failing that whatever can be salvaged.
"""

import contextlib
import json
import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pulse.base.clock import HOUR
from pulse.base.errors import PulseError, explain
from pulse.config import Config, assemble, default_workspace, locate, merge
from pulse.config.schema import check_settings, last_good_path
from pulse.store.document import Document
from pulse.store.log import Log

_URL = ("model", "base_url")
# These may hold a key or a password, so no copy has them.
_SECRETS = (("token",), _URL, ("governor", "on_halt"))
_REMIND_EVERY = HOUR

Needs = Literal["nothing", "paths", "copy"]
_Settings = dict[str, Any]


def working_config(
    workspace: str | os.PathLike[str] | None = None,
    file: str | None = None,
    *,
    needs: Needs = "paths",
) -> Config:
    """As `load_config`, but a refused config gives a stand-in, whose `fault` says why.

    The refusal is still raised if the stand-in lacks what the caller `needs`: to know where chat and the mood
    are kept, or to come from a last good copy.
    """
    try:
        root, layers = locate(workspace, file)
        config = assemble(root, layers)
    except (PulseError, OSError) as error:
        config, unknown = _stand_in(workspace, file)
        if needs in unknown:
            raise
        config = config._replace(fault=f"{explain(error)}; {_outcome(unknown)}")
        _remind(config)
        return config
    for path, settings in layers.items():
        _keep_copy(path, settings)
    return config


def _stand_in(workspace: str | os.PathLike[str] | None, file: str | None) -> tuple[Config, set[str]]:
    """A config to go on with, and what is unknown in it: a `copy`, or any of a salvage's doubts."""
    from pulse.config.salvage import Salvage, restrictions, salvage

    unknown: set[str] = set()

    def read(path: Path) -> _Settings:
        current = salvage(path)
        if copy := _read_copy(path):
            settings, had_url = copy
            for part in (
                restrictions(current.settings),
                *(_only(current.settings, keys) for keys in _SECRETS),
            ):
                settings = merge(settings, part)
            if not _only(settings, _URL) and (had_url or "model" in current.doubts):
                unknown.add("model")  # Without the owner's URL, chat would go to the default provider.
            return settings
        unknown.update(current.doubts, ["copy"])
        return current.settings

    try:
        config = assemble(*locate(workspace, file, read))
    except (PulseError, OSError, RecursionError):
        config = assemble(default_workspace(workspace), {})
        unknown.update(Salvage({}).doubts, ["copy"])
    if unknown & {"chat", "paths"}:
        hosts = {name: host._replace(mood=False) for name, host in config.hosts.items()}
        channels = {name: {**own, "mood": False} for name, own in config.channels.items()}
        config = config._replace(hosts=hosts, channels=channels)
    return config._replace(offline="model" in unknown), unknown


def _outcome(unknown: set[str]) -> str:
    parts = [
        "going on without the faulty part" if "copy" in unknown else "going on with the last good config"
    ]
    if unknown & {"chat", "paths"}:
        parts.append("hooks keep no chat")
    if "model" in unknown:
        parts.append("no model is called")
    return ", and ".join(parts)


def _remind(config: Config) -> None:
    """Log the fault when it is new, and then once an hour."""
    log, now = Log(config.paths.log), time.time()
    told = Document(config.paths.memory / "config-fault.json", dict, log)
    fields = {"fault": config.fault, "hour": int(now // _REMIND_EVERY)}
    with contextlib.suppress(PulseError, OSError), told.locked(wait=0):
        if not fields.items() <= (told.peek() or {}).items():
            told.write(fields)
            log.write(f"warning: {config.fault}")


def _copy_of(path: Path) -> Document[_Settings]:
    return Document(last_good_path(path), dict, Log(Path(os.devnull)))


def _keep_copy(path: Path, settings: _Settings) -> None:
    """Writes only when the settings have changed. A folder that cannot be written goes without a copy."""
    public = json.loads(json.dumps(settings))
    for *section, key in _SECRETS:
        (public.get(section[0], {}) if section else public).pop(key, None)
    copy, fields = _copy_of(path), {"settings": public, "had_url": bool(_only(settings, _URL))}
    with contextlib.suppress(PulseError, OSError):
        if not fields.items() <= (copy.peek() or {}).items():
            with copy.locked(wait=0):
                copy.write(fields)


def _read_copy(path: Path) -> tuple[_Settings, bool] | None:
    """The settings in a file's copy, and whether it named a model's URL. None if there is no sound copy."""
    try:
        fields = _copy_of(path).read() or {}
        return check_settings(fields.get("settings")), bool(fields.get("had_url"))
    except (PulseError, OSError, ValueError):
        return None


def _only(settings: Mapping[str, Any], keys: tuple[str, ...]) -> _Settings:
    """The settings with nothing but this one, or nothing at all if it is unset."""
    value = settings.get(keys[0])
    if value and keys[1:]:
        value = _only(value, keys[1:])
    return {keys[0]: value} if value else {}
