"""A run as JSON data, and back. Restoring trusts nothing: any damage is a ValueError."""

import struct
from collections.abc import Iterable, Mapping
from itertools import starmap
from typing import Any

from . import checks, wording
from .core import Budget, FailureType, Mode, Pressure, State
from .detector.judge import MOST_IN_ROUND, MOST_SEEN, RECENT, Memory
from .detector.score import SLOTS, Score
from .rounds import OPEN_ROUNDS, Rounds, Turns

VERSION = 3

# Tables are saved as hexadecimal text. Each has the layout of a row, and the most rows that it may hold.
_TABLES = {
    "seen": (">IB", MOST_SEEN),
    "in_round": (">IB", MOST_IN_ROUND),
    "last": (">IIIIIB", RECENT),
    "recent": (">I?", RECENT),
    "triples": (f"{SLOTS}s", 1),
    "history": (f">{len(Score().history)}I", 1),
    "rounds": (">I", OPEN_ROUNDS),
    "turns": (">IQ?", 1),
}
# The attributes that are saved under their own names. Each is a count or a flag.
_OF_MEMORY = ("looks", "drafts", "writes", "stalling")
_OF_SCORE = ("fruitless_calls", "calls", "told")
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
        self.score = Score()
        self.rounds = Rounds()
        self.turns = Turns()
        self.steps = self.tokens = 0
        self.seconds = 0.0
        # The causes of the latest warning and of the halt: keys of the wording tables.
        self.warning: str | None = None
        self.halt: str | None = None


def dump(run: RunState) -> dict[str, Any]:
    core, memory = run.core, run.memory
    tables: dict[str, Iterable[tuple[object, ...]]] = {
        "seen": memory.seen.items(),
        "in_round": memory.in_round.items(),
        "last": ((call, *result) for call, result in memory.last.items()),
        "recent": memory.recent.items(),
        "triples": [(run.score.triples,)],
        "history": [tuple(run.score.history)],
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
        **{name: getattr(run.score, name) for name in _OF_SCORE},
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
        return _run(data if checks.count("version", version, 1) == VERSION else _upgraded(data))
    except KeyError as error:
        problem = f"{checks.shown(error.args[0])} is missing or unknown"
    except (TypeError, ValueError, struct.error) as error:
        problem = str(error)
    raise ValueError(f"the saved run is damaged: {problem}")


def _upgraded(data: Mapping[str, Any]) -> dict[str, Any]:
    """Earlier versions made other digests, so their memory of calls is dropped. All else is kept."""
    new = dump(RunState())
    added = {*_OF_MEMORY, *_OF_SCORE, *_TABLES} - {"rounds", "turns"}
    if data["version"] == 1:  # which knew nothing of rounds or turns
        added |= {"warning", "rounds", "turns", *_OF_ROUNDS} - {"waits", "warned"}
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
    for part, names in ((memory, _OF_MEMORY), (run.score, _OF_SCORE), (run.rounds, _OF_ROUNDS)):
        for name in names:
            check = checks.flag if isinstance(getattr(part, name), bool) else checks.count
            setattr(part, name, check(name, data[name]))
    memory.seen, memory.in_round = dict(_rows(data, "seen")), dict(_rows(data, "in_round"))
    memory.last = {row[0]: row[1:] for row in _rows(data, "last")}
    memory.recent = dict(_rows(data, "recent"))
    [run.score.triples] = [bytearray(slots) for (slots,) in _rows(data, "triples")]
    [run.score.history] = map(list, _rows(data, "history"))
    run.rounds.ids = [key for (key,) in _rows(data, "rounds")]
    [run.turns] = [Turns(*row) for row in _rows(data, "turns")]
    return run


def _packed(table: str, rows: Iterable[tuple[object, ...]]) -> str:
    pack = struct.Struct(_TABLES[table][0]).pack
    return b"".join(starmap(pack, rows)).hex()


def _rows(data: Mapping[str, Any], table: str) -> list[Any]:
    layout, most = _TABLES[table]
    rows = list(struct.iter_unpack(layout, bytes.fromhex(data[table])))
    if len(rows) > most:
        raise ValueError("it remembers more than a run can")
    return rows
