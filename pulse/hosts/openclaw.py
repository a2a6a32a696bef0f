"""The neutral events, and what OpenClaw's plugin asks beyond them: a queue mode and the Discord presence."""

from collections.abc import Mapping
from typing import Any

from pulse.config import Config
from pulse.config.hosts import OPENCLAW
from pulse.hosts import generic
from pulse.turn.pipeline import Pipeline


def answer(pipeline: Pipeline, event: Mapping[str, Any]) -> dict[str, Any]:
    config = pipeline.config
    if event.get("event") == "presence":
        return {**OPENCLAW.no_answer, **_presence(config)}
    reply = generic.answer(pipeline, event)
    # A message that carries its own `/queue` directive has made the choice itself.
    if (
        "routing" in reply
        and config.hosts[OPENCLAW.name].switches["queue_mode"]
        and "/queue" not in event["text"]
    ):
        reply["queue_mode"] = reply["routing"]["queue_mode"]
    return reply


def _presence(config: Config) -> dict[str, Any]:
    """Only a plugin that was installed to show it asks. It gives way to a bridge of Pulse's own."""
    from pulse.presence.appearance import Appearance
    from pulse.store.daemons import bridge_lock, is_running
    from pulse.store.state import StateStore

    if config.presence_via != OPENCLAW.name and is_running(bridge_lock(config.paths)):
        return {}
    appearance = Appearance.of(StateStore(config).peek().mood)
    return {"presence": appearance._asdict(), "state_file": str(config.paths.pulse_state)}
