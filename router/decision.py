"""Decide one turn: score the message, adjust for its context, and choose a mode and the needs to serve.

The context is the host's counters and the earlier turns. It can tip a close decision, and never a clear one.
"""

from collections.abc import Collection, Mapping
from math import log
from typing import NamedTuple

from .memory import RECENT_TURNS, State, habits, sketch
from .modes import NON_NEUTRAL
from .payload import Turn
from .text.cues import ParsedMessage, parse
from .text.families import FAMILIES, REPEATED_TROUBLE, TROUBLE
from .text.scoring import known_share, logits, softmax, stated_modes, without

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

# Two tries at one bug is a pattern; one is ordinary work.
REPEATED = 2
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


class Situation(NamedTuple):
    troubled: bool  # this message says that something is wrong
    same_trouble: bool  # and it is plainly about something that was reported or tried before
    moved_on: bool  # it reports success or starts another task
    retries: float
    failed_mode: str | None  # a mode that was tried and followed by "still broken"
    behind: bool  # the host is slow, or has a backlog
    stalled: bool  # running work has gone silent
    sketch: str  # see `memory.sketch`


class Decision(NamedTuple):
    mode: str
    needs: tuple[str, ...]  # every mode to be served, the winner first; none on a plain turn
    scores: Mapping[str, float]
    parsed: ParsedMessage
    habits: set[str]  # the cue families that were ignored, because this person always uses them
    situation: Situation
    nudges: Mapping[str, float]
    last_state: State | None  # the caller's, unless it has expired
    state: State


def decide(turn: Turn) -> Decision:
    last = turn.last_state
    if last and not last.is_fresh(turn.now, waited=turn.runtime.response_delay_seconds):
        last = None
    before = _state_before(turn, last)

    parsed = parse(turn.message)
    habitual = habits(turn.calibration, turn.profile) & parsed.families
    meant = without(parsed, habitual)
    situation = _assess(turn, meant, before)
    nudges = _context_nudges(situation, meant, before)
    from_text = logits(meant)
    # The encoder is left out where the router knows better: an order to stop, a paste with no words of the
    # user's own, and a habit such as swearing, which the encoder would take at face value.
    if turn.mode_scores and parsed.words and "stop" not in parsed.families and not habitual:
        from_text = _mix(from_text, turn.mode_scores, parsed)
    scores = softmax({mode: logit + nudges.get(mode, 0) for mode, logit in from_text.items()})
    scores = _with_semantic_labels(scores, turn.semantic)

    mode = max(scores, key=scores.__getitem__)
    needs = _needs(mode, meant, scores, situation, turn.semantic)
    state = State(
        mode=mode,
        levels={name: max(scores[name], _LEVEL_DECAY * before.levels.get(name, 0)) for name in NON_NEUTRAL},
        locked=_is_success(needs, meant, situation) or (before.locked and _only_wraps_up(meant, situation)),
        setbacks=_setbacks(needs, situation, before),
        recent=(*before.recent, situation.sketch)[-RECENT_TURNS:] if situation.sketch else before.recent,
        at=turn.now,
        ttl_seconds=before.ttl_seconds,
    )
    return Decision(mode, needs, scores, parsed, habitual, situation, nudges, last, state)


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
    return last._replace(
        setbacks=max(last.setbacks, replayed.setbacks), recent=last.recent or replayed.recent
    )


def _assess(turn: Turn, parsed: ParsedMessage, before: State) -> Situation:
    runtime, families = turn.runtime, parsed.families
    troubled = not TROUBLE.isdisjoint(families)
    pleased = not troubled and not families.isdisjoint({"success", "praise", "cheer"})
    moved_on = pleased or (not troubled and "new_task" in families)
    fingerprint = sketch(parsed.words)
    repeats = before.repeats(fingerprint)
    same_trouble = troubled and (repeats > 0 or not families.isdisjoint({*REPEATED_TROUBLE, "persistence"}))
    # A count of turns or mentions shows retries only when the message is itself about trouble.
    implied = (
        before.setbacks,
        repeats,
        runtime.same_issue_mentions - _FREE_MENTIONS,
        runtime.unresolved_turns - _FREE_TURNS,
    )
    in_flight = runtime.background_tasks_running or runtime.queue_depth
    silent = bool(in_flight) and runtime.response_delay_seconds >= _SILENT_SECONDS
    return Situation(
        troubled=troubled,
        same_trouble=same_trouble,
        moved_on=moved_on,
        retries=0 if moved_on else max((runtime.bug_retries, *(implied if troubled else ()))),
        failed_mode=None if moved_on else _failed_mode(turn, parsed, before),
        behind=runtime.response_delay_seconds >= _SLOW_SECONDS
        or runtime.queue_depth >= _DEEP_QUEUE
        or (runtime.task_age_minutes >= _OLD_TASK_MINUTES and runtime.unresolved_turns > _FREE_TURNS),
        stalled="stall" in families or (silent and not pleased),
        sketch=fingerprint,
    )


def _context_nudges(situation: Situation, parsed: ParsedMessage, before: State) -> dict[str, float]:
    """Logits to add to the text's own."""
    # An earlier mode carries over only to a message that has a cue for it.
    hinted = set() if situation.moved_on else {FAMILIES[family].mode for family in parsed.families}
    found = {mode: _CARRY_NUDGE * before.levels.get(mode, 0) for mode in _CARRIED_MODES if mode in hinted}
    if situation.troubled or "persistence" in parsed.families:
        tries = situation.retries + (situation.failed_mode is not None)
        found["frustrated"] = found.get("frustrated", 0) + _RETRY_NUDGE * tries
    if situation.behind and not parsed.families.isdisjoint({"stall", "deadline", "haste"}):
        found["urgent"] = found.get("urgent", 0) + _WAITING_NUDGE
    return {mode: min(nudge, _LARGEST_NUDGE) for mode, nudge in found.items() if nudge}


def _failed_mode(turn: Turn, parsed: ParsedMessage, before: State) -> str | None:
    if turn.outcome:
        follow_up = parse(turn.outcome.follow_up) if turn.outcome.follow_up else parsed
        if not TROUBLE.isdisjoint(follow_up.families):
            return turn.outcome.mode
    return before.mode if before.mode != "neutral" and "failed_again" in parsed.families else None


def _mix(own: Mapping[str, float], encoder: Mapping[str, float], parsed: ParsedMessage) -> dict[str, float]:
    """Mix the router's own logits with the `mode_scores` that a caller's encoder gave the same message."""
    known = known_share(parsed)
    foreignness = min(1.0, max(0.0, (_FAMILIAR - known) / (_FAMILIAR - _FOREIGN)))
    share = _ENCODER_SHARE + foreignness * (_ENCODER_SHARE_IF_FOREIGN - _ENCODER_SHARE)
    mixed = {
        mode: (1 - share) * own[mode] + share * log(max(encoder[mode], _MIN_PROBABILITY)) for mode in own
    }
    is_english = parsed.script == "latin" and known >= _ENGLISH
    mixed["neutral"] += _NEUTRAL_BIAS if is_english or stated_modes(parsed) else _NEUTRAL_BIAS_OUTSIDE_ENGLISH
    return mixed


def _with_semantic_labels(scores: dict[str, float], semantic: Mapping[str, float]) -> dict[str, float]:
    if not semantic:
        return scores
    # Each label gets the full weight. If two labels split it, both could lose to neutral.
    weight = _SEMANTIC_WEIGHT * max(semantic.values())
    votes = {mode: (1 - weight) * score + weight * (mode in semantic) for mode, score in scores.items()}
    total = sum(votes.values())
    return {mode: vote / total for mode, vote in votes.items()}


def _needs(
    mode: str,
    parsed: ParsedMessage,
    scores: Mapping[str, float],
    situation: Situation,
    labels: Collection[str],
) -> tuple[str, ...]:
    needs = []
    if mode != "neutral":
        # If one of the `llm_semantic` labels won, its other labels are served too.
        stated = stated_modes(parsed).union(labels if mode in labels else ())
        close = (name for name in NON_NEUTRAL if name != "satisfied" and scores[name] >= _RUNNER_UP_SHARE)
        needs = [mode, *(name for name in NON_NEUTRAL if name in stated), *close]
    if situation.failed_mode and mode != "satisfied":
        needs.append("frustrated")
    return tuple(dict.fromkeys(needs))


def _is_success(needs: tuple[str, ...], parsed: ParsedMessage, situation: Situation) -> bool:
    """Whether this message confirms a result and asks for no more work."""
    if _reopens_work(parsed, situation) or not {"frustrated", "urgent", "exploratory"}.isdisjoint(needs):
        return False
    return "satisfied" in needs or ("success" in parsed.families and "cautious" in needs)


def _only_wraps_up(parsed: ParsedMessage, situation: Situation) -> bool:
    """Whether the message is no more than "ok" or "commit it"."""
    families, length = parsed.families, len(parsed.words)
    if _reopens_work(parsed, situation):
        return False
    if "wrap_up" in families:
        return length <= _WRAP_UP_WORDS
    return "assent" in families and length <= _ACKNOWLEDGEMENT_WORDS


def _reopens_work(parsed: ParsedMessage, situation: Situation) -> bool:
    return situation.troubled or situation.stalled or "new_task" in parsed.families


def _setbacks(needs: tuple[str, ...], situation: Situation, before: State) -> int:
    if situation.same_trouble or (not situation.troubled and "frustrated" in needs):
        return before.setbacks + 1
    if situation.troubled:
        return 1  # nothing ties this report to an earlier one, so the count starts again
    return 0 if situation.moved_on or "satisfied" in needs else max(0, before.setbacks - 1)
