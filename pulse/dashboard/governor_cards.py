"""The data of the cards about halts and governed runs."""

from collections.abc import Sequence
from typing import Any

from pulse.base.errors import printable
from pulse.config import Config
from pulse.config.hosts import HOSTS
from pulse.owner.halts import HaltReport, is_stopped
from pulse.store.run_files import watched_host
from pulse.store.runs import Runs, StoredRun

# Of halts, and of warnings. `pulse govern list --json` has them all.
_MOST_LISTED = 100
_MOST_RUNS = 60
_WATCHED = {watched_host(host): host for host in HOSTS}


def halts_card(reports: Sequence[HaltReport]) -> list[dict[str, Any]]:
    """The newest first. The halts are counted apart, so that no number of warnings crowds one out."""
    in_force_first = sorted(reports, key=lambda report: not report.in_force)
    halts = [report for report in in_force_first if report.is_halt][:_MOST_LISTED]
    warnings = [report for report in reports if not report.is_halt][:_MOST_LISTED]
    return [
        {
            **report.to_json(),
            "at": report.incident.at,
            "conversation": printable(report.incident.conversation),
            "outcome": report.outcome,
            "lift": report.lift,
        }
        for report in sorted([*halts, *warnings], key=lambda report: -report.incident.at)
    ]


def runs_card(config: Config, reports: Sequence[HaltReport]) -> list[dict[str, Any]]:
    latest = {report.incident.run: report for report in reversed(reports)}
    return [_run(stored, latest.get(stored.name)) for stored in Runs(config).recent(_MOST_RUNS)]


def _run(stored: StoredRun, report: HaltReport | None) -> dict[str, Any]:
    run, trace = stored.run, stored.trace
    return {
        "name": stored.name,
        "conversation": report and printable(report.incident.conversation),
        "host": _WATCHED.get(stored.host or "", stored.host),
        "state": _state(stored, report),
        "updated": stored.updated,
        "steps": run.step_count,
        "first_step": run.step_count - len(trace) + 1,
        "budgets": {name: [getattr(step, name) for step in trace] for name in run.budget._fields},
        "halt": {"reason": run.reason, "explanation": run.check().explanation} if run.halted else None,
    }


def _state(stored: StoredRun, report: HaltReport | None) -> str:
    if stored.host in _WATCHED:
        return "would have halted" if stored.run.halted else "only watched"
    if not stored.run.halted:
        return "finished" if stored.finished else "not halted"
    # A halt from before incidents were recorded has no report.
    in_force = report.in_force if report and report.is_halt else is_stopped(stored)
    return "halted now" if in_force else "was halted"
