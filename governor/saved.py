"""A run as JSON data, and back. Restoring trusts nothing: any damage is a ValueError."""

import struct
from collections.abc import Iterable, Mapping
from typing import Any

from . import checks, wording
from .core import Budget, FailureType, Mode, Pressure, State
from .detector.memory import MOST_IN_ROUND, RECENT, Digests, LastResult, Memory
from .detector.turns import Turns
from .rounds import OPEN_ROUNDS, Rounds

VERSION = 2
# Version 1 kept this many digests. The surplus is dropped at the next call.
_MOST_SEEN = 2048

# Tables are saved as hexadecimal text. Each has the layout of a row, and the most rows that it may hold.
_TABLES = {
    "seen": (">IB", _MOST_SEEN),
    "recent": (">II?", RECENT),
    "last": (">IIII?B", RECENT),
    "rewrites": (">IB", RECENT),
    "in_round": (">I", MOST_IN_ROUND),
    "rounds": (">I", OPEN_ROUNDS),
    "turns": (">IQ?", 1),
}
# The attributes that are saved under their own names. Each is a count or a flag.
_OF_MEMORY = ("looks", "gestured", "unchanged", "effect_unknown", "input_rejected", "stalling")
_OF_ROUNDS = (
    "waits",
    "idle",
    "warned",
    "fruitless",
    "round_waits",
    "round_stalls",
    "round_warned",
    "may_halt",
)


class RunState:
    """All that a run knows, apart from its settings. A new one is a run that has not begun."""

    def __init__(self) -> None:
        self.core = State()
        self.memory = Memory()
        self.rounds = Rounds()
        self.turns = Turns()
        self.steps = self.tokens = 0
        self.seconds = 0.0
        # The causes of the latest warning and of the halt: keys of the wording tables.
        self.warning: str | None = None
        self.halt: str | None = None


def dump(run: RunState) -> dict[str, Any]:
    core, memory = run.core, run.memory
    tables: dict[str, Iterable[tuple[int, ...]]] = {
        "seen": memory.seen.items(),
        "recent": memory.recent,
        "last": ((call, *result) for call, result in memory.last.items()),
        "rewrites": memory.rewrites.items(),
        "in_round": zip(memory.in_round),
        "rounds": zip(run.rounds.ids),
        "turns": [run.turns],
    }
    return {
        "version": VERSION,
        "steps": run.steps,
        "tokens": run.tokens,
        "seconds": run.seconds,
        "warning": run.warning,
        "cause": run.halt,
        "failure": core.failure.name,
        "mode": core.mode.name,
        "budget": core.budget._asdict(),
        "pressure": core.pressure._asdict(),
        "stalled": core.stalled,
        "relapsed": core.relapsed,
        **{name: getattr(memory, name) for name in _OF_MEMORY},
        **{name: getattr(run.rounds, name) for name in _OF_ROUNDS},
        **{name: _packed(name, rows) for name, rows in tables.items()},
    }


def load(data: object) -> RunState:
    if not isinstance(data, Mapping):
        raise ValueError("the saved run is damaged: it is not a JSON object")
    version = data.get("version")
    if type(version) is int and version > VERSION:
        raise ValueError(f"the saved run has version {version} and this release reads {VERSION}: upgrade")
    try:
        return _run(_from_version_1(data) if checks.count("version", version, 1) == 1 else data)
    except KeyError as error:
        problem = f"{checks.shown(error.args[0])} is missing or unknown"
    except (TypeError, ValueError, struct.error) as error:
        problem = str(error)
    raise ValueError(f"the saved run is damaged: {problem}")


def _from_version_1(data: Mapping[str, Any]) -> dict[str, Any]:
    """Version 1 knew nothing of rounds, turns or drafts, which start as in a new run."""
    new = dump(RunState())
    added = {"warning", *_OF_MEMORY, *_OF_ROUNDS, *_TABLES} - {"looks", "waits", "warned", "seen", "recent"}
    return {**data, **{name: new[name] for name in added}}


def _run(data: Mapping[str, Any]) -> RunState:
    run = RunState()
    run.core = State(
        Budget(*(checks.fraction(name, data["budget"][name]) for name in Budget._fields)),
        Pressure(*(checks.amount(name, data["pressure"][name]) for name in Pressure._fields)),
        checks.count("stalled", data["stalled"]),
        checks.flag("relapsed", data["relapsed"]),
        Mode[data["mode"]],
        FailureType[data["failure"]],
    )
    run.steps, run.tokens = checks.count("steps", data["steps"]), checks.count("tokens", data["tokens"])
    run.seconds = checks.amount("seconds", data["seconds"])
    run.warning, run.halt = data["warning"], data["cause"]
    for cause in {run.warning, run.halt} - {None}:
        wording.problem(cause)  # raises KeyError for an unknown one
    signs = run.halt is not None, run.core.failure is not FailureType.NONE, not any(run.core.budget)
    if any(sign != (run.core.mode is Mode.HALTED) for sign in signs):
        raise ValueError("its fields disagree on whether it halted")

    memory = run.memory
    for part, names in ((memory, _OF_MEMORY), (run.rounds, _OF_ROUNDS)):
        for name in names:
            check = checks.flag if isinstance(getattr(part, name), bool) else checks.count
            setattr(part, name, check(name, data[name]))
    memory.seen, memory.rewrites = dict(_rows(data, "seen")), dict(_rows(data, "rewrites"))
    memory.recent = [Digests(*row) for row in _rows(data, "recent")]
    memory.last = {call: LastResult(*result) for call, *result in _rows(data, "last")}
    memory.in_round = [key for (key,) in _rows(data, "in_round")]
    run.rounds.ids = [key for (key,) in _rows(data, "rounds")]
    [run.turns] = [Turns(*row) for row in _rows(data, "turns")]
    return run


def _packed(table: str, rows: Iterable[tuple[int, ...]]) -> str:
    pack = struct.Struct(_TABLES[table][0]).pack
    return b"".join([pack(*row) for row in rows]).hex()


def _rows(data: Mapping[str, Any], table: str) -> list[Any]:
    layout, most = _TABLES[table]
    rows = list(struct.iter_unpack(layout, bytes.fromhex(data[table])))
    if len(rows) > most:
        raise ValueError("it remembers more than a run can")
    return rows
