"""Whether exactly one thing runs the beats, and whether they are happening."""

from collections.abc import Iterator, Sequence

from pulse.base.clock import STALE_AFTER
from pulse.base.finding import Finding
from pulse.config import Config
from pulse.doctor.mood import SCHEDULE_BEATS, mood_findings, needs_beats
from pulse.install import cron, systemd
from pulse.install.environment import abandoned, shell_only
from pulse.store.scheduling import daemon_lock, is_running, log_silence

_WHERE_TO_LOOK = {
    "cron": "check that the cron daemon is running, and read {log}",
    "systemd": "read `journalctl --user -u 'pulse-*'` and {log}",
}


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
