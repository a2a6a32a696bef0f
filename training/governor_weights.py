"""Fit the governor's stall score, and write its weights into `governor/detector/score.py`.

usage: python -m training.governor_weights STALLS.jsonl.gz SESSIONS.jsonl.gz

It prints what the whole governor does to the labelled runs, first with each owner held out of the fit and
then with the weights that it writes, and what it does to the coding sessions that were not in the fit.
"""

import gzip
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

from governor import Run
from governor.detector import score
from governor.detector.calls import Classifier
from governor.detector.results import Result
from governor.state import RunState
from pulse.config.hosts import HOSTS

Recorded = dict[str, Any]

# The first calls of a stall look like any others, so they are left out of the fit.
UNSEEN_CALLS = 5
# A stall weighs as much as this many calls at most, so that one long loop does not decide the weights.
STALL_WEIGHT = 15
# The labelled runs hold little coding, so this many coding sessions, of this length or more, count as fine.
CODING_SESSIONS, SHORTEST_SESSION = 200, 12
# The penalty on the squared weights. Held-out results are much the same from 0.5 to 6.
PENALTY = 2.0
WINDOWS = np.array([score.SHORT, score.LONG])


class Example(NamedTuple):
    counts: list[tuple[int, int]]
    is_stalled: bool
    weight: float


class Fitted(NamedTuple):
    bias: int
    weights: dict[str, tuple[int, int]]


def read(path: str) -> list[Recorded]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def owner(run: Recorded) -> str:
    return str(run["id"]).partition("-")[0]


def kind(run: Recorded, step: Recorded) -> str | None:
    return HOSTS["openclaw"].tool_kind(step["tool"], step["args"]) if run["host"] == "openclaw" else None


def examples(run: Recorded) -> Iterator[Example]:
    """One for each call before the run's stall, and for each well inside it."""
    state, classifier, stall = RunState(), Classifier(None, None), run.get("stall")
    for number, step in enumerate(run["steps"], 1):
        call = classifier.classify(step["tool"], step["args"], kind(run, step))
        state.weigh(call, Result(call, step["result"], step["error"]), step["round"])
        if not stall or number < stall["first"]:
            yield Example(state.score.counts, False, 1)
        elif number in (inside := range(stall["first"] + UNSEEN_CALLS, stall["last"] + 1)):
            weight = min(1, STALL_WEIGHT / len(inside)) * (2 if run["verdict"] == "stuck" else 1)
            yield Example(state.score.counts, True, weight)


def fit(some: Sequence[Example]) -> Fitted:
    """Logistic regression by Newton's method. Rounding hides the differences between machines."""
    counts, labels, importance = map(np.array, zip(*some, strict=True))
    rows = np.c_[(counts / WINDOWS).reshape(len(some), -1), np.ones(len(some))]
    penalty = np.diag([PENALTY] * (rows.shape[1] - 1) + [0])
    solution = np.zeros(rows.shape[1])
    for _ in range(20):
        chance = 1 / (1 + np.exp(-rows @ solution))
        slope = rows.T @ (importance * (chance - labels)) + penalty @ solution
        curve = (rows.T * importance * chance * (1 - chance)) @ rows + penalty
        solution -= np.linalg.solve(curve, slope)
    pairs = ((round(short), round(long)) for short, long in 100 * solution[:-1].reshape(-1, 2) / WINDOWS)
    return Fitted(round(100 * solution[-1]), dict(zip(score.WEIGHTS, pairs, strict=True)))


def outcomes(runs: Sequence[Recorded], fitted: Fitted) -> Counter[str]:
    """A warning counts for a stalled run only if it comes by the stall's last call."""
    tally: Counter[str] = Counter()
    with patch.multiple(score, BIAS=fitted.bias, WEIGHTS=fitted.weights):
        for recorded in runs:
            run, verdict, stall = Run(), recorded.get("verdict", "coding"), recorded.get("stall")
            actions = [
                run.record(
                    *(step[key] for key in ("tool", "args", "result", "error")),
                    round=step["round"],
                    kind=kind(recorded, step),
                ).action
                for step in recorded["steps"]
            ]
            tally[verdict] += 1
            tally[f"{verdict} warned"] += "warn" in actions[: stall["last"] if stall else None]
            tally[f"{verdict} halted"] += run.halted
            if verdict == "coding":
                tally.update({"coding calls": len(actions), "coding warnings": actions.count("warn")})
    return tally


def write(fitted: Fitted) -> None:
    rows = "".join(f'    "{name}": {pair},\n' for name, pair in fitted.weights.items())
    path = Path(score.__file__)
    source = re.sub(r"(?m)^BIAS = .*", f"BIAS = {fitted.bias}", path.read_text(encoding="utf-8"))
    path.write_text(re.sub(r"(?m)^WEIGHTS = \{[^}]*", f"WEIGHTS = {{\n{rows}", source), encoding="utf-8")


def main(stalls_path: str, sessions_path: str) -> None:
    stalls, sessions = read(stalls_path), read(sessions_path)
    long = [run for run in sessions if len(run["steps"]) >= SHORTEST_SESSION]
    coding = {run["id"]: run for run in long[:: max(len(long) // CODING_SESSIONS, 1)][:CODING_SESSIONS]}
    fine = [example for run in coding.values() for example in examples(run)]
    by_owner: dict[str, list[Example]] = {}
    for run in stalls:
        by_owner.setdefault(owner(run), []).extend(examples(run))

    def fit_without(left_out: str | None) -> Fitted:
        return fit(fine + [one for name, some in by_owner.items() if name != left_out for one in some])

    held_out: Counter[str] = Counter()
    for name in by_owner:
        held_out.update(outcomes([run for run in stalls if owner(run) == name], fit_without(name)))
    fitted = fit_without(None)
    write(fitted)
    for title, tally in (
        ("each owner held out", held_out),
        ("in the fit", outcomes(stalls, fitted)),
        ("other sessions", outcomes([run for run in sessions if run["id"] not in coding], fitted)),
    ):
        print(f"{title}: {', '.join(f'{name} {count}' for name, count in sorted(tally.items()))}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
