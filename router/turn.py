"""The payload, checked once where it enters."""

from collections.abc import Mapping
from typing import NamedTuple

from .fields import Fields, InputError
from .manner import Manner
from .postures import POSTURES, mode_named
from .state import State

# Each remembered turn is read in full, and older ones have faded anyway.
_HISTORY_ENTRIES = 8
# A model that names labels and no confidence is believed, but not over a clear text.
_DEFAULT_CONFIDENCE = 0.7
_ROLES = {"user": "user", "human": "user", "assistant": "assistant", "agent": "assistant", "ai": "assistant"}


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
    calibration: Manner
    profile: Manner
    history: tuple[tuple[str, str], ...] = ()  # role and text, oldest first
    runtime: Runtime = Runtime()
    outcome: Outcome | None = None
    last_state: State | None = None
    now: float | None = None
    semantic: Mapping[str, float] = {}  # a model's confidence in each mode that it named
    mode_scores: Mapping[str, float] = {}  # an encoder's probability for each mode
    include_raw: bool = False

    @classmethod
    def from_json(cls, payload: object) -> "Turn":
        fields = Fields(payload, "")
        if fields.get("message") is None:
            raise InputError('message is missing: give the user\'s turn as {"message": "..."}')
        message, runtime, state = fields.text("message"), fields.child("runtime"), fields.child("last_state")
        return cls(
            message=message,
            calibration=Manner.from_json(fields.child("calibration_state")),
            profile=Manner.from_json(fields.child("user_profile")),
            history=_history(fields, message),
            runtime=Runtime(*(_counter(runtime, name) for name in Runtime._fields)),
            outcome=_outcome(runtime.child("last_routing_outcome") or fields.child("last_routing_outcome")),
            last_state=State.from_json(state) if state else None,
            now=given_time(fields),
            semantic=_semantic(fields.child("llm_semantic")),
            mode_scores=_mode_scores(fields.child("mode_scores")),
            include_raw=fields.child("host_capabilities").flag("include_raw_emotion")
            or fields.flag("include_raw_emotion"),
        )


def given_time(payload: Fields) -> float | None:
    """When the caller says this turn took place, be it beside the message or among the counters."""
    times = (fields.time("now", "timestamp") for fields in (payload, payload.child("runtime")))
    return next((time for time in times if time is not None), None)


def _counter(runtime: Fields, name: str) -> float:
    if name == "background_tasks_running" and isinstance(runtime.get(name), bool):
        return runtime.flag(name)  # the name reads as a yes or no, and some hosts send one
    return runtime.number(name)


def _history(fields: Fields, message: str) -> tuple[tuple[str, str], ...]:
    said = []
    for number, item in list(enumerate(fields.items("history")))[-_HISTORY_ENTRIES:]:
        entry = Fields(item, f"history[{number}]")
        if role := _ROLES.get(entry.text("role").lower()):
            said.append((role, entry.text("text") or _content(entry)))
    if said and said[-1] == ("user", message):
        said.pop()  # some hosts append the message before they route it
    return tuple(said)


def _content(entry: Fields) -> str:
    """Chat APIs give a string, or blocks of which only some are text."""
    if not isinstance(entry.get("content"), list):
        return entry.text("content")
    texts = (block.get("text") if isinstance(block, Mapping) else block for block in entry.items("content"))
    return "\n".join(text for text in texts if isinstance(text, str))


def _outcome(fields: Fields) -> Outcome | None:
    if not fields:
        return None
    # Some hosts send a label, such as "still_broken", in place of the words.
    follow_up = fields.text("user_followed_up_with").replace("_", " ")
    return Outcome(mode_named(fields.text("mode_was")) or "neutral", follow_up)


def _semantic(fields: Fields) -> dict[str, float]:
    labels = [fields.text("labels")] if isinstance(fields.get("labels"), str) else fields.items("labels")
    confidence = fields.share("confidence", _DEFAULT_CONFIDENCE)
    return {mode: confidence for label in labels if isinstance(label, str) and (mode := mode_named(label))}


def _mode_scores(fields: Fields) -> dict[str, float]:
    """A mode that is left out has probability zero. Empty when the caller gave no scores."""
    if not fields:
        return {}
    scores = {mode: fields.probability(mode) for mode in POSTURES}
    if not (total := sum(scores.values())):
        raise InputError(f"mode_scores must give a probability above 0 to one of {', '.join(POSTURES)}")
    return {mode: score / total for mode, score in scores.items()}
