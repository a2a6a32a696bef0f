"""The events of a turn, in the one form that every host is translated into."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from pulse.base import validate
from pulse.base.message import person_id


class Incoming(NamedTuple):
    """A message for the agent."""

    session: str
    text: str
    id: str | None = None
    """The same id again is a redelivery or, with other text, an edit. Neither counts twice."""
    author: str | None = None
    """As it is stored: with its platform, if that is known."""
    name: str | None = None
    """The author's display name."""
    channel: str | None = None
    title: str | None = None
    """What the owner would call the conversation. The default is the channel, or else the session."""
    private: bool = False
    scheduled: bool = False
    """A schedule, a heartbeat or a goal began this turn, and no person is waiting for it."""
    bot: bool = False
    from_host: bool = False
    """The host wrote it in a person's place, as it does a task's notification or a summary."""
    overheard: bool = False
    """It was said in the room and not to the agent, so no turn follows."""
    agent_names: tuple[str, ...] = ()
    """The agent's own names and ids where this was written."""
    room: str | None = None
    """The community that the channel belongs to, such as a Discord guild. The default is the channel."""


class Prompt(NamedTuple):
    """A prompt is being built apart from any message."""

    session: str | None = None
    channel: str | None = None
    compacted: bool = False
    """The host has dropped what we said earlier in this turn, so its guidance is given again."""
    limits: tuple[str, ...] = ()
    """The person's own sentences, from a coding host's transcript. `read_event` never fills it."""
    room: str | None = None
    private: bool = False
    author: str | None = None
    """Whom the prompt is for. This, `channel`, `room` and `private` default to those of the session."""


class BeforeTool(NamedTuple):
    session: str
    run: str | None = None
    """Names a sub-agent, or any other run apart from the session's own."""


class AfterTool(NamedTuple):
    session: str
    tool: str
    args: object = None
    result: object = None
    error: object = None
    """True, False, the error itself, or None when it is not known."""
    id: str | None = None
    run: str | None = None
    round: str | None = None
    """Calls with the same value were asked for together, before the model saw any of their results."""
    kind: str | None = None
    """What the host knows of the call: read, write, wait, shell or cancelled. Default: `Host.tool_kind`."""
    tokens: int = 0
    seconds: float = 0.0


class TokensUsed(NamedTuple):
    """For a host that reports tokens apart from its calls and replies. It asks for no answer."""

    session: str
    id: str
    """Names a model request, or a whole turn."""
    tokens: int
    """All that it has used so far. Only what this has grown by is counted."""
    run: str | None = None


class RunEnded(NamedTuple):
    """A run apart from the session's own is over. The answer is `halt` if we ended it, to tell its parent."""

    session: str
    run: str


class Reply(NamedTuple):
    """The agent has answered, which ends the session's run. `text` is empty if it chose to say nothing."""

    session: str
    text: str
    id: str | None = None
    channel: str | None = None
    private: bool = False
    to: str | None = None
    """The author whom it answers. The default is whoever began the run."""
    tokens: int = 0
    """What the model used that no earlier event has reported."""


class Command(NamedTuple):
    """Someone typed `/mood` or `/pulse ...`. The answer's `notice` is for them, and never for the model."""

    text: str
    author: str | None = None
    owner: bool = False
    """The host vouches that they are an owner."""
    private: bool = False
    channel: str | None = None
    room: str | None = None


Event = Incoming | Prompt | BeforeTool | AfterTool | TokensUsed | RunEnded | Reply | Command


class Answer(NamedTuple):
    """What the host should do. Empty text asks for nothing."""

    action: Literal["go", "warn", "halt"] = "go"
    mood: str = ""
    """For the end of the system prompt."""
    guidance: str = ""
    """For the model, beside the user's turn."""
    routing: Mapping[str, Any] = {}
    """The router's `routing` fields. It is filled when the message is work and shows a need."""
    instruction: str = ""
    """For the model, after a tool's result: a warning, or the order to stop."""
    notice: str = ""
    """For the person: why a run was halted, or the answer to their command."""


def _optional_id(value: Any) -> str | None:
    return validate.identifier(value) or None


def _session(value: Any) -> str:
    """Text is kept exactly, since stored runs are found by its digest."""
    return value if isinstance(value, str) else validate.identifier(value)


def _any_value(value: Any) -> Any:
    return value


_TYPES: Mapping[str, type[Event]] = {
    "message": Incoming,
    "prompt": Prompt,
    "before_tool": BeforeTool,
    "after_tool": AfterTool,
    "tokens_used": TokensUsed,
    "run_ended": RunEnded,
    "reply": Reply,
    "command": Command,
}
_FLAGS = ("private", "scheduled", "bot", "from_host", "overheard", "compacted", "owner")
_CHECKS: Mapping[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("id", "author", "name", "channel", "room", "title", "to"), _optional_id),
    **dict.fromkeys(("session", "run"), _session),
    **dict.fromkeys(("text", "tool"), validate.text),
    **dict.fromkeys(("args", "result", "error"), _any_value),
    **dict.fromkeys(_FLAGS, validate.flag),
    "agent_names": validate.list_of(validate.identifier),
    "round": str,
    "kind": validate.one_of(("read", "write", "wait", "shell", "cancelled")),
    "tokens": validate.whole(),
    "seconds": validate.number(0, 1e9),
}


def read_event(fields: Mapping[str, Any]) -> Event:
    """The event that `fields["event"]` names, whether it came as JSON or through `Sidecar`.

    A `platform` is joined to the ids of people. Raises ValidationError.
    """
    event_type = _TYPES[validate.required(fields, "event", validate.one_of(_TYPES))]
    values: dict[str, Any] = {
        name: validate.field(fields, name, _CHECKS[name], event_type._field_defaults[name])
        if name in event_type._field_defaults
        else validate.required(fields, name, _CHECKS[name])
        for name in event_type._fields
        if name != "limits"  # It is quoted to the model, so no caller may supply it.
    }
    platform = validate.field(fields, "platform", _optional_id, None)
    for name in values.keys() & {"author", "to"}:
        values[name] = person_id(values[name], platform)
    return event_type(**values)
