"""The neutral events as JSON. Our OpenClaw and Hermes plugins speak them too."""

from collections.abc import Mapping
from typing import Any

from pulse.turn.events import read_event
from pulse.turn.pipeline import Pipeline


def answer(pipeline: Pipeline, event: Mapping[str, Any]) -> dict[str, Any]:
    """Only the parts of the answer that say something. Raises ValidationError."""
    return {name: part for name, part in pipeline.handle(read_event(event))._asdict().items() if part}
