"""The payload, checked once where it enters."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from .fields import Fields, InputError
from .memory import Profile, State
from .modes import SETTINGS, mode_named
from .text.cleaning import MAX_CHARS

# Each remembered turn is read in full, and older ones have faded anyway.
_HISTORY_ENTRIES = 8
# A model that names labels and no confidence is believed, but does not overrule a clear message.
_DEFAULT_CONFIDENCE = 0.7
_ROLES = {"user": "user", "human": "user", "assistant": "assistant", "agent": "assistant", "ai": "assistant"}
# Entries with these roles are expected in a history, and say nothing about the user.
_SKIPPED_ROLES = ("system", "developer", "tool", "function")


class Runtime(NamedTuple):
    response_delay_seconds: float = 0
    unresolved_turns: float = 0
    bug_retries: float = 0
    same_issue_mentions: float = 0
    task_age_minutes: float = 0
    queue_depth: float = 0
    background_tasks_running: float = 0


class Outcome(NamedTuple):
    """The mode of an earlier turn, and what the person said to its result."""

    mode: str
    follow_up: str


class Turn(NamedTuple):
    message: str
    calibration: Profile
    profile: Profile
    history: tuple[tuple[str, str], ...] = ()  # role and text, oldest first
    runtime: Runtime = Runtime()
    outcome: Outcome | None = None
    last_state: State | None = None
    now: float | None = None
    semantic: Mapping[str, float] = {}  # a model's confidence in each mode that it named
    mode_scores: Mapping[str, float] = {}  # an encoder's probability for each mode
    include_raw: bool = False
    left_out: tuple[str, ...] = ()  # why some of the payload could not be used

    @classmethod
    def from_json(cls, payload: object) -> "Turn":
        fields = Fields(payload, "")
        if fields.get("message") is None:
            raise InputError('message is missing: give the user\'s turn as {"message": "..."}')
        message, runtime, state = fields.text("message"), fields.child("runtime"), fields.child("last_state")
        return cls(
            message=message,
            calibration=Profile.from_json(fields.child("calibration_state")),
            profile=Profile.from_json(fields.child("user_profile")),
            history=_history(fields, message),
            runtime=Runtime(*(_counter(runtime, name) for name in Runtime._fields)),
            outcome=_outcome(_outcome_fields(fields)),
            last_state=State.from_json(state) if state else None,
            now=time_of(payload),
            semantic=_semantic(fields.child("llm_semantic")),
            mode_scores=_mode_scores(fields.child("mode_scores")),
            include_raw=fields.child("host_capabilities").flag("include_raw_emotion")
            or fields.flag("include_raw_emotion"),
            left_out=tuple(_left_out(fields)),
        )


def time_of(payload: object) -> float | None:
    """The time of the turn in Unix seconds, from the top level of the payload or from its `runtime`."""
    top = Fields(payload, "")
    times = (fields.time("now", "timestamp") for fields in (top, top.child("runtime")))
    return next((time for time in times if time is not None), None)


def _counter(runtime: Fields, name: str) -> float:
    if name == "background_tasks_running" and isinstance(runtime.get(name), bool):
        return runtime.flag(name)  # the name reads as a yes or no, and some hosts send one
    return runtime.number(name)


def _history(fields: Fields, message: str) -> tuple[tuple[str, str], ...]:
    entries = []
    for entry in _recent_entries(fields):
        if role := _ROLES.get(entry.text("role").lower()):
            entries.append((role, entry.text("text") or _content(entry)))
    if entries and entries[-1] == ("user", message):
        entries.pop()  # some hosts append the message before they route it
    return tuple(entries)


def _recent_entries(fields: Fields) -> list[Fields]:
    numbered = list(enumerate(fields.items("history")))[-_HISTORY_ENTRIES:]
    return [Fields(item, f"history[{number}]") for number, item in numbered]


def _content(entry: Fields) -> str:
    """Chat APIs give a string, or blocks of which only some are text."""
    if not isinstance(entry.get("content"), list):
        return entry.text("content")
    texts = (block.get("text") if isinstance(block, Mapping) else block for block in entry.items("content"))
    return "\n".join(text for text in texts if isinstance(text, str))


def _outcome_fields(payload: Fields) -> Fields:
    return payload.child("runtime").child("last_routing_outcome") or payload.child("last_routing_outcome")


def _outcome(fields: Fields) -> Outcome | None:
    if not fields:
        return None
    # Some hosts send a label, such as "still_broken", in place of the words.
    follow_up = fields.text("user_followed_up_with").replace("_", " ")
    return Outcome(mode_named(fields.text("mode_was")) or "neutral", follow_up)


def _semantic(fields: Fields) -> dict[str, float]:
    confidence = fields.share("confidence", _DEFAULT_CONFIDENCE)
    return {mode: confidence for mode in _labelled_modes(fields) if mode}


def _labelled_modes(fields: Fields) -> list[str | None]:
    """The mode that each label names, or None."""
    labels = [fields.text("labels")] if isinstance(fields.get("labels"), str) else fields.items("labels")
    return [mode_named(label) if isinstance(label, str) else None for label in labels]


def _mode_scores(fields: Fields) -> dict[str, float]:
    """A mode that is left out has probability zero. Empty when the caller gave no scores."""
    if not fields:
        return {}
    scores = {mode: fields.probability(mode) for mode in SETTINGS}
    if not (total := sum(scores.values())):
        raise InputError(f"mode_scores must give a probability above 0 to one of {', '.join(SETTINGS)}")
    return {mode: score / total for mode, score in scores.items()}


def _left_out(payload: Fields) -> Iterator[str]:
    """The contract's `degradation_reasons`: parts that have the right type, and still cannot be used."""
    if len(payload.text("message")) > MAX_CHARS:
        yield "message_truncated"
    if any(
        entry.text("role").lower() not in (*_ROLES, *_SKIPPED_ROLES) for entry in _recent_entries(payload)
    ):
        yield "history_role_unknown"
    if (mode_was := _outcome_fields(payload).text("mode_was")) and not mode_named(mode_was):
        yield "mode_was_unknown"
    if None in _labelled_modes(payload.child("llm_semantic")):
        yield "llm_semantic_label_unknown"
