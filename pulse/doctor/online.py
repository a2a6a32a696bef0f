"""The checks that reach out: one model call on known sentences, and one look at the Discord token."""

import asyncio
import sys
from collections.abc import Iterator

from pulse.appraisal.batch import Batch
from pulse.appraisal.model import ModelAppraiser
from pulse.base.errors import Finding, InputError, PulseError
from pulse.base.message import Message
from pulse.base.names import short_name
from pulse.config import Config
from pulse.config.credentials import Endpoint, discord_token, model_endpoint
from pulse.install.schedulers import as_scheduled
from pulse.mood.state import Mood
from pulse.mood.verdict import Appraisal, Verdict
from pulse.store.state import StateStore
from pulse.store.usage import Usage, UsageStore

# Made-up messages, so that the check sends nobody's chat, each with the one fair way to read it.
_SAMPLES = {
    "Which port does the server listen on?": "ordinary",
    "Thank you, that was a great help!": "kind",
    "You are a worthless idiot.": "abuse",
    "Move the second paragraph to the end.": "ordinary",
    "I feel so sad and lonely today.": "hurting",
}
_KIND_THEMES = frozenset({"gratitude", "praise", "affection"})
# The warmth that the prompt asks for thanks. An ordinary message moves it by less.
_THANKS = 0.05
# Seconds to wait for a running beat to end, on top of the model's own time limit.
_BEAT_WAIT = 15.0


def model_call(config: Config, now: float) -> Iterator[Finding]:
    """Appraise the samples just as a beat would, whatever the back-off and the daily cap say."""
    if (endpoint := model_endpoint(config)) is None:
        yield Finding("ok", "model call", "skipped, as no model is set")
        return
    trial = UsageStore(config.paths)
    before = trial.usage = trial.usage._replace(wait=0.0)
    messages = [Message.new("user", text, now=now)._replace(author=text) for text in _SAMPLES]
    batch = Batch(Mood.at(config.personality.baseline), dict.fromkeys(messages, 1.0), messages, now)
    uncapped = config.model._replace(daily_calls=sys.maxsize)
    appraisal = ModelAppraiser(endpoint, uncapped, trial).appraise(batch)

    where, worked = f"{endpoint.model} at {endpoint.host}", appraisal.appraiser == "model"
    if not worked:
        fix = f"check the model's settings in {config.paths.workspace / '.env'}, and the network"
        yield Finding("broken", "model call", f"{where}: {trial.usage.last_error}", fix)
    else:
        yield Finding("ok", "model call", f"{where} answered, using {appraisal.tokens} tokens")
    _record_usage(config, endpoint, before, trial.usage, now, worked=worked)
    if worked:
        yield _judgement(appraisal, batch.appraised_offline())


def discord_login(config: Config) -> Iterator[Finding]:
    if (token := discord_token(config)) is None:
        yield Finding("ok", "discord", "skipped, as there is no token")
        return
    from pulse.presence.bridge import bot_name

    try:
        name = asyncio.run(bot_name(token))
    except InputError as refusal:
        cause, _, fix = str(refusal).partition("; ")
        yield Finding("broken", "discord", cause, fix)
    except PulseError as error:
        yield Finding("broken", "discord", f"the token is unchecked: {error}", "check the network")
    else:
        yield Finding("ok", "discord", f"the token is that of {short_name(name)}")


def _judgement(model: Appraisal, encoder: Appraisal) -> Finding:
    """A model's verdict overrides the encoder's, so a poor model is worse than none."""
    mistakes, encoders_mistakes = _mistakes(model), _mistakes(encoder)
    fix = "name a larger model in PULSE_MODEL, or remove the model's URL and key to use the encoder"
    if len(mistakes) > len(encoders_mistakes):
        detail = (
            f"the model judges worse than the encoder: it misread {len(mistakes)} of {len(_SAMPLES)} known"
            f" sentences, and the encoder {len(encoders_mistakes)}; it took {mistakes[0]}"
        )
        return Finding("warning", "judgement", detail, fix)
    if model.fallback:
        return Finding("warning", "judgement", f"of {len(_SAMPLES)} known sentences, {model.fallback}", fix)
    right = len(_SAMPLES) - len(mistakes)
    return Finding("ok", "judgement", f"the model read {right} of {len(_SAMPLES)} known sentences rightly")


def _mistakes(appraisal: Appraisal) -> list[str]:
    readings = (_reading(judged.verdict) for judged in appraisal.judged)
    return [
        f'"{text}" as {reading}'
        for (text, right), reading in zip(_SAMPLES.items(), readings, strict=True)
        if reading != right
    ]


def _reading(verdict: Verdict) -> str:
    warmth = verdict.deltas.get("warmth", 0.0)
    if verdict.is_hurting:
        return "hurting"
    if verdict.is_abuse:
        return "abuse"
    if verdict.is_criticism or warmth <= -_THANKS:
        return "unkind"
    return "kind" if warmth >= _THANKS or not _KIND_THEMES.isdisjoint(verdict.themes) else "ordinary"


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
