"""The router's two answers: the contract that a host receives, in Emotion Skill's fields, and its reasons."""

from collections.abc import Mapping
from typing import Any

from .decision import Decision, context_nudges, decide
from .modes import MODES, QUESTION, QUESTION_IN_CHINESE, REQUIREMENTS, SUPERSEDED_BY, WAIVED_BY, strictest
from .payload import SPANS, habits, read_turn
from .text.cleaning import is_unspaced
from .text.cues import Cue, ParsedMessage
from .text.language import FAMILIES
from .text.scoring import logits

_ALLOWED_WHEN_LOCKED = ("summarize_result", "run_regression_check", "prepare_handoff")
_BLOCKED_WHEN_LOCKED = ("expand_scope", "start_new_refactor", "change_config_without_request")
# Two tries at one bug is a pattern; one is ordinary work.
_REPEATED = 2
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
    decision = decide(read_turn(payload))
    turn, locked, required = decision.turn, decision.state.locked, _required(decision)
    interaction = _interaction(decision.state.levels)
    contract = {
        "schema_version": "1.0",
        "degraded": bool(turn.left_out),
        "degradation_reasons": list(turn.left_out),
        "mode": decision.mode,
        "confidence": round(decision.scores[decision.mode], 2),
        "route_reasons": _reasons(required),
        "response_constraints": _constraints(required, decision.parsed.families),
        **_wording(decision, required),
        "routing": _routing(decision, required),
        "satisfaction_lock": {
            "active": locked,
            "reason": "post_success_guard" if locked else "inactive",
            "allowed_actions": list(_ALLOWED_WHEN_LOCKED) if locked else [],
            "blocked_actions": list(_BLOCKED_WHEN_LOCKED) if locked else [],
        },
        "interaction_state": interaction,
        "state": {"interaction_state": dict(interaction), "state_delta": _state_delta(decision, interaction)},
        "memory": _memory(decision),
    }
    if turn.include_raw:
        contract["diagnostics"] = {"internal": _diagnostics(decision)}
    return contract


def _required(decision: Decision) -> list[str]:
    """The names of the REQUIREMENTS that this turn has, in the order that the agent is told them."""
    situation, families = decision.situation, decision.parsed.families
    names = ["halt"] if "stop" in families else []
    names += [MODES[mode].need for mode in decision.needs or ["neutral"]]
    # "It works, so leave the rest alone" is cautious, and is a closeout too. A lock that is only carried
    # over from an earlier turn adds no instruction.
    if decision.state.locked and "success" in families and decision.needs and "closeout" not in names:
        names.append("closeout")
    if situation.stalled:
        names.append("status")
    if decision.mode == "satisfied":
        return names  # the host's counters describe a problem that has just gone
    if situation.failed_mode:
        names.append("rethink")
    if situation.retries >= _REPEATED:
        names.append("new_path")
    if situation.behind:
        names.append("progress")
    return names


def _reasons(required: list[str]) -> list[str]:
    reasons = dict.fromkeys(REQUIREMENTS[name].reason for name in required)
    return [reason for reason in reasons if reason != "task_specific"] or ["task_specific"]


def _constraints(required: list[str], families: set[str]) -> list[str]:
    constraints = dict.fromkeys(one for name in required for one in REQUIREMENTS[name].constraints)
    return [one for one in constraints if families.isdisjoint(WAIVED_BY.get(one, ()))]


def _wording(decision: Decision, required: list[str]) -> dict[str, Any]:
    parsed, words = decision.parsed, decision.parsed.words
    names = (name for name in required if name != "plain" and SUPERSEDED_BY.get(name) not in required)
    told = [REQUIREMENTS[name] for name in names]
    if parsed.script == "han" and sum(map(is_unspaced, words)) >= _CHINESE_SHARE * len(words):
        addendum, question = "".join(one.chinese for one in told), QUESTION_IN_CHINESE
    else:
        addendum, question = " ".join(one.english for one in told), QUESTION
    # The user is asked a question only when they say that they are lost and nothing more.
    is_vague = decision.needs == ("confused",) and "lost" in parsed.families and len(words) <= _VAGUE_WORDS
    asks = is_vague and "no_questions" not in parsed.families
    return {
        "overlay_prompt": " ".join(one.brief for one in told),
        "guidance": {
            "tone": MODES[decision.mode].tone,
            "system_prompt_addendum": addendum,
            "should_probe": asks,
            "question": question if asks else "",
            "soft_probe_seed": "",
            "probe_style": "clarifying_question" if asks else "none",
            "hook_mode": "explicit" if asks else "none",
        },
    }


def _routing(decision: Decision, required: list[str]) -> dict[str, Any]:
    routing = strictest(REQUIREMENTS[name].routing for name in required)
    return {
        "reply_style": MODES[_mode_to_reply_in(decision)].reply_style,
        "verification_level": "medium" if "no_checks" in decision.parsed.families else routing.verification,
        "queue_mode": routing.queue,
        "prefer_main_thread": routing.subagents == 0,
        "defer_heartbeat": routing.queue != "collect",
        "allow_parallel_subagents": routing.subagents > 0,
        "max_parallel_subagents": routing.subagents,
        "progress_update_interval_sec": routing.update_seconds,
    }


def _mode_to_reply_in(decision: Decision) -> str:
    """After "still broken", switch to repairing first or, if that was what failed, to evidence first."""
    if "no_action" in decision.parsed.families and decision.mode in ("frustrated", "urgent"):
        return "confused"  # their own styles begin by acting, and this one by explaining
    failed = decision.situation.failed_mode
    if "frustrated" in decision.needs and decision.mode in (failed, "neutral"):
        return "skeptical" if failed == "frustrated" else "frustrated"
    return decision.mode


def _interaction(levels: Mapping[str, float]) -> dict[str, float]:
    figures = {}
    for name, (rest, effects) in _INTERACTION.items():
        moved = rest + sum(levels[mode] * effect for mode, effect in effects.items())
        figures[name] = round(min(1.0, max(0.0, moved)), 2)
    return figures


def _changes(decision: Decision) -> dict[str, float]:
    if decision.last_state is None:
        return {}
    return {mode: level - decision.last_state.levels[mode] for mode, level in decision.state.levels.items()}


def _state_delta(decision: Decision, now: Mapping[str, float]) -> dict[str, Any]:
    last, changes = decision.last_state, _changes(decision)
    risen = [MODES[mode] for mode in decision.needs if changes.get(mode, 0) >= _NOTABLE_RISE]
    before = _interaction(last.levels) if last else now
    return {
        "available": last is not None,
        "dominant_shift": risen[0].shift if risen else "stable" if last else "new_turn",
        "interaction": {
            "changed": any(abs(now[name] - before[name]) >= _NOTABLE_CHANGE for name in now),
            "needs": [mode.need for mode in risen],
        },
    }


def _memory(decision: Decision) -> dict[str, Any]:
    turn = decision.turn
    calibration, profile = turn.calibration, turn.profile
    before = calibration, profile
    if not decision.situation.troubled:  # swearing at a failure is not a habit
        calibration = calibration.after(decision.parsed.families, SPANS["calibration_state"])
        profile = profile.after(decision.parsed.families, SPANS["user_profile"])
    return {
        "should_persist": (calibration, profile) != before or decision.state != turn.last_state,
        "host_profile_update_recommended": habits(calibration, profile) != habits(*before),
        "proposed_calibration_state": calibration.to_json(),
        "proposed_user_profile": profile.to_json(),
        "proposed_last_state": decision.state.to_json(),
    }


def _diagnostics(decision: Decision) -> dict[str, Any]:
    def by_axis(levels: Mapping[str, float]) -> dict[str, float]:
        return {MODES[mode].axis: round(level, 3) for mode, level in levels.items()}

    return {
        "labels": list(dict.fromkeys((decision.mode, *decision.needs))),
        "cues": sorted(decision.parsed.families - decision.habits),
        "emotion_vector": by_axis(decision.state.levels),
        "state_delta": by_axis(_changes(decision)),
        "mode_scores": {mode: round(score, 3) for mode, score in decision.scores.items()},
    }


def explain(payload: Mapping[str, Any]) -> dict[str, Any]:
    """Which words and signals decided a turn. It quotes the user, so it is for people, not prompts."""
    decision = decide(read_turn(payload))
    turn, parsed, situation = decision.turn, decision.parsed, decision.situation
    nudges = context_nudges(situation)
    signals = {
        "retries": situation.retries,
        "posture_that_failed": situation.failed_mode,
        "host_is_behind": situation.behind,
        "stalled": situation.stalled,
        "last_state": turn.last_state and ("carried" if decision.last_state else "expired"),
        "satisfaction_lock": decision.state.locked,
        "usual_manner": sorted(decision.habits),
        "llm_semantic": dict(turn.semantic),
        "nudges": {mode: round(nudge, 2) for mode, nudge in nudges.items() if nudge >= _SMALLEST_SHOWN},
    }
    return {
        "mode": decision.mode,
        "route_reasons": _reasons(_required(decision)),
        "scores": {mode: round(p, 3) for mode, p in sorted(decision.scores.items(), key=lambda s: -s[1])},
        "cues": [_described(cue) for cue in parsed.cues],
        "negated_or_hypothetical": [_described(cue) for cue in parsed.dismissed],
        "words": _deciding_words(parsed.without(decision.habits), decision.mode),
        "signals": {name: value for name, value in signals.items() if value},
    }


def _described(cue: Cue) -> dict[str, str]:
    text = "".join(word if is_unspaced(word) else f" {word} " for word in cue.words)
    return {"words": " ".join(text.split()), "family": cue.family, "speaks_for": FAMILIES[cue.family].mode}


def _deciding_words(parsed: ParsedMessage, mode: str) -> dict[str, float]:
    """How much the winning mode's lead would shrink without each word, if the cues stayed."""

    def lead(omitted: str) -> float:
        scores = logits(parsed._replace(clauses=[clause.without({omitted}) for clause in parsed.clauses]))
        return scores.pop(mode) - max(scores.values())

    whole = lead(omitted="")
    effects = {word: whole - lead(word) for word in list(dict.fromkeys(parsed.words))[:_WORDS_TRIED]}
    heaviest = sorted(effects, key=effects.__getitem__, reverse=True)[:_WORDS_SHOWN]
    return {word: round(effects[word], 2) for word in heaviest if effects[word] >= _SMALLEST_SHOWN}
