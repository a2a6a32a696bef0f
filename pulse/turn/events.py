"""The events of a turn, in the one form that every host is translated into."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple, cast

from pulse.base import validate
from pulse.base.message import person_id

# An id may come as a number, and a blank one is none.
Id = Annotated[str | None, lambda value: validate.identifier(value) or None]
# The name of a session or a run. Text is kept exactly, since stored runs are found by its digest.
Name = Annotated[str, lambda value: value if isinstance(value, str) else validate.identifier(value)]
Anything = Annotated[object, lambda value: value]


class Incoming(NamedTuple):
    """A message for the agent."""

    session: Name
    text: str
    id: Id = None
    """The same id again is a redelivery or, with other text, an edit. Neither counts twice."""
    author: Id = None
    """As it is stored: with its platform, if that is known."""
    name: Id = None
    """The author's display name."""
    channel: Id = None
    title: Id = None
    """What the owner would call the conversation. The default is the channel, or else the session."""
    private: bool = False
    scheduled: bool = False
    """A schedule, a heartbeat or a goal began this turn, and no person is waiting for it."""
    bot: bool = False
    from_host: bool = False
    """The host wrote it in a person's place, as it does a task's notification or a summary."""
    overheard: bool = False
    """It was said in the room and not to the agent, so no turn follows."""
    agent_names: tuple[Annotated[str, validate.identifier], ...] = ()
    """The agent's own names and ids where this was written."""
    room: Id = None
    """The community that the channel belongs to, such as a Discord guild. The default is the channel."""


class Prompt(NamedTuple):
    """A prompt is being built apart from any message."""

    session: Name | None = None
    channel: Id = None
    compacted: bool = False
    """The host has dropped what we said earlier in this turn, so its guidance is given again."""
    limits: tuple[str, ...] = ()
    """The person's own sentences, from a coding host's transcript. `read_event` never fills it."""
    room: Id = None
    private: bool = False
    author: Id = None
    """Whom the prompt is for. This, `channel`, `room` and `private` default to those of the session."""


class BeforeTool(NamedTuple):
    session: Name
    run: Name | None = None
    """Names a sub-agent, or any other run apart from the session's own."""


class AfterTool(NamedTuple):
    session: Name
    tool: str
    args: Anything = None
    result: Anything = None
    error: Anything = None
    """True, False, the error itself, or None when it is not known."""
    id: Id = None
    run: Name | None = None
    round: Annotated[str, str] | None = None
    """Calls with the same value were asked for together, before the model saw any of their results."""
    kind: Annotated[str, validate.one_of(("read", "write", "wait", "shell", "cancelled"))] | None = None
    """What the host knows of the call: read, write, wait, shell or cancelled. Default: `Host.tool_kind`."""
    tokens: int = 0
    seconds: Annotated[float, validate.number(0, 1e9)] = 0.0


class TokensUsed(NamedTuple):
    """For a host that reports tokens apart from its calls and replies. It asks for no answer."""

    session: Name
    id: Annotated[str, validate.identifier]
    """Names a model request, or a whole turn."""
    tokens: int
    """All that it has used so far. Only what this has grown by is counted."""
    run: Name | None = None


class RunEnded(NamedTuple):
    """A run apart from the session's own is over. The answer is `halt` if we ended it, to tell its parent."""

    session: Name
    run: Name
    cause: str | None = None
    """Why it was halted, if its parent is to get that as `guidance`. `read_event` never fills it."""


class Reply(NamedTuple):
    """The agent has answered, which ends the session's run. `text` is empty if it chose to say nothing."""

    session: Name
    text: str
    id: Id = None
    channel: Id = None
    private: bool = False
    to: Id = None
    """The author whom it answers. The default is whoever began the run."""
    tokens: int = 0
    """What the model used that no earlier event has reported."""


class Command(NamedTuple):
    """Someone typed `/mood` or `/pulse ...`. The answer's `notice` is for them, and never for the model."""

    text: str
    author: Id = None
    owner: bool = False
    """The host vouches that they are an owner."""
    private: bool = False
    channel: Id = None
    room: Id = None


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
    cause: str = ""
    """Of a halt: its short name, as in the owner's reports."""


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


def read_event(fields: Mapping[str, Any]) -> Event:
    """The event that `fields["event"]` names, whether it came as JSON or through `Sidecar`.

    A `platform` is joined to the ids of people. Raises ValidationError.
    """
    event_type = _TYPES[validate.required(fields, "event", validate.one_of(_TYPES))]
    platform = validate.field(fields, "platform", validate.identifier, None)
    people = {
        key: person_id(validate.field(fields, key, validate.identifier, None), platform)
        for key in {"author", "to"}.intersection(event_type._fields)
    }
    # `limits` and `cause` put a caller's words before the model, so only Pulse's own hooks may supply them.
    return cast(Event, validate.record(event_type)({**fields, **people, "limits": None, "cause": None}))
