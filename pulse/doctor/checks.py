"""Runs the health checks: the routine ones for every report, and all of them for `pulse doctor`.

Only the checks of `online` change anything. A check that fails is itself a finding.
"""

import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial

from pulse.base.errors import Finding, InputError, explain
from pulse.config import Config, default_workspace, load_config
from pulse.config.hosts import HOSTS
from pulse.doctor import files, hosts
from pulse.doctor.mood import mood_findings

_Checks = Mapping[str, Callable[[], Iterable[Finding]]]
_COMMAND = re.compile(r"`(pulse (?![^`]*--workspace)[^`]+)`")


def routine_findings(config: Config, now: float) -> list[Finding]:
    """What the workspace's own files show. It is quick, starts no program and loads no encoder."""
    findings = _run(_routine_checks(config, now))
    return [finding._replace(fix=with_workspace(finding.fix, config)) for finding in findings]


def all_findings(workspace: str | None, file: str | None, now: float, *, go_online: bool) -> list[Finding]:
    """Every finding for `--workspace` and `--config`."""
    from pulse.doctor import services
    from pulse.install import SCHEDULERS, TARGETS, installer

    try:
        config = load_config(workspace, file)
    except (InputError, OSError) as error:
        fix = "correct that: hooks and beats go on as far as they safely can, but little can be checked"
        secrets = _run({"secrets": partial(files.secrets, default_workspace(workspace))})
        return [Finding("broken", "config", explain(error), fix), *secrets]

    # These come first, since a call that works ends the back-off that a later check would report.
    online = _run(_online_checks(config, now)) if go_online else []
    schedulers: list[str] = []

    def installation(target: str) -> Iterator[Finding]:
        findings = list(installer(target).findings(config))
        if findings and target in SCHEDULERS:
            schedulers.append(target)
        yield from findings

    checks: _Checks = {
        "config": partial(files.settings, config),
        "secrets": partial(files.secrets, config.paths.workspace, config.files),
        **{name: partial(installation, name) for name in SCHEDULERS},
        "scheduler": partial(services.scheduling, config, schedulers),
        **_routine_checks(config, now),
        # Replaces the routine check, with advice that suits the scheduler in use.
        "mood": partial(services.beats, config, schedulers, now),
        "encoder": _encoder,
        "presence": partial(services.bridge, config, now),
        "companion": partial(services.companion, config),
        **{name: partial(installation, name) for name in HOSTS if name in TARGETS},
    }
    return [*_run(checks), *online]


def _routine_checks(config: Config, now: float) -> _Checks:
    return {
        "stand-in config": partial(_stand_in, config),
        "mood": partial(mood_findings, config, now),
        "messages": partial(files.lost_messages, config, now),
        "files": partial(files.damage, config),
        "halts": partial(hosts.halts, config, now),
        **{f"{host} hook": partial(hosts.last_failure, config, host, now) for host in HOSTS},
    }


def _online_checks(config: Config, now: float) -> _Checks:
    from pulse.doctor import online

    return {
        "model call": partial(online.model_call, config, now),
        "discord": partial(online.discord_login, config),
    }


def _stand_in(config: Config) -> Iterator[Finding]:
    if config.fault:
        yield Finding("broken", "config", config.fault, "correct that")


def _encoder() -> Iterator[Finding]:
    from pulse.appraisal import offline

    return offline.findings()


def _run(checks: _Checks) -> list[Finding]:
    findings = []
    for subject, check in checks.items():
        try:
            for finding in check():
                findings.append(finding)
        except Exception as error:
            findings.append(_failed(subject, error))
    return findings


def _failed(subject: str, error: Exception) -> Finding:
    if isinstance(error, InputError):
        return Finding("broken", subject, str(error), "correct that, and run `pulse doctor` again")
    if isinstance(error, OSError):
        return Finding("broken", subject, explain(error), "check that path's owner, mode and disk")
    fix = "run `pulse doctor` again, and report it if it lasts"
    return Finding("broken", subject, f"could not be checked: {explain(error)}", fix)


def with_workspace(sentence: str, config: Config, *, elsewhere: bool = False) -> str:
    """The flags are left out if this shell needs none, unless the command will be typed `elsewhere`."""
    if not elsewhere and config.flags == ["--workspace", str(default_workspace())]:
        return sentence
    return _COMMAND.sub(lambda command: f"`{command[1]} {shlex.join(config.flags)}`", sentence)
