"""How the presence bridge is doing. Presence is optional, so its absence breaks nothing."""

from collections.abc import Iterator

from pulse.base.clock import MINUTE, span
from pulse.base.finding import Finding
from pulse.config import Config
from pulse.config.credentials import discord_token
from pulse.install import openclaw_checks as openclaw
from pulse.store.presence import BridgeState, BridgeStore, bridge_lock, fingerprint
from pulse.store.scheduling import is_running
from pulse.store.state import StateStore

# Longer than a wait for the login budget, or than Discord's usual hiccup.
_DOWN_TOO_LONG = 20 * MINUTE

_START = "run `pulse install systemd`, or keep `pulse presence` going"


def bridge(config: Config, now: float) -> Iterator[Finding]:
    running, state = is_running(bridge_lock(config.paths)), BridgeStore(config.paths).state
    if config.presence_via == "openclaw":
        if running:
            detail = "a bridge is running, and conflicts with OpenClaw's plugin"
            yield Finding("broken", "presence", detail, "stop `pulse presence`")
        else:
            yield openclaw.SHOWING
    elif running:
        yield _connection(state, now)
    elif (token := discord_token(config)) is None:
        yield openclaw.presence(config) or Finding("ok", "presence", "off, as there is no Discord token")
    elif state.refused_token == fingerprint(token):
        detail = f"stopped {span(now - state.since)} ago: {state.reason}"
        yield Finding("broken", "presence", detail, f"fix that, then {_START}")
    else:
        yield Finding("warning", "presence", "there is a token, but no bridge is running", _START)


def companion(config: Config) -> Iterator[Finding]:
    """A status that never moves would look like a fault, and is none."""
    places = StateStore(config).peek().audiences
    if places and all(place.private for place in places) and _has_presence(config):
        yield Finding(
            "warning",
            "companion",
            "all recent talk is private, so the Discord status does not move",
            'to let your own talk move it, set "companion": true in config.json, with your id in "owners"',
        )


def _has_presence(config: Config) -> bool:
    is_asked_for = config.presence_via == "openclaw" or discord_token(config) is not None
    return is_asked_for or openclaw.presence(config) == openclaw.SHOWING


def _connection(state: BridgeState, now: float) -> Finding:
    if not state.since:
        return Finding("ok", "presence", "the bridge is running")
    lasted = now - state.since
    if state.condition == "connected":
        return Finding("ok", "presence", f"connected for {span(lasted)}")
    return Finding(
        "broken" if lasted > _DOWN_TOO_LONG else "warning",
        "presence",
        f"not connected for {span(lasted)}: {state.reason or 'logging in'}",
        "it keeps trying by itself; `pulse doctor --online` tests the token and the network",
    )
