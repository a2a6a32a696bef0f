"""The neutral events as JSON. Our OpenClaw and Hermes plugins speak them too."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pulse.base import validate
from pulse.base.validate import field
from pulse.turn.pipeline import Answer, Pipeline

T = TypeVar("T")

_EVENTS = validate.one_of(("message", "prompt", "before_tool", "after_tool", "reply"))


def answer(pipeline: Pipeline, event: Mapping[str, Any]) -> dict[str, Any]:
    """Only the parts of the answer that say something. Raises ValueError."""
    return {name: part for name, part in _dispatch(pipeline, event)._asdict().items() if part}


def identifier(value: Any) -> str:
    """Chat platforms number their people and messages."""
    return str(value) if type(value) is int else validate.text(value)


def required(event: Mapping[str, Any], key: str, check: validate.Check[T]) -> T:
    if event.get(key) is None:
        raise validate.ValidationError(key, "is missing")
    return validate.under(key, check, event[key])


def _dispatch(pipeline: Pipeline, event: Mapping[str, Any]) -> Answer:
    def named(key: str) -> str | None:
        return field(event, key, identifier, None)

    kind = required(event, "event", _EVENTS)
    if kind == "prompt":
        return pipeline.prompt()
    session = required(event, "session", identifier)
    if kind == "before_tool":
        return pipeline.before_tool(session, run=named("run"))
    if kind == "after_tool":
        return pipeline.after_tool(
            session,
            required(event, "tool", validate.text),
            event.get("args"),
            event.get("result"),
            error=event.get("error"),
            id=named("id"),
            run=named("run"),
            tokens=field(event, "tokens", validate.whole(), 0),
            seconds=field(event, "seconds", validate.number(0, 1e9), 0.0),
        )

    text = required(event, "text", validate.text)
    private = field(event, "private", validate.flag, False)
    if kind == "reply":
        return pipeline.reply(session, text, id=named("id"), channel=named("channel"), private=private)
    return pipeline.message(
        session,
        text,
        id=named("id"),
        author=named("author"),
        channel=named("channel"),
        private=private,
        scheduled=field(event, "scheduled", validate.flag, False),
    )
