"""The router's two answers: the contract that a host receives, in Emotion Skill's fields, and its reasons."""

from collections.abc import Mapping
from typing import Any

from .decision import Decision, decide
from .memory import SPANS, habits
from .modes import INSTRUCTIONS, NON_NEUTRAL, QUESTION, QUESTION_IN_CHINESE
from .payload import Turn
from .plan import plan
from .text.cleaning import is_unspaced
from .text.cues import Cue, ParsedMessage
from .text.families import FAMILIES
from .text.scoring import logits, without

SCHEMA_VERSION = "1.0"

_ALLOWED_WHEN_LOCKED = ("summarize_result", "run_regression_check", "prepare_handoff")
_BLOCKED_WHEN_LOCKED = ("expand_scope", "start_new_refactor", "change_config_without_request")
# A smaller rise than this between two turns is noise.
_NOTABLE_RISE = 0.2
# Chinese with English terms in it is Chinese; English that names one Chinese label is not.
_CHINESE_SHARE = 1 / 3
# A message this short, such as "I don't get it", cannot say which part is unclear.
_VAGUE_WORDS = 6
# A smaller move in an interaction figure between two turns is noise.
_NOTABLE_CHANGE = 0.1
# A descriptive scale, not a fitted one: each figure's resting value, and how far each mode moves it.
_INTERACTION = {
    "clarity": (0.75, {"confused": -0.6, "exploratory": -0.2, "cautious": 0.15, "satisfied": 0.2}),
    "trust": (0.7, {"skeptical": -0.45, "frustrated": -0.4, "cautious": -0.15, "satisfied": 0.25}),
    "engagement": (0.6, {"exploratory": 0.3, "urgent": 0.3, "skeptical": 0.15, "frustrated": -0.1}),
}


# How many of the deciding words `explain` lists.
_WORDS_SHOWN = 5
# Each word tried costs one more scoring of the message.
_WORDS_TRIED = 60
_SMALLEST_SHOWN = 0.05


def host(payload: Mapping[str, Any]) -> dict[str, Any]:
    """Read one user turn and say how to work on it. `{"message": "..."}` is enough.

    The same payload always gives the same contract. Raises InputError for one that cannot be used.
    """
    turn = Turn.from_json(payload)
    decision = decide(turn)
    work = plan(decision)
    chinese = _is_chinese(decision.parsed)
    instructions = [INSTRUCTIONS[name] for name in work.instructions]
    contract = {
        "schema_version": SCHEMA_VERSION,
        "degraded": bool(turn.left_out),
        "degradation_reasons": list(turn.left_out),
        "mode": decision.mode,
        "confidence": round(decision.scores[decision.mode], 2),
        "route_reasons": work.reasons,
        "response_constraints": work.constraints,
        "overlay_prompt": " ".join(one.brief for one in instructions),
        "guidance": {
            "tone": work.tone,
            "system_prompt_addendum": "".join(one.chinese for one in instructions)
            if chinese
            else " ".join(one.english for one in instructions),
            **_probe(decision, chinese),
        },
        "routing": {
            "reply_style": work.reply_style,
            "verification_level": work.verification,
            "queue_mode": work.queue,
            "prefer_main_thread": work.subagents == 0,
            "defer_heartbeat": work.queue != "collect",
            "allow_parallel_subagents": work.subagents > 0,
            "max_parallel_subagents": work.subagents,
            "progress_update_interval_sec": work.update_seconds,
        },
        "satisfaction_lock": _lock(decision.state.locked),
        "interaction_state": _interaction(decision.state.levels),
        "state": {
            "interaction_state": _interaction(decision.state.levels),
            "state_delta": _state_delta(decision),
        },
        "memory": _memory(turn, decision),
    }
    if turn.include_raw:
        contract["diagnostics"] = {"internal": _diagnostics(decision)}
    return contract


def _is_chinese(parsed: ParsedMessage) -> bool:
    words = parsed.words
    return parsed.script == "han" and sum(map(is_unspaced, words)) >= _CHINESE_SHARE * len(words)


def _probe(decision: Decision, chinese: bool) -> dict[str, Any]:
    """A question for the user, when they say that they are lost and nothing more."""
    parsed = decision.parsed
    vague = (
        decision.needs == ("confused",) and "lost" in parsed.families and len(parsed.words) <= _VAGUE_WORDS
    )
    question = QUESTION_IN_CHINESE if chinese else QUESTION
    asks = vague and "no_questions" not in parsed.families
    return {
        "should_probe": asks,
        "question": question if asks else "",
        "soft_probe_seed": "",
        "probe_style": "clarifying_question" if asks else "none",
        "hook_mode": "explicit" if asks else "none",
    }


def _lock(active: bool) -> dict[str, Any]:
    return {
        "active": active,
        "reason": "post_success_guard" if active else "inactive",
        "allowed_actions": list(_ALLOWED_WHEN_LOCKED) if active else [],
        "blocked_actions": list(_BLOCKED_WHEN_LOCKED) if active else [],
    }


def _interaction(levels: Mapping[str, float]) -> dict[str, float]:
    return {
        name: round(
            min(1.0, max(0.0, rest + sum(levels[mode] * effect for mode, effect in effects.items()))), 2
        )
        for name, (rest, effects) in _INTERACTION.items()
    }


def _changes(decision: Decision) -> dict[str, float]:
    if decision.last_state is None:
        return {}
    return {mode: level - decision.last_state.levels[mode] for mode, level in decision.state.levels.items()}


def _state_delta(decision: Decision) -> dict[str, Any]:
    last, changes = decision.last_state, _changes(decision)
    risen = [NON_NEUTRAL[mode] for mode in decision.needs if changes.get(mode, 0) >= _NOTABLE_RISE]
    now, before = _interaction(decision.state.levels), _interaction((last or decision.state).levels)
    return {
        "available": last is not None,
        "dominant_shift": risen[0].shift if risen else "stable" if last else "new_turn",
        "interaction": {
            "changed": any(abs(now[name] - before[name]) >= _NOTABLE_CHANGE for name in now),
            "needs": [settings.need for settings in risen],
        },
    }


def _memory(turn: Turn, decision: Decision) -> dict[str, Any]:
    families = decision.parsed.families
    calibration = turn.calibration.after(families, SPANS["calibration_state"])
    profile = turn.profile.after(families, SPANS["user_profile"])
    return {
        "should_persist": (calibration, profile, decision.state)
        != (turn.calibration, turn.profile, turn.last_state),
        "host_profile_update_recommended": habits(calibration, profile)
        != habits(turn.calibration, turn.profile),
        "proposed_calibration_state": calibration.to_json(),
        "proposed_user_profile": profile.to_json(),
        "proposed_last_state": decision.state.to_json(),
    }


def _diagnostics(decision: Decision) -> dict[str, Any]:
    def by_axis(levels: Mapping[str, float]) -> dict[str, float]:
        return {NON_NEUTRAL[mode].axis: round(level, 3) for mode, level in levels.items()}

    return {
        "labels": list(dict.fromkeys((decision.mode, *decision.needs))),
        "cues": sorted(decision.parsed.families - decision.habits),
        "emotion_vector": by_axis(decision.state.levels),
        "state_delta": by_axis(_changes(decision)),
        "mode_scores": {mode: round(score, 3) for mode, score in decision.scores.items()},
    }


def explain(payload: Mapping[str, Any]) -> dict[str, Any]:
    """Which words and signals decided a turn. It quotes the user, so it is for people, not prompts."""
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
