"""Check the governor's weights on recorded runs, leaving one source out at a time.

usage: python training/governor_weights.py RUNS.jsonl.gz

It prints what the shipped weights do on each source. Then, for each source, it searches for weights on the
other sources alone, from a start that knows nothing of the shipped ones, and scores them on the source left
out. If those held-out scores are far below the shipped ones, the shipped weights fit the data too closely.
They may well be above, since the search knows nothing of the honest repetition that the tests protect.
"""

import gzip
import json
import sys
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from governor import Run
from governor.detector.calls import Classifier
from governor.detector.findings import FINDINGS
from governor.detector.loops import judge
from governor.detector.memory import Memory
from governor.detector.results import Result

# One for each finding, in the order of KNOBS.
Weights = tuple[int, ...]

# A call that merely brings nothing new always counts as one step; that is the unit, and is not searched.
KNOBS = [name for name, finding in FINDINGS.items() if finding.stalls > 1]
SHIPPED = tuple(FINDINGS[name].stalls for name in KNOBS)
LADDER = (1, 2, 3, 4, 7, 10)
LONG = 30
# The search keeps inside the limits that the governor is held to, 0.75% and 2%, with room for chance.
MOST_HALTED, MOST_LONG_HALTED = 0.005, 0.0135


class Recorded(NamedTuple):
    source: str
    succeeded: bool
    findings: tuple[str, ...]


def read_runs(path: str) -> list[Recorded]:
    runs, classifier = [], Classifier(None, None)
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        for recorded in map(json.loads, lines):
            memory, findings = Memory(), []
            for step in recorded["steps"]:
                memory.begin_round()
                call = classifier.classify(step["tool"], step["args"])
                findings.append(judge(memory, call, Result(call, step["result"], step["error"])))
            runs.append(Recorded(recorded["source"], recorded["outcome"] == "success", tuple(findings)))
    return runs


@cache
def steps_cut(findings: tuple[str, ...], weights: tuple[tuple[str, int], ...]) -> int:
    table = FINDINGS | {name: FINDINGS[name]._replace(stalls=weight) for name, weight in weights}
    run = Run()
    for name in findings:
        run._state.rounds.enter(None)
        if run._charge(table[name]).halted:
            return len(findings) - run.step_count
    return 0


@cache
def knobs_used(findings: tuple[str, ...]) -> list[int]:
    return [index for index, knob in enumerate(KNOBS) if knob in findings]


def tally(runs: Iterable[Recorded], weights: Weights) -> Counter[str]:
    counts: Counter[str] = Counter()
    for run in runs:
        # Passing only the weights that this run uses lets the cache answer for most runs.
        cut = steps_cut(run.findings, tuple((KNOBS[i], weights[i]) for i in knobs_used(run.findings)))
        if not run.succeeded:
            counts["saved"] += cut
            counts["failed_steps"] += len(run.findings)
            continue
        for group in ("all", "long") if len(run.findings) >= LONG else ("all",):
            counts[group] += 1
            counts[f"{group}_halted"] += cut > 0
    return counts


def search(runs: list[Recorded]) -> Weights:
    """From every weight at 1, keep raising the one that saves most for each success it halts."""
    weights: Weights = (1,) * len(KNOBS)
    while True:
        now, options = tally(runs, weights), []
        for index, weight in enumerate(weights):
            for higher in [rung for rung in LADDER if rung > weight][:2]:
                trial = (*weights[:index], higher, *weights[index + 1 :])
                then = tally(runs, trial)
                allowed = then["all_halted"] <= MOST_HALTED * then["all"]
                allowed &= then["long_halted"] <= MOST_LONG_HALTED * then["long"]
                if allowed and then["saved"] > now["saved"]:
                    cost = (higher - weight) * (1 + 10 * (then["all_halted"] - now["all_halted"]))
                    options.append(((then["saved"] - now["saved"]) / max(cost, 1), trial))
        if not options:
            return weights
        weights = max(options)[1]


def row(label: str, counts: Counter[str]) -> str:
    halted, long = (f"{counts[f'{group}_halted']}/{counts[group]}" for group in ("all", "long"))
    return f"{label:<24}{halted:>10}{long:>10}{counts['saved'] / max(counts['failed_steps'], 1):>10.1%}"


def main(path: str) -> None:
    runs = read_runs(path)
    for title, choose in (("shipped weights", lambda _: SHIPPED), ("each source left out", search)):
        print(f"\n{title:<24}{'halted':>10}{'long':>10}{'saved':>10}")
        total: Counter[str] = Counter()
        for source in sorted({run.source for run in runs}):
            weights = choose([run for run in runs if run.source != source])
            counts = tally((run for run in runs if run.source == source), weights)
            total += counts
            print(row(source, counts), flush=True)
        print(row("all", total))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
