"""`pulse doctor`: the routine checks, and those of the set-up, which may be slow or start a program."""

import contextlib
import os
import re
import shlex
import shutil
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from pulse.appraisal import offline
from pulse.base.clock import MINUTE, span
from pulse.base.errors import Finding, InputError, explain
from pulse.config import Config, default_workspace, load_config
from pulse.config.credentials import discord_token
from pulse.config.schema import read_small_text
from pulse.doctor import damage, needs_beats, routine_checks, run_checks
from pulse.install import INSTALLED_HOSTS, SCHEDULERS, installer
from pulse.install.cron import Cron
from pulse.install.openclaw import SHOWING, OpenClaw
from pulse.install.schedulers import shell_only
from pulse.install.systemd import Systemd
from pulse.store.daemons import BridgeState, BridgeStore, bridge_lock, daemon_lock, fingerprint, is_running
from pulse.store.state import StateStore

# Room to replace the largest files that Pulse keeps.
_LEAST_FREE_BYTES = 16 * 1024 * 1024
# For the group and for everyone else: the bit that reads a file, and the bit that enters its folder.
_OUTSIDERS = ((stat.S_IRGRP, stat.S_IXGRP), (stat.S_IROTH, stat.S_IXOTH))
# A key or token with a value other than a placeholder, in .env or in JSON.
_SECRET = re.compile(
    r"""(?:_key|token)(?:[ \t]*+=[ \t]*+["']?|"\s*+:\s*+")(?!your_)[^\s"'#]""", re.IGNORECASE
)
# Longer than a wait for the login budget, or than Discord's usual hiccup.
_DOWN_TOO_LONG = 20 * MINUTE


def all_findings(workspace: str | None, file: str | None, now: float, *, go_online: bool) -> list[Finding]:
    """Every finding for `--workspace` and `--config`. Only going online changes anything."""
    try:
        config = load_config(workspace, file)
    except (InputError, OSError) as error:
        fix = "correct that: hooks and beats go on as far as they safely can, but little can be checked"
        secrets = run_checks({"secrets": _secrets(default_workspace(workspace))})
        return [Finding("broken", "config", explain(error), fix), *secrets]

    # These come first, since a call that works ends the back-off that a later check would report.
    tried = []
    if go_online:
        from pulse.doctor.online import discord_login, model_call

        tried = list(run_checks({"model call": model_call(config, now), "discord": discord_login(config)}))
    installed = list(_installed_schedulers(config))
    checks = {
        "config": _settings(config),
        "secrets": _secrets(config.paths.workspace, config.files),
        **{name: _installation(name, config) for name in SCHEDULERS},
        "scheduler": _scheduling(config, installed),
        **routine_checks(config, now, installed[0] if installed else None),
        "files": damage(config, thorough=True),
        "encoder": _encoder(),
        "presence": _presence(config, now),
        "companion": companion(config),
        **{name: _installation(name, config) for name in INSTALLED_HOSTS},
    }
    return [*run_checks(checks), *tried]


def _installation(target: str, config: Config) -> Iterator[Finding]:
    """A generator, so that a failure to read the target is its finding too."""
    yield from installer(target, config).findings()


def _encoder() -> Iterator[Finding]:
    try:
        offline.load()
    except offline.EncoderError as error:
        fix = "reinstall Pulse with its dependencies; until then new messages wait unread"
        yield Finding("broken", "encoder", str(error), fix)
    else:
        yield Finding("ok", "encoder", "it loads, and its files are whole")


def _settings(config: Config) -> Iterator[Finding]:
    source = " and ".join(map(str, config.files)) or f"the defaults, in {config.paths.workspace}"
    yield Finding("ok", "config", f"{source}; preset {config.personality.name}")

    paths = config.paths
    folders = {paths.workspace, paths.memory, *(file.parent for file in paths[1:])}
    for folder in sorted(set(map(_nearest_existing, folders))):
        if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
            yield Finding("broken", "files", f"{folder} is not a folder that you can write", "make it one")
        elif shutil.disk_usage(folder).free < _LEAST_FREE_BYTES:
            yield Finding("broken", "files", f"the disk that holds {folder} is full", "free some space")
            break
    if paths.log.exists() and not (paths.log.is_file() and os.access(paths.log, os.W_OK)):
        yield Finding("broken", "files", f"{paths.log} cannot be written", "make it yours, or delete it")


def _secrets(workspace: Path, config_files: Sequence[Path] = ()) -> Iterator[Finding]:
    candidates = dict.fromkeys((workspace / ".env", workspace / "config.json", *config_files))
    held = list(filter(_holds_a_secret, candidates))
    loose = [path for path in held if path.stat().st_mode & 0o066]
    for path in loose:
        fix = f"run `chmod 600 {shlex.quote(str(path))}`"
        mode, folder_mode = path.stat().st_mode, path.resolve().parent.stat().st_mode
        if any(mode & read and folder_mode & enter for read, enter in _OUTSIDERS):
            yield Finding("broken", "secrets", f"other users can read {path}", fix)
        else:
            yield Finding("warning", "secrets", f"{path} has the loose mode {stat.S_IMODE(mode):o}", fix)
    if held and not loose:
        yield Finding("ok", "secrets", f"only you can read {' and '.join(map(str, held))}")


def _holds_a_secret(path: Path) -> bool:
    """Told from the text, so that a file too damaged to parse is still checked."""
    try:
        return _SECRET.search(read_small_text(path)) is not None
    except InputError:
        return False


def _nearest_existing(path: Path) -> Path:
    return next(folder for folder in (path, *path.parents) if os.path.exists(folder))


def _installed_schedulers(config: Config) -> Iterator[str]:
    for name in SCHEDULERS:
        with contextlib.suppress(Exception):  # Its own check reports that.
            if installer(name, config).is_installed():
                yield name


def _scheduling(config: Config, installed: Sequence[str]) -> Iterator[Finding]:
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
    yield from Cron(config).abandoned()
    yield from Systemd(config).abandoned()


def _presence(config: Config, now: float) -> Iterator[Finding]:
    running, state = is_running(bridge_lock(config.paths)), BridgeStore(config.paths).state
    start = "run `pulse install systemd`, or keep `pulse presence` going"
    if config.presence_via == "openclaw" and running:
        detail = "a bridge is running, and conflicts with OpenClaw's plugin"
        yield Finding("broken", "presence", detail, "stop `pulse presence`")
    elif config.presence_via == "openclaw":
        yield SHOWING
    elif running:
        yield _connection(state, now)
    elif (token := discord_token(config)) is None:
        yield OpenClaw(config).presence() or Finding("ok", "presence", "off, as there is no Discord token")
    elif state.refused_token == fingerprint(token):
        detail = f"stopped {span(now - state.since)} ago: {state.reason}"
        yield Finding("broken", "presence", detail, f"fix that, then {start}")
    else:
        yield Finding("warning", "presence", "there is a token, but no bridge is running", start)


def _connection(state: BridgeState, now: float) -> Finding:
    if not state.since:
        return Finding("ok", "presence", "the bridge is running")
    lasted = now - state.since
    if state.condition == "connected":
        return Finding("ok", "presence", f"connected for {span(lasted)}")
    detail = f"not connected for {span(lasted)}: {state.reason or 'logging in'}"
    fix = "it keeps trying by itself; `pulse doctor --online` tests the token and the network"
    return Finding("broken" if lasted > _DOWN_TOO_LONG else "warning", "presence", detail, fix)


def companion(config: Config) -> Iterator[Finding]:
    """A status that never moves would look like a fault, and is none."""
    places = StateStore(config).peek().audiences
    if not (places and all(place.private for place in places)):
        return
    if config.presence_via == "openclaw" or discord_token(config) or OpenClaw(config).presence() == SHOWING:
        detail = "all recent talk is private, so the Discord status does not move"
        fix = 'to let your own talk move it, set "companion": true in config.json, with your id in "owners"'
        yield Finding("warning", "companion", detail, fix)
