"""The neutral events as JSON. Our OpenClaw and Hermes plugins speak them too."""

from collections.abc import Mapping
from typing import Any

from pulse.turn import notices
from pulse.turn.events import Answer, read_event
from pulse.turn.pipeline import Pipeline


def answer(pipeline: Pipeline, event: Mapping[str, Any]) -> dict[str, Any]:
    """Raises ValidationError."""
    return to_json(pipeline.handle(read_event(event)))


def to_json(answer: Answer) -> dict[str, Any]:
    """Only the parts that say something."""
    parts = {**answer._asdict(), "may_answer": notices.may_answer(answer)}
    return {name: part for name, part in parts.items() if part}
