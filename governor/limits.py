"""The figures of each shipped profile.

`Profile` is their public, checked form. They are a plain tuple here so that a hook, which is a new process
on every tool call, need not import dataclasses.
"""

from typing import NamedTuple

from .checks import shown


class Limits(NamedTuple):
    name: str
    max_steps: int | None
    stagnation_window: int
    exhaustion_threshold: float
    max_risk: float
    max_exploration: float
    drain: float
    wait_allowance: int


# In each row the drain is slow enough that plain stalling fills the window before effort runs out, and fast
# enough that hard stalling does not. That keeps both STAGNATION and EXHAUSTION reachable.
BALANCED = Limits("balanced", 1000, 20, 0.10, 0.8, 0.8, 0.03, 100)
CONSERVATIVE = Limits("conservative", 500, 10, 0.15, 0.7, 0.7, 0.06, 50)
AGGRESSIVE = Limits("aggressive", 2000, 30, 0.05, 0.9, 0.9, 0.02, 200)

SHIPPED = {limits.name: limits for limits in (BALANCED, CONSERVATIVE, AGGRESSIVE)}


def named(name: str) -> Limits:
    try:
        return SHIPPED[name.strip().lower()]
    except KeyError:
        raise ValueError(f"unknown profile {shown(name)}: choose {', '.join(SHIPPED)}") from None
