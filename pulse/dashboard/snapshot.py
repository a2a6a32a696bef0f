"""All that the page shows of a workspace, as JSON data. It takes no lock there and writes nothing."""

import shlex
import threading
from collections.abc import Callable, Sequence
from typing import Self

from pulse.base.clock import DAY, stamp
from pulse.base.errors import Finding, InputError, PulseError, explain, printable
from pulse.config import Config
from pulse.config.hosts import HOSTS
from pulse.dashboard.timeline import timeline
from pulse.doctor import routine_findings, unread_count
from pulse.install import INSTALLED_HOSTS
from pulse.mood import DIMENSIONS, POLES
from pulse.mood.people import display_name
from pulse.mood.state import Mood, Record, State
from pulse.mood.verdict import THEMES
from pulse.owner.account import WHOLE, Account, Json
from pulse.owner.halts import HaltReport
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
# What every page needs to label its charts.
_LABELS = {"dimensions": DIMENSIONS, "meanings": THEMES}


class Snapshots:
    """`load` gives the config, and is asked each time, so that an edit shows without a restart."""

    def __init__(self, load: Callable[[], Config]) -> None:
        self._load, self._config = load, load()
        self._history = _History()
        # Each request has a thread, and those that come together should share one parse of the history.
        self._lock = threading.Lock()

    def take(self, now: float) -> Json:
        """A part that cannot be read is null, with the cause among the findings. The rest still shows."""
        findings = []
        try:
            self._config = self._load()
        except InputError as error:
            findings.append(Finding("broken", "config", str(error), "no beat runs until that is fixed"))
        account = Account(self._config, now, WHOLE)
        parts: dict[str, Callable[[Account], object]] = {
            "connect": _how_to_connect,
            "mood": lambda account: _mood(account, self._history.refreshed(account).records),
            "timeline": lambda account: self._history.refreshed(account).timeline,
            "people": _people,
            "usage": _usage,
            "routed": _routed,
            "tokens": Account.tokens,
            "halts": _halts,
            "told": _told,
            "runs": _runs,
        }
        shown = dict.fromkeys(parts)
        with self._lock:
            for name, read in parts.items():
                try:
                    shown[name] = read(account)
                except (PulseError, OSError) as error:
                    findings.append(Finding("broken", "files", explain(error), "run `pulse doctor`"))
            findings += [Finding("warning", "files", line, "check the disk") for line in self._history.damage]
        findings += routine_findings(account.config, now)
        return {
            **_LABELS,
            "now": now,
            "workspace": str(account.config.paths.workspace),
            "flags": shlex.join(account.config.flags),
            # One fault, such as a file from a later release, can fail several parts.
            "findings": list({finding.detail: finding.to_json() for finding in findings}.values()),
            **shown,
        }


class _History:
    """A full history is slow to parse, so it is kept until a beat adds to it or a person is forgotten."""

    def __init__(self) -> None:
        self.records: list[Record] = []
        self.timeline: Json = {}
        self.damage: list[str] = []
        self._version: object = None

    def refreshed(self, account: Account) -> Self:
        files = account.config.paths.memory.glob("history*.jsonl")
        version = (account.state.last_record, {path: path.stat().st_mtime_ns for path in files})
        if version != self._version:
            self.damage = []
            self.records = StateStore(account.config).records(self.damage.append)
            self.timeline, self._version = timeline(self.records), version
        return self


def simulated(config: Config, mood: Mood, records: Sequence[Record]) -> Json:
    """The mood's cards alone, for a simulated history that ended in `mood`. It reads no file."""
    account = Account(config, records[-1].at, WHOLE)
    account.state = State(mood)
    return {
        **_LABELS,
        "now": account.now,
        "simulated": config.personality.name,
        "findings": [],
        "mood": _mood(account, records),
        "timeline": timeline(records),
        "people": _people(account),
    }


def _how_to_connect(account: Account) -> Json | None:
    """None once any host or script has sent this workspace something."""
    config = account.config
    has_chat = account.state.cursor or unread_count(config, account.state)
    has_runs = (config.paths.workspace / "governor").exists()
    if has_chat or has_runs or any(Sessions(config, host).last_heard() for host in HOSTS):
        return None
    return {"hosts": list(INSTALLED_HOSTS)}


def _mood(account: Account, records: Sequence[Record]) -> Json:
    mood, personality = account.mood(), account.config.personality
    return {
        "tag": mood.tag,
        "status": mood.status,
        "preset": personality.name,
        "paused": mood.paused,
        "stopped_at": account.stopped_at(),
        "dims": [
            {"name": name, "value": mood.dims[name], "baseline": personality.baseline[name], "poles": poles}
            for name, poles in POLES.items()
        ],
        "themes": sorted(mood.themes, key=mood.themes.__getitem__, reverse=True),
        "reasons": [*account.why(records), *account.audience_lines()],
    }


def _people(account: Account) -> list[Json]:
    """The strongest feelings first, whether warm or cool."""
    people, now = account.mood().people, account.now
    return [
        {
            "id": author,
            "name": display_name(author, person.name),
            "regard": round(person.regard_at(now), 2) + 0.0,
            "standing": person.standing(now),
            "seen": person.seen,
        }
        for author, person in sorted(people.items(), key=lambda entry: -abs(entry[1].regard_at(now)))
    ]


def _usage(account: Account) -> Json:
    usage = UsageStore(account.config.paths).usage
    moments = (account.now - back * DAY for back in reversed(range(_USAGE_DAYS)))
    return {
        "cap": account.config.model.daily_calls,
        "days": [{"date": stamp(at).partition("T")[0], **usage.today(at)._asdict()} for at in moments],
    }


def _routed(account: Account) -> Json:
    counts = ConversationStore(account.config).tally.counts(account.now, _ROUTED_DAYS)
    return {"days": _ROUTED_DAYS, "modes": sorted(counts.items(), key=lambda entry: -entry[1])}


def _told(account: Account) -> Json:
    newest_first = account.told()[::-1][:_MOST_LISTED]
    return {"summary": account.turns_in_words(), "entries": newest_first, "moods": account.mood_texts()}


def _halts(account: Account) -> list[Json]:
    """The newest first. The halts are counted apart, so that no number of warnings crowds one out."""
    in_force_first = sorted(account.halts, key=lambda report: not report.in_force)
    halts = [report for report in in_force_first if report.is_halt][:_MOST_LISTED]
    warnings = [report for report in account.halts if not report.is_halt][:_MOST_LISTED]
    return [
        {
            **report.to_json(),
            "at": report.incident.at,
            "conversation": printable(report.incident.conversation),
            "outcome": report.outcome,
            "unseen": report.incident.is_unseen_halt,
            "lift": report.lift,
        }
        for report in sorted([*halts, *warnings], key=lambda report: -report.incident.at)
    ]


def _runs(account: Account) -> list[Json]:
    latest = {report.incident.run: report for report in reversed(account.halts)}
    return [_run(stored, latest.get(stored.name)) for stored in Runs(account.config).recent(_MOST_RUNS)]


def _run(stored: StoredRun, report: HaltReport | None) -> Json:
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
    in_force = report.in_force if report and report.is_halt else not stored.finished
    return "halted now" if in_force else "was halted"
