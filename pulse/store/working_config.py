"""The config for whatever runs unattended, which a fault in `config.json` must not stop.

Each file that loads is copied beside itself, since the workspace's own place may be one of its settings.
While the config is refused, that copy stands in for the file. With no copy, the file's sound settings do.
The others fall back to their defaults, and some defaults keep or send more chat than the owner wanted, so
whatever a fault may have been about is switched off.
"""

import contextlib
import json
import os
import re
import time
from pathlib import Path
from typing import Any, Literal

from pulse.base.clock import HOUR
from pulse.base.errors import InputError, PulseError, explain
from pulse.base.validate import parse_typed_json
from pulse.config import Config, assemble, default_workspace, locate, schema
from pulse.config.hosts import HOSTS
from pulse.config.schema import Fault, Settings, check_settings, last_good_path
from pulse.store.document import Document
from pulse.store.log import Log

_URL = ("model", "base_url")
# These may hold a key or a password, so a copy has null in their place.
_SECRETS = (("token",), _URL, ("governor", "on_halt"))

# What a fault can put in doubt: whose chat is kept, where it is kept, and where it is sent.
_TOPICS = {
    "chat": ("channels", "hosts", "mood"),
    "paths": ("workspace", "paths", "pulse_state", "mood_injection", "heartbeat_buffer"),
    "model": ("model", "base_url", "daily_calls", "writes_status"),
}
# How alike a word and a key must be for one to be a misspelling of the other: "mode" and "mood" are 0.75.
_ALIKE = 0.75

Needs = Literal["nothing", "paths", "copy"]


def working_config(
    workspace: str | os.PathLike[str] | None = None, file: str | None = None, *, needs: Needs = "paths"
) -> Config:
    """As `load_config`, but a refused config gives a stand-in, whose `fault` says why.

    The refusal is still raised if the stand-in lacks what the caller `needs`: to know where chat and the mood
    are kept, or to come from a last good copy.
    """
    try:
        root, layers = locate(workspace, file)
        config = assemble(root, layers)
    except (PulseError, OSError) as error:
        config, lacks = _stand_in(workspace, file)
        if needs in lacks:
            raise
        config = _restricted(config, lacks, explain(error))
        hour = int(time.time() // HOUR)  # The fault is logged when it is new, and then once an hour.
        if _save_if_changed(config.paths.memory / "config-fault.json", fault=config.fault, hour=hour):
            Log(config.paths.log).write(f"warning: {config.fault}")
        return config
    for path, settings in layers.items():
        public = {keys: None if keys in _SECRETS else value for keys, value in settings.items()}
        had_url = bool(settings.get(_URL))
        _save_if_changed(last_good_path(path), settings=schema.nested(public), had_url=had_url)
    return config


def _stand_in(workspace: str | os.PathLike[str] | None, file: str | None) -> tuple[Config, set[str]]:
    """A config to go on with, and what it lacks: a `copy` to come from, or certainty on any of `_TOPICS`."""
    lacks: set[str] = set()

    def read(path: Path) -> Settings:
        current, doubts = _sound_part(path)
        try:
            copy = _document(last_good_path(path)).read() or {}
            settings = check_settings(copy.get("settings"), schema.refuse)
        except (PulseError, OSError, ValueError):
            lacks.update(doubts, ["copy"])
            return current
        for keys, value in current.items():
            stops_chat = keys[0] in ("hosts", "channels") and keys[-1] == "mood" and not value
            if stops_chat or keys in _SECRETS:  # Only these are taken from the faulty file.
                settings[keys] = value
        if not settings.get(_URL) and (copy.get("had_url") or "model" in doubts):
            lacks.add("model")  # Without the owner's URL, chat would go to the default provider.
        return settings

    try:
        return assemble(*locate(workspace, file, read), lambda fault: lacks.update(_doubts(fault))), lacks
    except (PulseError, OSError, RecursionError):
        return assemble(default_workspace(workspace), {}), {"copy", *_TOPICS}


def _sound_part(path: Path) -> tuple[Settings, set[str]]:
    """A file's sound settings, and the topics that the rest of it puts in doubt."""
    if not path.is_file():  # Reading a pipe again would hang.
        return {}, set(_TOPICS)
    faults: list[Fault] = []
    content = ""
    try:
        content = schema.read_small_text(path).strip() or "{}"
        settings = check_settings(parse_typed_json(content), faults.append)
    except (InputError, ValueError):
        # The missing end of a file that was cut short may have said anything.
        return {}, _topics_in(content) if content.endswith("}") else set(_TOPICS)

    doubts: set[str] = set()
    for fault in faults:
        match fault.keys:
            case ("hosts", host, key) if key != "mood" and key in schema.KEYS["hosts"][host]:
                pass  # No other key of a host decides whether chat is kept.
            case ("channels", _, "router"):
                settings[fault.keys] = False
            case (section, name, *_) if section == "channels" or (section == "hosts" and name in HOSTS):
                settings[section, name, "mood"] = False
            case _:
                doubts |= _doubts(fault)
    return settings, doubts


def _doubts(fault: Fault) -> set[str]:
    """The topics that a fault names. The section `mood` is the personality, and not the switch."""
    section = "" if fault.keys[0] == "mood" else fault.keys[0]
    return _topics_in(f"{section} {fault.keys[-1]} {json.dumps(fault.typed)}")


def _topics_in(text: str) -> set[str]:
    """The topics of which the text names a key, even misspelt."""
    from difflib import get_close_matches

    words = set(re.findall(r"\w+", text.lower()))
    return {
        topic
        for topic, keys in _TOPICS.items()
        if any(get_close_matches(key, words, cutoff=_ALIKE) for key in keys)
    }


def _restricted(config: Config, lacks: set[str], cause: str) -> Config:
    """The stand-in with whatever is in doubt switched off, and a `fault` that says so."""
    how = "without the faulty part" if "copy" in lacks else "with the last good config"
    fault = f"{cause}; going on {how}"
    if lacks & {"chat", "paths"}:
        hosts = {name: host._replace(mood=False) for name, host in config.hosts.items()}
        config = config._replace(hosts=hosts, channels_are_off=True)
        fault += ", and hooks keep no chat"
    if "model" in lacks:
        config = config._replace(offline=True)
        fault += ", and no model is called"
    return config._replace(fault=fault)


def _document(path: Path) -> Document[dict[str, Any]]:
    return Document(path, dict, Log(Path(os.devnull)))


def _save_if_changed(path: Path, **fields: Any) -> bool:
    """Returns whether it wrote. It gives up if another process is writing, or the folder is read-only."""
    document, as_stored = _document(path), json.loads(json.dumps(fields))
    with contextlib.suppress(PulseError, OSError):
        if not as_stored.items() <= (document.peek() or {}).items():
            with document.locked(wait=0):
                document.write(as_stored)
            return True
    return False
