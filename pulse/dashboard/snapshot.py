"""All that the page shows, as JSON data. It takes no lock on the workspace and writes nothing."""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

from pulse.base.clock import DAY, stamp
from pulse.base.errors import InputError, PulseError, explain, printable
from pulse.config import Config
from pulse.dashboard.timeline import timeline
from pulse.doctor.finding import Finding
from pulse.doctor.mood import mood_findings
from pulse.mood.dimensions import DIMENSIONS, POLES
from pulse.mood.reasons import reasons
from pulse.mood.record import Record
from pulse.mood.verdict import THEMES
from pulse.store.conversations import ConversationStore
from pulse.store.model_usage import UsageStore
from pulse.store.runs import Runs, StoredRun
from pulse.store.state import StateStore

# A fortnight of bars is still legible on a phone.
_USAGE_DAYS = 14
_ROUTED_DAYS = 7
# Each is a file to read at every refresh.
_MOST_RUNS = 60

_Json = dict[str, Any]


class _Past(NamedTuple):
    """The history as it stood when `last` was the newest record."""

    last: Record | None
    records: list[Record]
    timeline: _Json


class Snapshots:
    """`load` gives the config, and is asked each time, so that an edit shows without a restart."""

    def __init__(self, load: Callable[[], Config]) -> None:
        self._load, self._config = load, load()
        self._past: _Past | None = None
        self._one_at_a_time = threading.Lock()

    def take(self, now: float) -> _Json:
        """A part that cannot be read is null, with the cause among the findings. The rest still shows."""
        parts: dict[str, Callable[[], object]] = {
            "mood": lambda: _mood(self._config, self._read_past().records, now),
            "timeline": lambda: self._read_past().timeline,
            "people": lambda: _people(self._config, now),
            "usage": lambda: _usage(self._config, now),
            "routed": lambda: _routed(self._config, now),
            "runs": lambda: [_run(stored) for stored in Runs(self._config).recent(_MOST_RUNS)],
        }
        findings: list[Finding] = []

        def attempt(read: Callable[[], Any]) -> Any:
            try:
                return read()
            except (PulseError, OSError) as error:
                findings.append(Finding("broken", "files", explain(error), "run `pulse doctor`"))
                return None

        with self._one_at_a_time:
            try:
                self._config = self._load()
            except InputError as error:
                findings.append(Finding("broken", "config", str(error), "no beat runs until that is fixed"))
            shown = {name: attempt(read) for name, read in parts.items()}
            findings += attempt(lambda: mood_findings(self._config, now)) or []
        return {
            "now": now,
            "dimensions": DIMENSIONS,
            "meanings": THEMES,
            "findings": [finding.to_json() for finding in dict.fromkeys(findings)],
            **shown,
        }

    def _read_past(self) -> _Past:
        """A full history is slow to parse and changes once a beat, so it is kept until there is another."""
        store = StateStore(self._config)
        last = store.peek().last_record
        if self._past is None or last is None or last != self._past.last:
            records = store.records()
            self._past = _Past(last, records, timeline(records))
        return self._past


def _mood(config: Config, records: list[Record], now: float) -> _Json:
    mood, personality = StateStore(config).peek().mood, config.personality
    return {
        "tag": mood.tag,
        "status": mood.status,
        "preset": personality.name,
        "paused": mood.paused,
        "dims": [
            {"name": name, "value": mood.dims[name], "baseline": personality.baseline[name], "poles": poles}
            for name, poles in POLES.items()
        ],
        "themes": sorted(mood.themes, key=mood.themes.__getitem__, reverse=True),
        # A right-to-left mark in a name would turn the rest of its sentence around.
        "reasons": [printable(sentence) for sentence in reasons(mood, records, personality, now)],
    }


def _people(config: Config, now: float) -> list[_Json]:
    """The strongest feelings first, whether warm or cool."""
    people = StateStore(config).peek().mood.people
    return [
        {
            "name": name,
            "regard": round(person.regard_at(now), 2) + 0.0,
            "standing": person.standing(now),
            "seen": person.seen,
        }
        for name, person in sorted(people.items(), key=lambda entry: -abs(entry[1].regard_at(now)))
    ]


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


def _run(stored: StoredRun) -> _Json:
    run, trace = stored.run, stored.trace
    return {
        "name": stored.name,
        "host": stored.host,
        "updated": stored.updated,
        "steps": run.step_count,
        "first_step": run.step_count - len(trace) + 1,
        "budgets": {name: [getattr(step, name) for step in trace] for name in run.budget._fields},
        "halt": {"reason": run.reason, "explanation": run.check().explanation} if run.halted else None,
    }
