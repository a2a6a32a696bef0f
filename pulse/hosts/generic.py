"""The neutral events as JSON. Our OpenClaw and Hermes plugins speak them too."""

from collections.abc import Mapping
from typing import Any

from pulse import shapes
from pulse.hosts.pipeline import Answer, Pipeline
from pulse.shapes import field

_EVENTS = shapes.one_of(("message", "prompt", "before_tool", "after_tool", "reply"))


def answer(pipeline: Pipeline, event: Mapping[str, Any]) -> dict[str, Any]:
    """Only the parts of the answer that say something. Raises ValueError."""
    return {name: part for name, part in _dispatch(pipeline, event)._asdict().items() if part}


def identifier(value: Any) -> str:
    """Chat platforms number their people and messages."""
    return str(value) if type(value) is int else shapes.text(value)


def _dispatch(pipeline: Pipeline, event: Mapping[str, Any]) -> Answer:
    def named(key: str) -> str | None:
        return field(event, key, identifier, None)

    kind = shapes.under("event", _EVENTS, event.get("event"))
    if kind == "prompt":
        return pipeline.prompt()
    session = shapes.under("session", identifier, event.get("session"))
    if kind == "before_tool":
        return pipeline.before_tool(session, run=named("run"))
    if kind == "after_tool":
        return pipeline.after_tool(
            session,
            shapes.under("tool", shapes.text, event.get("tool")),
            event.get("args"),
            event.get("result"),
            error=event.get("error"),
            id=named("id"),
            run=named("run"),
            tokens=field(event, "tokens", shapes.whole(), 0),
            seconds=field(event, "seconds", shapes.number(0, 1e9), 0.0),
        )

    text = shapes.under("text", shapes.text, event.get("text"))
    private = field(event, "private", shapes.flag, False)
    if kind == "reply":
        return pipeline.reply(session, text, id=named("id"), channel=named("channel"), private=private)
    return pipeline.message(
        session,
        text,
        id=named("id"),
        author=named("author"),
        channel=named("channel"),
        private=private,
        scheduled=field(event, "scheduled", shapes.flag, False),
    )
