"""What runs in the background: exactly one scheduler for the beats, and the optional presence bridge."""

from collections.abc import Iterator, Sequence

from pulse.base.clock import MINUTE, STALE_AFTER, span
from pulse.base.errors import Finding
from pulse.config import Config
from pulse.config.credentials import discord_token
from pulse.doctor.mood import SCHEDULE_BEATS, mood_findings, needs_beats
from pulse.install import cron, openclaw, systemd
from pulse.install.schedulers import abandoned, shell_only
from pulse.store.daemons import (
    BridgeState,
    BridgeStore,
    bridge_lock,
    daemon_lock,
    fingerprint,
    is_running,
    log_silence,
)
from pulse.store.state import StateStore

# Longer than a wait for the login budget, or than Discord's usual hiccup.
_DOWN_TOO_LONG = 20 * MINUTE

_START = "run `pulse install systemd`, or keep `pulse presence` going"
_WHERE_TO_LOOK = {
    "cron": "check that the cron daemon is running, and read {log}",
    "systemd": "read `journalctl --user -u 'pulse-*'` and {log}",
}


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


def scheduling(config: Config, installed: Sequence[str]) -> Iterator[Finding]:
    """`installed` names the schedulers that have something for this workspace."""
    daemon = is_running(daemon_lock(config.paths))
    if len(installed) > 1:
        detail = "both cron and systemd are installed, so beats come twice as often"
        yield Finding("warning", "scheduler", detail, "run `pulse uninstall cron`")
    elif daemon and "cron" in installed:
        detail = "cron is installed and `pulse run` is running, so beats come twice as often"
        yield Finding("warning", "scheduler", detail, "stop `pulse run`, or run `pulse uninstall cron`")
    elif daemon:
        yield Finding("ok", "scheduler", "`pulse run` is running")
    elif not installed and needs_beats(config):
        fix = "run `pulse install cron` or `pulse install systemd`, unless you schedule beats yourself"
        yield Finding("warning", "scheduler", "none is installed", fix)
    if installed or not daemon:  # A daemon started by hand has its shell's environment.
        yield from shell_only(config)
    yield from abandoned("cron", cron.other_workspaces(config))
    yield from abandoned("systemd", systemd.other_workspaces(config))


def beats(config: Config, installed: Sequence[str], now: float) -> Iterator[Finding]:
    """The mood's own findings, without advice to install a scheduler that is there already."""
    for finding in mood_findings(config, now):
        if installed and finding.fix == SCHEDULE_BEATS:
            where = _WHERE_TO_LOOK[installed[0]].format(log=config.paths.log)
            if log_silence(config.paths, now) > STALE_AFTER:
                finding = finding._replace(level="broken", fix=where)
            else:
                finding = finding._replace(fix=f"if none comes within five minutes, {where}")
        yield finding
