"""Counts a turn's tokens and sub-agents, and holds them and the day's tokens to the owner's limits. Pure."""

from typing import TYPE_CHECKING

from pulse.config import SpendingLimits
from pulse.config.hosts import Host
from pulse.store.sessions import Session
from pulse.turn import notices, ownership
from pulse.turn.notices import Ruling
from pulse.turn.ownership import short_mark

if TYPE_CHECKING:
    from pulse.store.usage import Day

# How the name of a run begins that is a turn of its own, and not a sub-agent.
OWN_TURN = "turn:"
# The share of a limit at which the agent is told to wrap up.
_NEAR = 0.9
# Each request rereads the conversation, so the next one is expected to be this much larger than the last.
_GROWTH = 1.25
# A wide search starts a dozen sub-agents. This many is worth a word, even with no limit set.
_MANY_SUB_AGENTS = 40
# Enough for every request and sub-agent that may still be reporting its tokens.
_METERS_KEPT = 200
_WRAP_UP = "Finish now, or sum up where things stand."


def afresh(session: Session, now: float) -> Session:
    return session._replace(counted_from=now, tokens=0, last_tokens=0, sub_agents=())


def after_work(session: Session, run: str | None, limits: SpendingLimits, host: Host, now: float) -> Session:
    """`run` has asked the model or called a tool. A sub-agent past the limit is left off the list."""
    mark = short_mark(run) if run else ""
    if run and run.startswith(OWN_TURN):
        return session if mark == session.own_turn else afresh(session, now)._replace(own_turn=mark)
    if mark in session.sub_agents:
        return session
    if not host.only_a_person_lifts_a_halt and _is_unannounced_turn(session, run, now):
        session = afresh(session, now)
    if run and len(session.sub_agents) < (limits.max_sub_agents or _MANY_SUB_AGENTS):
        return session._replace(sub_agents=(*session.sub_agents, mark))
    return session


def _is_unannounced_turn(session: Session, run: str | None, now: float) -> bool:
    """A parent that replies and is then woken by its sub-agents is still in their turn."""
    is_idle = now - max(session.active_at, session.worked_at) > ownership.ABANDONED_AFTER
    if session.stage == "ended":
        return is_idle or not (run or session.sub_agents)
    return session.stage == "unknown" and bool(run and session.worked_at) and is_idle


def read_meter(session: Session, meter: str, total: int) -> tuple[Session, int]:
    """A meter is a sum that a host reports again as it grows. Also returns how much it has grown."""
    meters = dict(session.meters)
    new = total - meters.pop(meter, 0)
    if new <= 0:
        return session, 0
    return session._replace(meters=dict([*meters.items(), (meter, total)][-_METERS_KEPT:])), new


def halt(session: Session, run: str | None, limits: SpendingLimits, day: "Day | None") -> Ruling | None:
    """For the gravest limit that has been reached, if any has."""
    if day and day.has_reached(limits.daily_tokens):
        cause, period = notices.DAILY_TOKENS, _period_of(day)
    elif limits.max_tokens and session.tokens >= limits.max_tokens:
        cause, period = "max_tokens", str(session.counted_from)
    elif limits.max_sub_agents and _is_sub_agent(run) and short_mark(run or "") not in session.sub_agents:
        cause, period = "max_sub_agents", str(session.counted_from)
    else:
        return None
    order = "Call no more tools. Tell the user what you did and what is left."
    message, mark = f"This run is halted: {notices.problem(cause)}. {order}", short_mark(cause, period)
    return Ruling("halt", cause, message, is_new=mark not in session.breaches, mark=mark)


def warnings(session: Session, run: str | None, limits: SpendingLimits, day: "Day | None") -> list[Ruling]:
    """Of the limits that are near. Each is given once in its turn or day."""
    found, turn = [], str(session.counted_from)
    if day and _is_near(day.counted, session.last_tokens, limits.daily_tokens):
        fact = f"{day.counted:,} of the {limits.daily_tokens:,} tokens allowed today are used"
        message = f"Warning: {fact}. At the limit, no tool will run. {_WRAP_UP}"
        found.append(_warning("near_daily_tokens", message, _period_of(day), run or ""))
    if _is_near(session.tokens, session.last_tokens, limits.max_tokens):
        fact = f"this turn has used {session.tokens:,} of the {limits.max_tokens:,} tokens allowed"
        found.append(_warning("near_limit", f"Warning: {fact}. {_WRAP_UP}", turn, run or ""))
    # The parent is told, and so is one sub-agent, since they may be the ones that are starting more.
    started, listener = len(session.sub_agents), "a sub-agent" if _is_sub_agent(run) else ""
    if limits.max_sub_agents and started >= _NEAR * limits.max_sub_agents:
        fact = f"this turn has started {started} of the {limits.max_sub_agents} sub-agents allowed"
        message = f"Warning: {fact}. Any beyond that will be halted."
        found.append(_warning("near_max_sub_agents", message, turn, listener))
    elif not limits.max_sub_agents and started >= _MANY_SUB_AGENTS:
        message = f"This turn has started at least {started} sub-agents, counting those that others started."
        found.append(_warning("many_sub_agents", message, turn, listener))
    return [warning for warning in found if warning.mark not in session.breaches]


def _is_sub_agent(run: str | None) -> bool:
    return bool(run and not run.startswith(OWN_TURN))


def _period_of(day: "Day") -> str:
    """It changes at midnight, and when the owner resets the count."""
    return f"{day.date} {day.reset_at}"


def _is_near(used: int, last: int, limit: int | None) -> bool:
    """One large request could jump the last tenth, so it is also near if the next is likely to reach it."""
    return limit is not None and (used >= _NEAR * limit or (used > last and used + _GROWTH * last >= limit))


def _warning(cause: str, message: str, period: str, listener: str) -> Ruling:
    return Ruling("warn", cause, message, is_new=True, mark=short_mark(cause, period, listener))
