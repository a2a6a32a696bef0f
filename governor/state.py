"""What a run knows: how a tool call is charged to it, a round at a time, and how it is saved.

A round is the calls that a model asked for together, before it saw any of their results. It is one attempt,
so it costs what its worst call does, and the model reads a warning only once the round is over.
"""

import struct
from collections.abc import Iterable, Mapping
from itertools import starmap
from typing import Any

from . import core, wording
from .core import Budget, FailureType, Limits, Mode, Pressure
from .detector import judge
from .detector.calls import Call
from .detector.results import Result
from .detector.score import SLOTS, WEIGHTS, Score
from .inputs import check_amount, check_count, check_fraction, shown

# Of the saved form.
VERSION = 3
_NEW_IN_VERSION_2 = (
    *("warning", "turns", "rounds", "idle", "fruitless"),
    *("round_waits", "round_stalls", "round_warned", "may_halt"),
)

# After this many calls without progress in one round, each further call is a round of its own. The largest
# round in 34,000 real calls had 44, so this is reached only by a script that calls tools in a loop.
ROUND_CALLS = 100
# Ids of rounds that are remembered, since a slow call may finish after the next round has begun.
_OPEN_ROUNDS = 4
# `core.stall_bound` steps without progress halt any run (20 in BALANCED). This share of them earns a warning.
_WARN_SHARE = 0.75


class RunState:
    """All that a run knows, apart from its settings. A new one is a run that has not begun.

    Each count and flag of this class, of `Memory` and of `Score` is saved under its attribute's name.
    """

    def __init__(self) -> None:
        self.core = core.State()
        self.memory = judge.Memory()
        self.score = Score()
        self.turns = judge.Turns()
        self.steps = self.tokens = 0
        self.seconds = 0.0
        self.rounds: list[int] = []  # digests of the latest rounds' ids
        # The causes of the latest warning and of the halt: keys of the wording tables.
        self.warning: str | None = None
        self.halt: str | None = None
        # Since the last progress:
        self.waits = 0  # allowance spent
        self.idle = 0  # rounds that stalled
        self.warned = False  # of the trouble that the run is in now
        # In the current round:
        self.fruitless = 0  # calls without progress
        self.round_waits = self.round_stalls = 0
        self.round_warned = False
        self.may_halt = False  # the model had been warned before it asked for this round

    def weigh(self, call: Call, result: Result, round: int | None) -> tuple[judge.Evidence, judge.Finding]:
        """Remember a call, and say how it compares with the earlier ones and what it should cost."""
        if is_new_round := round not in self.rounds:
            self.rounds = [] if round is None else [*self.rounds[1 - _OPEN_ROUNDS :], round]
            self.fruitless = 0
        if is_new_round or self.fruitless >= ROUND_CALLS:
            self.round_waits = self.round_stalls = 0
            self.round_warned, self.may_halt = False, self.warned
            self.memory.begin_round()
        seen = judge.Evidence(self.memory, call, result)
        return seen, self.score.weigh(seen, judge.judge(self.memory, seen))

    def charge(self, limits: Limits, finding: judge.Finding) -> bool:
        """Move the budgets by a call's finding, which may halt the run. Returns whether to warn of it."""
        if finding.reward:
            # A reward cannot halt a run: that takes a warning and a repeat.
            self.core = core.advance(limits, self.core, finding.reward, finding.reward, 0.0, 0.0)
            self.waits = self.idle = 0
            if self.core.budget.effort > core.low_effort(limits):
                self.warned = self.may_halt = False
            return False

        self.fruitless += 1
        stalls = finding.stalls
        if finding.waits:
            self.waits += max(finding.waits - self.round_waits, 0)
            self.round_waits = max(finding.waits, self.round_waits)
            stalls = 1 if self.waits > limits.wait_allowance else 0
        if not stalls:
            return False

        self.idle += not self.round_stalls
        self.core, halted = _stall(limits, self.core, stalls - self.round_stalls)
        self.round_stalls = max(stalls, self.round_stalls)
        bound = core.stall_bound(limits)
        # A weak sign, which counts as one step, does not finish off a run that heeded its warning.
        if halted and self.may_halt and (stalls > 1 or self.idle >= bound):
            self.core = halted
            return False
        is_near = stalls > 1 and _stall(limits, self.core, 2 * stalls)[1] is not None
        if not (is_near or self.idle >= int(_WARN_SHARE * bound)):
            return False
        self.warned = True
        if self.round_warned:  # One warning in a round is enough.
            return False
        self.round_warned = self.score.told = True
        return True

    def dump(self) -> dict[str, Any]:
        memory, score = self.memory, self.score
        return {
            "version": VERSION,
            **_counts_and_flags(self),
            **_counts_and_flags(memory),
            **_counts_and_flags(score),
            "seconds": self.seconds,
            "warning": self.warning,
            "cause": self.halt,
            "failure": self.core.failure.name,
            "mode": self.core.mode.name,
            "budget": self.core.budget._asdict(),
            "pressure": self.core.pressure._asdict(),
            "stalled": self.core.stalled,
            "relapsed": self.core.relapsed,
            "seen": _packed(">IB", memory.seen.items()),
            "in_round": _packed(">IB", memory.in_round.items()),
            "last": _packed(">IIIIIB", ((call, *result) for call, result in memory.last.items())),
            "recent": _packed(">I?", memory.recent.items()),
            "triples": score.triples.hex(),
            "history": _packed(">I", zip(score.history)),
            "rounds": _packed(">I", zip(self.rounds)),
            "turns": _packed(">IQ?", [self.turns]),
        }

    @staticmethod
    def load(data: object) -> "RunState":
        """The state that `dump` gave, in this release or an earlier one. Any damage is a ValueError."""
        if not isinstance(data, Mapping):
            raise ValueError("the saved run is damaged: it is not a JSON object")
        version = data.get("version")
        if type(version) is int and version > VERSION:
            raise ValueError(f"the saved run has version {version} and this release reads {VERSION}: upgrade")
        try:
            return _loaded(data if check_count("version", version, 1) == VERSION else _upgraded(data))
        except KeyError as error:
            problem = f"{shown(error.args[0])} is missing or unknown"
        except (TypeError, ValueError, struct.error) as error:
            problem = str(error)
        raise ValueError(f"the saved run is damaged: {problem}")


def _stall(limits: Limits, state: core.State, steps: int) -> tuple[core.State, core.State | None]:
    """Where so many steps without progress lead: the last state short of a halt, and the halt if any."""
    for _ in range(steps):
        following = core.advance(limits, state, 0.0, 0.0, 0.0, 0.0)
        if following.mode is Mode.HALTED:
            return state, following
        state = following
    return state, None


def _upgraded(data: Mapping[str, Any]) -> dict[str, Any]:
    """Earlier versions made other digests, so their memory of calls is dropped. All else is kept."""
    new = RunState()
    names = [*vars(new.memory), *vars(new.score)]
    if data["version"] == 1:
        names += _NEW_IN_VERSION_2
    return {**data, **{name: value for name, value in new.dump().items() if name in names}}


def _loaded(data: Mapping[str, Any]) -> RunState:
    run = RunState()
    memory, score = run.memory, run.score
    for part in (run, memory, score):
        for name, default in _counts_and_flags(part).items():
            check = _check_flag if isinstance(default, bool) else check_count
            setattr(part, name, check(name, data[name]))
    run.seconds = check_amount("seconds", data["seconds"])
    run.warning, run.halt = data["warning"], data["cause"]
    for cause in {run.warning, run.halt} - {None}:
        wording.problem(cause)  # raises KeyError for an unknown one
    run.core = core.State(
        Budget(*(check_fraction(name, data["budget"][name]) for name in Budget._fields)),
        Pressure(*(check_amount(name, data["pressure"][name]) for name in Pressure._fields)),
        check_count("stalled", data["stalled"]),
        _check_flag("relapsed", data["relapsed"]),
        Mode[data["mode"]],
        FailureType[data["failure"]],
    )
    signs = run.halt is not None, run.core.failure is not FailureType.NONE, not any(run.core.budget)
    if any(sign != (run.core.mode is Mode.HALTED) for sign in signs):
        raise ValueError("its fields disagree on whether it halted")

    memory.seen = dict(_rows(">IB", data["seen"]))
    memory.in_round = dict(_rows(">IB", data["in_round"]))
    memory.last = {row[0]: row[1:] for row in _rows(">IIIIIB", data["last"])}
    memory.recent = dict(_rows(">I?", data["recent"]))
    score.triples = bytearray(*_row(f"{SLOTS}s", data["triples"]))
    score.history = list(_row(f">{len(WEIGHTS)}I", data["history"]))
    run.rounds = [key for (key,) in _rows(">I", data["rounds"])]
    run.turns = judge.Turns(*_row(">IQ?", data["turns"]))
    return run


def _counts_and_flags(part: object) -> dict[str, int]:
    return {name: value for name, value in vars(part).items() if isinstance(value, int)}


def _check_flag(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"{name} must be true or false, not {shown(value)}")
    return value


def _packed(layout: str, rows: Iterable[tuple[object, ...]]) -> str:
    """A table as hexadecimal text. `layout` is that of one row, as `struct` writes it."""
    return b"".join(starmap(struct.Struct(layout).pack, rows)).hex()


def _rows(layout: str, packed: str) -> Iterable[Any]:
    return struct.iter_unpack(layout, bytes.fromhex(packed))


def _row(layout: str, packed: str) -> tuple[Any, ...]:
    return struct.unpack(layout, bytes.fromhex(packed))
