"""One routed turn: read the message, weigh what surrounds it, and settle on a mode and its needs."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from .cues import Parse, parse
from .manner import habits
from .mixing import mix
from .postures import EXPRESSIVE
from .reading import known_share, logits, softmax, stated_modes, without
from .situation import Situation, assess, nudges
from .state import RECENT_TURNS, State
from .turn import Turn

# A model that read the turn is right more often than we are, so when sure it outvotes the text.
_SEMANTIC_WEIGHT = 0.65
# A mode that loses with this share is still served, as a second need.
_RUNNER_UP_SHARE = 0.35
# What is left of the last turn's levels after this one.
_FADING = 0.5
# After a success, a message longer than this is a new task unless it speaks of wrapping up.
_ASIDE_WORDS = 8


class Decision(NamedTuple):
    mode: str
    needs: tuple[str, ...]  # every mode to be served, the winner first; none on a plain turn
    scores: Mapping[str, float]
    said: Parse
    habits: set[str]
    situation: Situation
    nudges: Mapping[str, float]
    last_state: State | None  # the caller's, unless it has expired
    state: State


def decide(turn: Turn) -> Decision:
    last = turn.last_state
    if last and not last.is_fresh(turn.now, waited=turn.runtime.response_delay_seconds):
        last = None
    before = _recall(turn, last)

    said = parse(turn.message)
    usual = habits(turn.calibration, turn.profile) & said.families
    meant = without(said, usual)
    situation = assess(turn, meant, before)
    pushes = nudges(situation, meant, before)
    from_text = logits(meant)
    # The encoder is left out where the router knows better: an order to stop, a paste with no words of the
    # user's own, and a habit such as swearing, which the encoder would take at face value.
    if turn.mode_scores and said.words and "stop" not in said.families and not usual:
        from_text = mix(from_text, turn.mode_scores, known_share(said))
    scores = softmax({mode: logit + pushes.get(mode, 0) for mode, logit in from_text.items()})
    scores = _with_second_opinion(scores, turn.semantic)

    mode = max(scores, key=scores.__getitem__)
    needs = _needs(mode, meant, scores, situation, turn.semantic)
    state = State(
        mode=mode,
        levels={name: max(scores[name], _FADING * before.levels.get(name, 0)) for name in EXPRESSIVE},
        locked=_is_locked(needs, meant, situation, before),
        setbacks=_setbacks(needs, situation, before),
        recent=(*before.recent, situation.sketch)[-RECENT_TURNS:] if situation.sketch else before.recent,
        at=turn.now,
        ttl_seconds=before.ttl_seconds,
    )
    return Decision(mode, needs, scores, said, usual, situation, pushes, last, state)


def _recall(turn: Turn, last: State | None) -> State:
    """The state before this turn: the caller's, with whatever the dialogue shows beyond it."""
    replayed = State()
    for role, text in turn.history:
        if role == "user":
            replayed = decide(Turn(text, turn.calibration, turn.profile, last_state=replayed)).state
    if turn.history and turn.history[-1][0] == "assistant" and "claim" in parse(turn.history[-1][1]).families:
        replayed = replayed._replace(setbacks=max(replayed.setbacks, 1))
    if last is None:
        return replayed
    return last._replace(
        setbacks=max(last.setbacks, replayed.setbacks), recent=last.recent or replayed.recent
    )


def _with_second_opinion(scores: dict[str, float], semantic: Mapping[str, float]) -> dict[str, float]:
    if not semantic:
        return scores
    # Each label gets the whole vote. Shared out, two needs would each lose to none.
    weight = _SEMANTIC_WEIGHT * max(semantic.values())
    votes = {mode: (1 - weight) * score + weight * (mode in semantic) for mode, score in scores.items()}
    total = sum(votes.values())
    return {mode: vote / total for mode, vote in votes.items()}


def _needs(
    mode: str, said: Parse, scores: Mapping[str, float], situation: Situation, labels: Collection[str]
) -> tuple[str, ...]:
    needs = []
    if mode != "neutral":
        # A model that is believed about the winner is believed about the rest.
        stated = stated_modes(said).union(labels if mode in labels else ())
        close = (name for name in EXPRESSIVE if name != "satisfied" and scores[name] >= _RUNNER_UP_SHARE)
        needs = [mode, *(name for name in EXPRESSIVE if name in stated), *close]
    if situation.failed_mode and mode != "satisfied":
        needs.append("frustrated")
    return tuple(dict.fromkeys(needs))


def _is_locked(needs: tuple[str, ...], said: Parse, situation: Situation, before: State) -> bool:
    """Success sets the lock. A new task or a new failure lifts it."""
    families = said.families
    if situation.troubled or situation.stalled or "new_task" in families:
        return False
    if not {"frustrated", "urgent", "exploratory"}.isdisjoint(needs):
        return False
    if "satisfied" in needs or ("success" in families and "cautious" in needs):
        return True
    is_aside = len(said.words) <= _ASIDE_WORDS and "request" not in families
    return before.locked and bool(needs or is_aside or "wrap_up" in families)


def _setbacks(needs: tuple[str, ...], situation: Situation, before: State) -> int:
    if situation.troubled or "frustrated" in needs:
        return before.setbacks + 1
    return 0 if situation.moved_on or "satisfied" in needs else max(0, before.setbacks - 1)
