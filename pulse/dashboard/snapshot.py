"""All that the page shows of a workspace, as JSON data. It takes no lock there and writes nothing."""

import shlex
import threading
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

from pulse.base.clock import DAY, stamp
from pulse.base.errors import Finding, InputError, PulseError, explain, printable
from pulse.config import Config
from pulse.config.hosts import HOSTS
from pulse.dashboard.mood_cards import LABELS, mood_card, people_card, timeline
from pulse.doctor.checks import routine_findings
from pulse.doctor.mood import unread_count
from pulse.install import INSTALLED_HOSTS
from pulse.mood.people import display_name
from pulse.mood.record import Record
from pulse.owner.halts import HaltReport, is_stopped, recent_reports
from pulse.owner.mood import MoodReport
from pulse.owner.status import TokensReport
from pulse.owner.told import ToldReport
from pulse.store.conversations import ConversationStore
from pulse.store.runs import Runs, StoredRun
from pulse.store.sessions import Sessions, watched_host
from pulse.store.state import StateStore
from pulse.store.usage import UsageStore

# A fortnight of bars is still legible on a phone.
_USAGE_DAYS = 14
_ROUTED_DAYS = 7
# Of halts, of warnings and of notes. The `--json` of `pulse govern list` and `pulse told` has them all.
_MOST_LISTED = 100
_MOST_RUNS = 60
_WATCHED = {watched_host(host): host for host in HOSTS}


_Json = dict[str, Any]


class _History(NamedTuple):
    version: object
    """Differs whenever the stored history does."""
    records: list[Record]
    timeline: _Json
    damage: list[str]


class Snapshots:
    """`load` gives the config, and is asked each time, so that an edit shows without a restart."""

    def __init__(self, load: Callable[[], Config]) -> None:
        self._load, self._config = load, load()
        self._history = _History(None, [], {}, [])
        self._lock = threading.Lock()

    def take(self, now: float) -> _Json:
        """A part that cannot be read is null, with the cause among the findings. The rest still shows."""
        reports = cache(lambda: recent_reports(self._config, now))
        parts: dict[str, Callable[[], object]] = {
            "connect": lambda: _how_to_connect(self._config),
            "mood": lambda: _mood(self._config, self._read_history().records, now),
            "timeline": lambda: self._read_history().timeline,
            "people": lambda: people_card(StateStore(self._config).peek().mood, now),
            "usage": lambda: _usage(self._config, now),
            "routed": lambda: _routed(self._config, now),
            "tokens": lambda: TokensReport(self._config, now, lambda title, _: printable(title)).to_json(),
            "halts": lambda: _halts(reports()),
            "told": lambda: _told(self._config, now),
            "runs": lambda: _runs(self._config, reports()),
        }
        shown, findings = dict.fromkeys(parts), []
        with self._lock:
            try:
                self._config = self._load()
            except InputError as error:
                findings.append(Finding("broken", "config", str(error), "no beat runs until that is fixed"))
            for name, read in parts.items():
                try:
                    shown[name] = read()
                except (PulseError, OSError) as error:
                    findings.append(Finding("broken", "files", explain(error), "run `pulse doctor`"))
            findings += [Finding("warning", "files", line, "check the disk") for line in self._history.damage]
            findings += routine_findings(self._config, now)
        return {
            **LABELS,
            "now": now,
            "workspace": str(self._config.paths.workspace),
            "flags": shlex.join(self._config.flags),
            # One fault, such as a file from a later release, can fail several parts.
            "findings": list({finding.detail: finding.to_json() for finding in findings}.values()),
            **shown,
        }

    def _read_history(self) -> _History:
        """A full history is slow to parse, so it is kept until a beat adds to it or a person is forgotten."""
        store, files = StateStore(self._config), self._config.paths.memory.glob("history*.jsonl")
        version = (store.peek().last_record, {path: path.stat().st_mtime_ns for path in files})
        if version != self._history.version:
            damage: list[str] = []
            records = store.records(damage.append)
            self._history = _History(version, records, timeline(records), damage)
        return self._history


def _how_to_connect(config: Config) -> _Json | None:
    """None once any host or script has sent this workspace something."""
    state = StateStore(config).peek()
    has_chat = state.cursor or unread_count(config, state)
    has_runs = (config.paths.workspace / "governor").exists()
    if has_chat or has_runs or any(Sessions(config, host).last_heard() for host in HOSTS):
        return None
    return {"hosts": list(INSTALLED_HOSTS)}


def _mood(config: Config, records: list[Record], now: float) -> _Json:
    report = MoodReport(config, now)
    sentences = [*report.why(records, display_name), *report.audience_lines()]
    return mood_card(report.mood, config.personality, sentences, report.stopped_at)


def _usage(config: Config, now: float) -> _Json:
    usage = UsageStore(config.paths).usage
    moments = (now - back * DAY for back in reversed(range(_USAGE_DAYS)))
    return {
        "cap": config.model.daily_calls,
        "days": [{"date": stamp(at).partition("T")[0], **usage.today(at)._asdict()} for at in moments],
    }


def _routed(config: Config, now: float) -> _Json:
    counts = ConversationStore(config).tally.counts(now, _ROUTED_DAYS)
    return {"days": _ROUTED_DAYS, "modes": sorted(counts.items(), key=lambda entry: -entry[1])}


def _halts(reports: Sequence[HaltReport]) -> list[_Json]:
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
            "unseen": report.is_unseen,
            "lift": report.lift,
        }
        for report in sorted([*halts, *warnings], key=lambda report: -report.incident.at)
    ]


def _runs(config: Config, reports: Sequence[HaltReport]) -> list[_Json]:
    latest = {report.incident.run: report for report in reversed(reports)}
    return [_run(stored, latest.get(stored.name)) for stored in Runs(config).recent(_MOST_RUNS)]


def _run(stored: StoredRun, report: HaltReport | None) -> _Json:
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


def _told(config: Config, now: float) -> _Json:
    report = ToldReport(config, now, display_name, printable)
    newest_first = report.entries()[::-1]
    return {"summary": report.summary, "entries": newest_first[:_MOST_LISTED], "moods": report.moods()}
