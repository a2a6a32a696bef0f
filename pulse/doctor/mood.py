"""Whether the mood is being kept up: its beats, its model and its own files."""

from collections.abc import Iterator
from importlib import import_module

from pulse.base.clock import STALE_AFTER, span
from pulse.base.errors import Finding, InputError
from pulse.config import Config
from pulse.config.credentials import model_endpoint
from pulse.config.hosts import HOSTS
from pulse.mood.record import Record
from pulse.store.buffer import Buffer
from pulse.store.document import DamagedError
from pulse.store.injection import injection_lag
from pulse.store.sessions import Sessions
from pulse.store.state import StateStore
from pulse.store.state_format import State
from pulse.store.usage import UsageStore

# Any call can fail once. This many failures in a row are a fault.
_FAILING_AFTER = 3

SCHEDULE_BEATS = "run `pulse install cron` or `pulse install systemd`, or keep `pulse run` going"


def mood_findings(config: Config, now: float) -> list[Finding]:
    """Reads only. Raises NewerFormatError for a workspace that a later release wrote."""
    state = StateStore(config).peek()
    beats = _beats(last_beat_time(state), unread_count(config, state), now)
    if beats.fix == SCHEDULE_BEATS and not needs_beats(config):
        beats = Finding("ok", "beats", "not needed, as the mood is off in every host in use")
    return [
        *_files(config, state.last_beat is not None),
        beats,
        *_unappraised(state.last_record),
        *([Finding("warning", "mood", "paused", "run `pulse mood resume`")] if state.mood.paused else []),
        _model(config, now),
    ]


def needs_beats(config: Config) -> bool:
    """Only the mood needs them. Until a host is in use, it is taken that the mood is wanted."""
    heard = [name for name in HOSTS if Sessions(config, name).last_heard()]
    if any(config.hosts[name].mood for name in heard) or unread_count(config, StateStore(config).peek()):
        return True
    coding = [
        name
        for name, host in HOSTS.items()
        if host.only_work and import_module(f"pulse.install.{host.module}").serves(config)
    ]
    return not (heard or coding) or any(config.hosts[name].mood for name in coding)


def last_beat_time(state: State) -> float | None:
    """A hand-made state file has no records and no `last_beat`, so the mood's own time stands in for it."""
    return state.last_beat or (None if state.records else state.mood.updated)


def unread_count(config: Config, state: State) -> int:
    return Buffer(config).count_unread(state.cursor)


def _files(config: Config, has_beaten: bool) -> Iterator[Finding]:
    paths = config.paths
    checks = {paths.pulse_state: StateStore(config).read, paths.heartbeat_buffer: Buffer(config).check}
    for path, check in checks.items():
        try:
            check()
        except DamagedError:  # Its message may quote the file, so it is left to the log.
            yield Finding(
                "broken", "files", f"{path} is damaged", "run `pulse beat`, which recovers what it can"
            )
    if has_beaten and injection_lag(config) > STALE_AFTER:
        detail = f"beats are not rewriting {config.paths.mood_injection}"
        yield Finding("broken", "files", detail, "run `pulse beat`, which tells why")


def _beats(last: float | None, unread: int, now: float) -> Finding:
    backlog = f"{unread} unread message(s)"
    if last is None:
        return Finding("warning", "beats", f"no beat has run yet; {backlog}", SCHEDULE_BEATS)
    if now - last > STALE_AFTER:
        return Finding(
            "broken", "beats", f"stopped: the last was {span(now - last)} ago; {backlog}", SCHEDULE_BEATS
        )
    if last - now > STALE_AFTER:
        return Finding("warning", "beats", f"the last is dated {span(last - now)} ahead", "check the clock")
    return Finding("ok", "beats", f"the last was {span(now - last)} ago; {backlog}")


def _unappraised(last: Record | None) -> Iterator[Finding]:
    """A beat that cannot load the encoder records why, so this check need not load it."""
    if last and last.outcome == "idle" and last.fallback:
        yield Finding(
            "broken", "beats", f"messages are left unread because {last.fallback}", "run `pulse doctor`"
        )


def _model(config: Config, now: float) -> Finding:
    try:
        endpoint = model_endpoint(config)
    except InputError as error:
        return Finding("broken", "model", str(error), "no beat runs until that is corrected")
    usage = UsageStore(config.paths).usage
    today = usage.today(now)
    spent = f"{today.calls} of {config.model.daily_calls} calls today, {today.tokens} tokens"
    # The scheduler may have a key that this shell lacks, so a recent failure counts even with no endpoint.
    failing = usage.failures >= _FAILING_AFTER or (usage.failures > 0 and usage.wait > 0)
    if failing and (endpoint or today.calls):
        detail = f"failing, {usage.failures} call(s) in a row: {usage.last_error}; {spent}"
        return Finding("broken", "model", detail, "fix that, then check with `pulse doctor --online`")
    if endpoint is None:
        return Finding("ok", "model", "none is set, so appraisal is offline")
    if today.calls >= config.model.daily_calls:
        return Finding("warning", "model", f"offline until midnight UTC; {spent}", "raise model.daily_calls")
    detail = f"{endpoint.model} at {endpoint.host}; {spent}"
    if usage.last_error and usage.failed_at:
        detail += f"; last error {span(now - usage.failed_at)} ago: {usage.last_error}"
    if usage.failures:
        return Finding("warning", "model", detail, "if it lasts, run `pulse doctor --online`")
    return Finding("ok", "model", detail)
