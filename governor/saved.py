"""A run as JSON data, and back. Restoring trusts nothing: any damage is a ValueError."""

import struct
from collections.abc import Mapping
from itertools import starmap
from typing import Any, NamedTuple

from . import checks, wording
from .core import Budget, FailureType, Mode, Pressure, State
from .reader import MEMORY, RECENT, Reader, Sighting
from .turns import Turns

VERSION = 2
# A remembered digest and its count of sightings.
_SEEN = struct.Struct(">IB")
_RECENT = struct.Struct(">II?")


class Snapshot(NamedTuple):
    state: State
    reader: Reader
    steps: int
    tokens: int
    seconds: float
    warned: bool
    cause: str | None  # of the halt: a key of the wording tables
    warning: str | None
    turns: Turns


def dump(run: Snapshot) -> dict[str, Any]:
    state, reader = run.state, run.reader
    return {
        "version": VERSION,
        "steps": run.steps,
        "tokens": run.tokens,
        "seconds": run.seconds,
        "warned": run.warned,
        "cause": run.cause,
        "warning": run.warning,
        "turns": list(run.turns),
        "failure": state.failure.name,
        "mode": state.mode.name,
        "budget": state.budget._asdict(),
        "pressure": state.pressure._asdict(),
        "stalled": state.stalled,
        "relapsed": state.relapsed,
        "waits": reader.waits,
        "looks": reader.looks,
        "gains": reader.gains,
        "recent": b"".join(starmap(_RECENT.pack, reader.recent)).hex(),
        "seen": b"".join(starmap(_SEEN.pack, reader.seen.items())).hex(),
    }


def load(data: object) -> Snapshot:
    if not isinstance(data, Mapping):
        raise ValueError("the saved run is damaged: it is not a JSON object")
    version = data.get("version")
    if type(version) is int and version > VERSION:
        raise ValueError(f"the saved run has version {version} and this release reads {VERSION}: upgrade")
    try:
        if checks.count("version", version, 1) == 1:
            data = {**data, "warning": None, "turns": Turns()}
        run = Snapshot(
            _state(data),
            _reader(data),
            checks.count("steps", data["steps"]),
            checks.count("tokens", data["tokens"]),
            checks.amount("seconds", data["seconds"]),
            _flag(data, "warned"),
            data["cause"],
            data["warning"],
            _turns(*data["turns"]),
        )
        if run.warning is not None:
            wording.warning(run.warning)
        explained = run.cause in wording.HALTS or run.cause in wording.LOOPS
        halted = run.state.mode is Mode.HALTED
        agreed = explained, run.cause is not None, run.state.failure is not FailureType.NONE
        if any(sign != halted for sign in (*agreed, not any(run.state.budget))):
            raise ValueError("its fields disagree on whether it halted")
    except KeyError as error:
        raise ValueError(
            f"the saved run is damaged: {checks.shown(error.args[0])} is missing or unknown"
        ) from None
    except (TypeError, ValueError, struct.error) as error:
        raise ValueError(f"the saved run is damaged: {error}") from None
    return run


def _state(data: Mapping[str, Any]) -> State:
    return State(
        Budget(*(checks.fraction(name, data["budget"][name]) for name in Budget._fields)),
        Pressure(*(checks.amount(name, data["pressure"][name]) for name in Pressure._fields)),
        checks.count("stalled", data["stalled"]),
        _flag(data, "relapsed"),
        Mode[data["mode"]],
        FailureType[data["failure"]],
    )


def _reader(data: Mapping[str, Any]) -> Reader:
    reader = Reader()
    reader.seen = dict(_SEEN.iter_unpack(bytes.fromhex(data["seen"])))
    reader.recent = list(starmap(Sighting, _RECENT.iter_unpack(bytes.fromhex(data["recent"]))))
    if len(reader.seen) > MEMORY or len(reader.recent) > RECENT:
        raise ValueError("it remembers more than a run can")
    reader.waits = checks.count("waits", data["waits"])
    reader.looks = checks.count("looks", data["looks"])
    reader.gains = checks.count("gains", data["gains"])
    return reader


def _turns(failure: object, streak: object, fresh: object) -> Turns:
    return Turns(checks.count("turns", failure), checks.count("turns", streak), bool(fresh))


def _flag(data: Mapping[str, Any], name: str) -> bool:
    if not isinstance(value := data[name], bool):
        raise ValueError(f"{name} must be true or false, not {checks.shown(value)}")
    return value
