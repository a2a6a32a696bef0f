"""Decide one turn: score the message, adjust for its context, and choose a mode and the needs to serve.

The context is the host's counters and the earlier turns. It can tip a close decision, and never a clear one.
"""

from collections.abc import Collection, Mapping
from math import exp, log
from typing import NamedTuple

from .modes import NON_NEUTRAL
from .payload import RECENT_TURNS, State, Turn, habits, sketch
from .text.cues import ParsedMessage, parse
from .text.language import FAMILIES
from .text.scoring import known_share, logits

# These cues say that what the agent has already tried went wrong.
_REPEATED_TROUBLE = {"failed_again", "blame", "rejection"}
# These say that something is wrong, whether or not for the first time.
_TROUBLE = {*_REPEATED_TROUBLE, "failure"}

# The share of the vote that a confident `llm_semantic` gets. A large model is right more often than we are.
_SEMANTIC_WEIGHT = 0.65
# A mode that loses with at least this probability is still served, as a second need.
_RUNNER_UP_SHARE = 0.35
# Each turn multiplies the earlier turns' levels by this.
_LEVEL_DECAY = 0.5
# "ok" and "sure, thanks" only acknowledge. Anything longer may hold a new task.
_ACKNOWLEDGEMENT_WORDS = 2
# "commit it and write the handoff note" only wraps up. Anything longer may hold a new task.
_WRAP_UP_WORDS = 8

# The encoder's share of the mixed logits in a language that the router was trained on, and in any other.
_ENCODER_SHARE = 0.5
_ENCODER_SHARE_IF_FOREIGN = 0.9
# The share moves from the first value to the second as the share of known words falls through this range.
_FAMILIAR, _FOREIGN = 0.8, 0.55
# Added to the neutral logit. A higher value misroutes fewer plain turns, and finds fewer needs. Outside
# English both models learnt mostly from written examples, and are too sure of a need that is only implied.
_NEUTRAL_BIAS, _NEUTRAL_BIAS_OUTSIDE_ENGLISH = 0.1, 1.8
# A message in Latin script is taken for English when this share of its words is known.
_ENGLISH = 0.7
# Smaller probabilities count as this one, so the encoder alone cannot rule a mode out.
_MIN_PROBABILITY = 0.002

# A turn or two without a resolution is normal, and so is naming the issue once.
_FREE_TURNS = 2
_FREE_MENTIONS = 1
# The host is behind: a reply slower than most people wait, a backlog, or a long task still open.
_SLOW_SECONDS = 60
_DEEP_QUEUE = 3
_OLD_TASK_MINUTES = 60
# Work is in flight and nothing has come back for this long.
_SILENT_SECONDS = 300

# Added to logits. They are small enough that context cannot overturn a clear message.
_RETRY_NUDGE = 1.25
_WAITING_NUDGE = 1.0
_CARRY_NUDGE = 0.8
_LARGEST_NUDGE = 3.0
# These modes are likelier after a turn that had them. Thanks and a request for options are not.
_CARRIED_MODES = ("urgent", "frustrated", "skeptical", "cautious", "confused")

_ByMode = dict[str, float]


class Situation:
    """What a message says about the work, read with the host's counters and the state `before` it."""

    def __init__(self, turn: Turn, message: ParsedMessage, before: State) -> None:
        runtime, families = turn.runtime, message.families
        self.message, self.families, self.before = message, families, before
        self.sketch = sketch(message.words)
        repeats = before.repeats(self.sketch)

        self.troubled = bool(families & _TROUBLE)
        # The trouble is plainly something that was reported or tried before.
        self.same_trouble = self.troubled and bool(repeats or families & {*_REPEATED_TROUBLE, "persistence"})
        pleased = not self.troubled and bool(families & {"success", "praise", "cheer"})
        self.moved_on = pleased or (not self.troubled and "new_task" in families)
        # A mode that was tried, and followed by "still broken".
        self.failed_mode = None if self.moved_on else _failed_mode(turn, message, before)

        self.retries = 0 if self.moved_on else runtime.bug_retries
        if self.troubled:  # only then does a count of turns or mentions show retries
            mentions = runtime.same_issue_mentions - _FREE_MENTIONS
            turns = runtime.unresolved_turns - _FREE_TURNS
            self.retries = max(self.retries, before.setbacks, repeats, mentions, turns)

        waited = runtime.response_delay_seconds
        is_overdue = runtime.task_age_minutes >= _OLD_TASK_MINUTES and runtime.unresolved_turns > _FREE_TURNS
        self.behind = waited >= _SLOW_SECONDS or runtime.queue_depth >= _DEEP_QUEUE or is_overdue
        in_flight = bool(runtime.background_tasks_running or runtime.queue_depth)
        self.stalled = "stall" in families or (in_flight and waited >= _SILENT_SECONDS and not pleased)


class Decision(NamedTuple):
    turn: Turn
    parsed: ParsedMessage
    habits: set[str]  # the cue families that were ignored, because this person always uses them
    last_state: State | None  # the caller's, unless it has expired
    situation: Situation
    scores: _ByMode
    mode: str
    needs: tuple[str, ...]  # every mode to be served, the winner first; none on a plain turn
    state: State


def decide(turn: Turn) -> Decision:
    last = turn.last_state
    if last and not last.is_fresh(turn.now, waited=turn.runtime.response_delay_seconds):
        last = None
    before = _state_before(turn, last)
    parsed = parse(turn.message)
    habitual = habits(turn.calibration, turn.profile) & parsed.families
    situation = Situation(turn, parsed.without(habitual), before)

    from_text = logits(situation.message)
    # The encoder is left out where the router knows better: an order to stop, a paste with no words of the
    # user's own, and a habit such as swearing, which the encoder would take at face value.
    if turn.mode_scores and parsed.words and "stop" not in parsed.families and not habitual:
        from_text = _mix(from_text, turn.mode_scores, parsed)
    scores = _probabilities(from_text, context_nudges(situation), turn.semantic)

    mode = max(scores, key=scores.__getitem__)
    needs = _needs(mode, scores, situation, turn.semantic)
    state = State(
        mode=mode,
        levels={name: max(scores[name], _LEVEL_DECAY * before.levels.get(name, 0)) for name in NON_NEUTRAL},
        locked=_is_locked(needs, situation),
        setbacks=_setbacks(needs, situation),
        recent=(*before.recent, situation.sketch)[-RECENT_TURNS:] if situation.sketch else before.recent,
        at=turn.now,
        ttl_seconds=before.ttl_seconds,
    )
    return Decision(turn, parsed, habitual, last, situation, scores, mode, needs, state)


def _state_before(turn: Turn, last: State | None) -> State:
    """The caller's `last_state`, filled out by replaying the turn's `history`."""
    replayed = State()
    for role, text in turn.history:
        if role == "user":
            replayed = decide(Turn(text, turn.calibration, turn.profile, last_state=replayed)).state
    # If the agent has just claimed a fix, a report of trouble now means that the fix failed.
    if turn.history and turn.history[-1][0] == "assistant" and "claim" in parse(turn.history[-1][1]).families:
        replayed = replayed._replace(setbacks=max(replayed.setbacks, 1))
    if last is None:
        return replayed
    setbacks = max(last.setbacks, replayed.setbacks)
    return last._replace(setbacks=setbacks, recent=last.recent or replayed.recent)


def _failed_mode(turn: Turn, parsed: ParsedMessage, before: State) -> str | None:
    follow_up = parse(turn.follow_up) if turn.follow_up else parsed
    if turn.mode_was and follow_up.families & _TROUBLE:
        return turn.mode_was
    return before.mode if before.mode != "neutral" and "failed_again" in parsed.families else None


def context_nudges(situation: Situation) -> _ByMode:
    """Logits to add to the text's own."""
    families, levels = situation.families, situation.before.levels
    # An earlier mode carries over only to a message that has a cue for it.
    hinted = set() if situation.moved_on else {FAMILIES[family].mode for family in families}
    found = {mode: _CARRY_NUDGE * levels.get(mode, 0) for mode in _CARRIED_MODES if mode in hinted}
    if situation.troubled or "persistence" in families:
        tries = situation.retries + (situation.failed_mode is not None)
        found["frustrated"] = found.get("frustrated", 0) + _RETRY_NUDGE * tries
    if situation.behind and families & {"stall", "deadline", "haste"}:
        found["urgent"] = found.get("urgent", 0) + _WAITING_NUDGE
    return {mode: min(nudge, _LARGEST_NUDGE) for mode, nudge in found.items()}


def _mix(own: _ByMode, encoder: Mapping[str, float], parsed: ParsedMessage) -> _ByMode:
    """Mix the router's own logits with the `mode_scores` that a caller's encoder gave the same message."""
    known = known_share(parsed)
    foreignness = min(1.0, max(0.0, (_FAMILIAR - known) / (_FAMILIAR - _FOREIGN)))
    share = _ENCODER_SHARE + foreignness * (_ENCODER_SHARE_IF_FOREIGN - _ENCODER_SHARE)
    theirs = {mode: log(max(probability, _MIN_PROBABILITY)) for mode, probability in encoder.items()}
    mixed = {mode: (1 - share) * own[mode] + share * theirs[mode] for mode in own}
    is_english = parsed.script == "latin" and known >= _ENGLISH
    mixed["neutral"] += _NEUTRAL_BIAS if is_english or parsed.stated_modes else _NEUTRAL_BIAS_OUTSIDE_ENGLISH
    return mixed


def _probabilities(from_text: _ByMode, nudges: _ByMode, labels: Mapping[str, float]) -> _ByMode:
    """A softmax of the nudged logits, in which the `llm_semantic` labels then get a vote."""
    top = max(from_text.values())
    odds = {mode: exp(logit + nudges.get(mode, 0) - top) for mode, logit in from_text.items()}
    # Each label gets the full weight. If two labels split it, both could lose to neutral.
    weight = _SEMANTIC_WEIGHT * max(labels.values(), default=0)
    total = sum(odds.values())
    votes = {mode: (1 - weight) * odds[mode] / total + weight * (mode in labels) for mode in odds}
    return {mode: vote / sum(votes.values()) for mode, vote in votes.items()}


def _needs(mode: str, scores: _ByMode, situation: Situation, labels: Collection[str]) -> tuple[str, ...]:
    needs = []
    if mode != "neutral":
        # If one of the `llm_semantic` labels won, its other labels are served too.
        stated = situation.message.stated_modes.union(labels if mode in labels else ())
        close = (name for name in NON_NEUTRAL if name != "satisfied" and scores[name] >= _RUNNER_UP_SHARE)
        needs = [mode, *(name for name in NON_NEUTRAL if name in stated), *close]
    if situation.failed_mode and mode != "satisfied":
        needs.append("frustrated")
    return tuple(dict.fromkeys(needs))


def _is_locked(needs: tuple[str, ...], situation: Situation) -> bool:
    """A success that asks for no more work sets the lock, which then lasts through "ok" or "commit it"."""
    families, length = situation.families, len(situation.message.words)
    if situation.troubled or situation.stalled or "new_task" in families:
        return False
    is_success = "satisfied" in needs or ("success" in families and "cautious" in needs)
    if is_success and {"frustrated", "urgent", "exploratory"}.isdisjoint(needs):
        return True
    if "wrap_up" in families:
        return situation.before.locked and length <= _WRAP_UP_WORDS
    return situation.before.locked and "assent" in families and length <= _ACKNOWLEDGEMENT_WORDS


def _setbacks(needs: tuple[str, ...], situation: Situation) -> int:
    if situation.same_trouble or (not situation.troubled and "frustrated" in needs):
        return situation.before.setbacks + 1
    if situation.troubled:
        return 1  # nothing ties this report to an earlier one, so the count starts again
    return 0 if situation.moved_on or "satisfied" in needs else max(0, situation.before.setbacks - 1)
