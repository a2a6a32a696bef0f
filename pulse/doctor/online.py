"""The checks that reach out: one model call, and one look at the Discord token."""

import asyncio
import sys
from collections.abc import Iterator

from pulse.appraisal.batch import Batch
from pulse.appraisal.model.appraiser import ModelAppraiser
from pulse.base.errors import InputError, PulseError
from pulse.base.message import Message
from pulse.base.names import short_name
from pulse.config import Config
from pulse.config.credentials import Endpoint, discord_token, model_endpoint
from pulse.doctor.finding import Finding
from pulse.mood.state import Mood
from pulse.scheduling.environment import as_scheduled
from pulse.store.model_usage import Usage, UsageStore
from pulse.store.state import StateStore

# A made-up message, so that the check sends nobody's chat.
_SAMPLE = "Thank you, that was a great help!"
# Seconds to wait for a running beat to end, on top of the model's own time limit.
_BEAT_WAIT = 15.0


def model_call(config: Config, now: float) -> Iterator[Finding]:
    """Appraise a sample just as a beat would, whatever the back-off and the daily cap say."""
    if (endpoint := model_endpoint(config)) is None:
        yield Finding("ok", "model call", "skipped, as no model is set")
        return
    trial = UsageStore(config.paths)
    before = trial.usage = trial.usage._replace(wait=0.0)
    message = Message.new("user", _SAMPLE, now=now)
    batch = Batch(Mood.at(config.personality.baseline), {message: 1.0}, [message], now)
    appraisal = ModelAppraiser(endpoint, config.model._replace(daily_calls=sys.maxsize), trial).appraise(
        batch
    )

    where = f"{endpoint.model} at {endpoint.host}"
    if appraisal.fallback:
        fix = f"check the model's settings in {config.paths.workspace / '.env'}, and the network"
        yield Finding("broken", "model call", f"{where}: {trial.usage.last_error}", fix)
    else:
        yield Finding("ok", "model call", f"{where} answered, using {appraisal.tokens} tokens")
    _record_usage(config, endpoint, before, trial.usage, now, worked=not appraisal.fallback)


def discord_login(config: Config) -> Iterator[Finding]:
    if (token := discord_token(config)) is None:
        yield Finding("ok", "discord", "skipped, as there is no token")
        return
    from pulse.presence.client import bot_name

    try:
        name = asyncio.run(bot_name(token))
    except InputError as refusal:
        cause, _, fix = str(refusal).partition("; ")
        yield Finding("broken", "discord", cause, fix)
    except PulseError as error:
        yield Finding("broken", "discord", f"the token is unchecked: {error}", "check the network")
    else:
        yield Finding("ok", "discord", f"the token is that of {short_name(name)}")


def _record_usage(
    config: Config, endpoint: Endpoint, before: Usage, after: Usage, now: float, *, worked: bool
) -> None:
    """Count what the trial spent. If it worked with the settings that beats use, end their back-off."""
    with StateStore(config).one_beat_at_a_time(config.model.timeout_seconds + _BEAT_WAIT):
        usage_store = UsageStore(config.paths, persist=True)
        old, new = before.today(now), after.today(now)
        usage = usage_store.usage.spending(now, calls=new.calls - old.calls, tokens=new.tokens - old.tokens)
        if worked and (usage.endpoint == after.endpoint or endpoint == as_scheduled(model_endpoint, config)):
            usage = after._replace(days=usage.days)
        usage_store.record(usage)
