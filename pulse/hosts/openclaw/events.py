"""What OpenClaw's plugin asks beyond the neutral events: a queue mode, and the Discord presence."""

from collections.abc import Mapping
from typing import Any

from pulse.config import Config
from pulse.hosts.generic import events as generic
from pulse.turn.pipeline import Pipeline


def answer(pipeline: Pipeline, event: Mapping[str, Any]) -> dict[str, Any]:
    config = pipeline.config
    if event.get("event") == "presence":
        return _presence(config)
    reply = generic.answer(pipeline, event)
    # A message that carries its own `/queue` directive has made the choice itself.
    if (
        "routing" in reply
        and config.hosts["openclaw"].switches["queue_mode"]
        and "/queue" not in event["text"]
    ):
        reply["queue_mode"] = reply["routing"]["queue_mode"]
    return reply


def _presence(config: Config) -> dict[str, Any]:
    from pulse.presence.shown import Shown
    from pulse.store.state import StateStore

    if config.presence_via != "openclaw":
        return {}
    shown = Shown.of(StateStore(config).peek().mood)
    return {"presence": shown._asdict(), "state_file": str(config.paths.pulse_state)}
