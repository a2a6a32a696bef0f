"""The contract that a host receives, in Emotion Skill's fields."""

from collections.abc import Mapping
from typing import Any

from . import wording
from .cues import Parse
from .decision import Decision, decide
from .manner import SPANS
from .plan import plan
from .postures import EXPRESSIVE
from .text import is_unspaced
from .turn import Turn

SCHEMA_VERSION = "1.0"

_ALLOWED_WHEN_LOCKED = ("summarize_result", "run_regression_check", "prepare_handoff")
_BLOCKED_WHEN_LOCKED = ("expand_scope", "start_new_refactor", "change_config_without_request")
# A smaller rise than this between two turns is noise.
_NOTABLE_RISE = 0.2
# Chinese with English terms in it is Chinese; English that names one Chinese label is not.
_CHINESE_SHARE = 1 / 3
# A descriptive scale, not a fitted one: each figure's resting value, and how far each mode moves it.
_INTERACTION = {
    "clarity": (0.75, {"confused": -0.6, "exploratory": -0.2, "cautious": 0.15, "satisfied": 0.2}),
    "trust": (0.7, {"skeptical": -0.45, "frustrated": -0.4, "cautious": -0.15, "satisfied": 0.25}),
    "engagement": (0.6, {"exploratory": 0.3, "urgent": 0.3, "skeptical": 0.15, "frustrated": -0.1}),
}


def host(payload: Mapping[str, Any]) -> dict[str, Any]:
    """Read one user turn and say how to work on it. `{"message": "..."}` is enough.

    The same payload always gives the same contract. Raises InputError for one that cannot be used.
    """
    turn = Turn.from_json(payload)
    decision = decide(turn)
    work = plan(decision)
    contract = {
        "schema_version": SCHEMA_VERSION,
        "mode": decision.mode,
        "confidence": round(decision.scores[decision.mode], 2),
        "route_reasons": work.reasons,
        "response_constraints": work.constraints,
        "overlay_prompt": wording.overlay(work.instructions),
        "guidance": {
            "tone": work.tone,
            "system_prompt_addendum": wording.addendum(work.instructions, chinese=_is_chinese(decision.said)),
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
            "state_delta": {"available": decision.last_state is not None, "dominant_shift": _shift(decision)}
        },
        "memory": _memory(turn, decision),
    }
    if turn.include_raw:
        contract["diagnostics"] = {"internal": _raw(decision)}
    return contract


def _is_chinese(said: Parse) -> bool:
    words = said.words
    return said.script == "han" and sum(map(is_unspaced, words)) >= _CHINESE_SHARE * len(words)


def _lock(active: bool) -> dict[str, Any]:
    return {
        "active": active,
        "reason": "post_success_guard" if active else "inactive",
        "allowed_actions": list(_ALLOWED_WHEN_LOCKED) if active else [],
        "blocked_actions": list(_BLOCKED_WHEN_LOCKED) if active else [],
    }


def _interaction(levels: Mapping[str, float]) -> dict[str, float]:
    return {
        name: round(min(1.0, max(0.0, rest + sum(levels[mode] * pull for mode, pull in pulls.items()))), 2)
        for name, (rest, pulls) in _INTERACTION.items()
    }


def _changes(decision: Decision) -> dict[str, float]:
    if decision.last_state is None:
        return {}
    return {mode: level - decision.last_state.levels[mode] for mode, level in decision.state.levels.items()}


def _shift(decision: Decision) -> str:
    if not (changes := _changes(decision)):
        return "new_turn"
    risen = (mode for mode in decision.needs if changes[mode] >= _NOTABLE_RISE)
    return next((EXPRESSIVE[mode].shift for mode in risen), "stable")


def _memory(turn: Turn, decision: Decision) -> dict[str, Any]:
    families = decision.said.families
    calibration = turn.calibration.after(families, SPANS["calibration_state"])
    profile = turn.profile.after(families, SPANS["user_profile"])
    return {
        "should_persist": (calibration, profile, decision.state)
        != (turn.calibration, turn.profile, turn.last_state),
        "proposed_calibration_state": calibration.to_json(),
        "proposed_user_profile": profile.to_json(),
        "proposed_last_state": decision.state.to_json(),
    }


def _raw(decision: Decision) -> dict[str, Any]:
    def by_axis(levels: Mapping[str, float]) -> dict[str, float]:
        return {EXPRESSIVE[mode].axis: round(level, 3) for mode, level in levels.items()}

    return {
        "labels": list(dict.fromkeys((decision.mode, *decision.needs))),
        "emotion_vector": by_axis(decision.state.levels),
        "state_delta": by_axis(_changes(decision)),
        "mode_scores": {mode: round(score, 3) for mode, score in decision.scores.items()},
    }
