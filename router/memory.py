"""For a caller that stores the router's memory between turns. Each function raises InputError."""

from collections.abc import Mapping
from typing import Any

from .fields import Fields
from .habits import SPANS, Profile
from .state import State
from .turn import given_time

# The payload keys that hold a person's habits: in this conversation, and over weeks.
PROFILE_KEYS = tuple(SPANS)


def check_state(stored: Mapping[str, Any]) -> None:
    """Refuse a `last_state` that the router cannot read."""
    State.from_json(Fields(stored, "last_state"))


def check_profile(stored: Mapping[str, Any]) -> None:
    """Refuse a `calibration_state` or `user_profile` that the router cannot read."""
    Profile.from_json(Fields(stored, "profile"))


def age_profile(stored: Mapping[str, Any], key: str, plain_turns: int) -> dict[str, Any]:
    """The profile after this many turns that showed no habit. `key` is one of PROFILE_KEYS."""
    profile = Profile.from_json(Fields(stored, key))
    for _ in range(plain_turns):
        profile = profile.after((), SPANS[key])
    return profile.to_json()


def payload_time(payload: Mapping[str, Any]) -> float | None:
    """The time of the turn in Unix seconds, if the payload gives one."""
    return given_time(Fields(payload, ""))
