"""Decide one turn: score the message, adjust for its context, and choose a mode and the needs to serve."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from .habits import habits
from .mixing import mix
from .modes import NON_NEUTRAL
from .situation import Situation, assess, context_nudges
from .state import RECENT_TURNS, State
from .text.cues import ParsedMessage, parse
from .text.scoring import logits, softmax, stated_modes, without
from .turn import Turn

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
    situation = assess(turn, meant, before)
    nudges = context_nudges(situation, meant, before)
    from_text = logits(meant)
    # The encoder is left out where the router knows better: an order to stop, a paste with no words of the
    # user's own, and a habit such as swearing, which the encoder would take at face value.
    if turn.mode_scores and parsed.words and "stop" not in parsed.families and not habitual:
        from_text = mix(from_text, turn.mode_scores, parsed)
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
