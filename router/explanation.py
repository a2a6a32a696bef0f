"""Show which words and signals decided a turn. It quotes the user, so it is for people, not prompts."""

from collections.abc import Mapping
from typing import Any

from .decision import decide
from .plan import plan
from .text.cleaning import is_unspaced
from .text.cues import Cue, ParsedMessage
from .text.families import FAMILIES
from .text.scoring import logits, without
from .turn import Turn

_WORDS_SHOWN = 5
# Each word tried costs one more scoring of the message.
_WORDS_TRIED = 60
_SMALLEST_SHOWN = 0.05


def explain(payload: Mapping[str, Any]) -> dict[str, Any]:
    """Why `host` answers this payload as it does."""
    turn = Turn.from_json(payload)
    decision = decide(turn)
    parsed, situation = decision.parsed, decision.situation
    signals = {
        "retries": situation.retries,
        "posture_that_failed": situation.failed_mode,
        "host_is_behind": situation.behind,
        "stalled": situation.stalled,
        "last_state": turn.last_state and ("carried" if decision.last_state else "expired"),
        "satisfaction_lock": decision.state.locked,
        "usual_manner": sorted(decision.habits),
        "llm_semantic": dict(turn.semantic),
        "nudges": {
            mode: round(nudge, 2) for mode, nudge in decision.nudges.items() if nudge >= _SMALLEST_SHOWN
        },
    }
    return {
        "mode": decision.mode,
        "route_reasons": plan(decision).reasons,
        "scores": {mode: round(p, 3) for mode, p in sorted(decision.scores.items(), key=lambda s: -s[1])},
        "cues": [_described(cue) for cue in parsed.cues],
        "negated_or_hypothetical": [_described(cue) for cue in parsed.dismissed],
        "words": _deciding_words(without(parsed, decision.habits), decision.mode),
        "signals": {name: value for name, value in signals.items() if value},
    }


def _described(cue: Cue) -> dict[str, str]:
    text = "".join(word if is_unspaced(word) else f" {word} " for word in cue.words)
    return {"words": " ".join(text.split()), "family": cue.family, "speaks_for": FAMILIES[cue.family].mode}


def _deciding_words(parsed: ParsedMessage, mode: str) -> dict[str, float]:
    """How much the winning mode's lead would shrink without each word, if the cues stayed."""

    def lead(omitted: str) -> float:
        clauses = [c._replace(words=tuple(w for w in c.words if w != omitted)) for c in parsed.clauses]
        scores = logits(parsed._replace(clauses=clauses))
        return scores.pop(mode) - max(scores.values())

    whole = lead(omitted="")
    effects = {word: whole - lead(word) for word in list(dict.fromkeys(parsed.words))[:_WORDS_TRIED]}
    heaviest = sorted(effects, key=effects.__getitem__, reverse=True)[:_WORDS_SHOWN]
    return {word: round(effects[word], 2) for word in heaviest if effects[word] >= _SMALLEST_SHOWN}
