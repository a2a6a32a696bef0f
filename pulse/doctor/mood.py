"""Whether the mood is still being kept up. `status`, `doctor` and the dashboard all tell from here."""

from collections.abc import Iterator

from pulse.base.clock import BEAT, span
from pulse.base.errors import InputError
from pulse.config import Config
from pulse.config.credentials import model_endpoint
from pulse.doctor.finding import Finding
from pulse.store.buffer import Buffer
from pulse.store.document import DamagedError
from pulse.store.injection import injection_lag
from pulse.store.model_usage import UsageStore
from pulse.store.set_aside import set_aside_files
from pulse.store.state import StateStore

# Two beats can be missed to a reboot or a slow model; a third means that they have stopped.
STALE_AFTER = 3 * BEAT + 60
# One failed call is weather. This many in a row is a fault.
_FAILING_AFTER = 3

SCHEDULE_BEATS = "run `pulse install cron` or `pulse install systemd`, or keep `pulse run` going"


def mood_findings(config: Config, now: float) -> list[Finding]:
    """Reads only. Raises NewerFormatError for a workspace that a later release wrote."""
    state = StateStore(config).peek()
    unread = len(Buffer(config).drain(state.cursor).unread)
    return [
        *_files(config, state.last_beat is not None),
        _beats(state.last_beat or state.mood.updated, unread, now),
        *([Finding("warning", "mood", "paused", "run `pulse mood resume`")] if state.mood.paused else []),
        _model(config, now),
    ]


def _files(config: Config, has_beaten: bool) -> Iterator[Finding]:
    for check in (StateStore(config).read, Buffer(config).check):
        try:
            check()
        except DamagedError as damage:
            yield Finding("broken", "files", str(damage), "run `pulse beat`, which recovers what it can")
    if set_aside := set_aside_files(config.paths):
        detail = f"{len(set_aside)} damaged file(s) were set aside, such as {set_aside[-1]}"
        yield Finding("warning", "files", detail, "look at them, then delete them")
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
