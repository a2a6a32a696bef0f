"""Runs the owner's `governor.on_halt` for a halt that no person saw, in a process that no hook waits for."""

import json
import subprocess

from pulse.base.errors import PulseError, explain
from pulse.config import Config
from pulse.store.incidents import Incident
from pulse.turn import background
from pulse.turn.jobs import Jobs

# Ample for sending a mail or calling a webhook.
_LONGEST_SECONDS = 60


def start(config: Config, incident: Incident) -> None:
    background.start("on_halt", config, json.dumps(incident.to_json()).encode() + b"\n")


def run_on_halt(config: Config, record: bytes) -> None:
    try:
        status = subprocess.run(config.on_halt, input=record, timeout=_LONGEST_SECONDS).returncode
        problem = f"it ended with status {status}" if status else None
    except subprocess.TimeoutExpired:
        problem = f"it was ended after {_LONGEST_SECONDS} s"
    except OSError as error:
        problem = explain(error)
    if problem:
        Jobs(config, json.loads(record)["host"]).report("governor.on_halt", PulseError(problem))
