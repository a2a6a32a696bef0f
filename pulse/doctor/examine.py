"""`pulse doctor`'s checks. Each yields Findings, and only those of `online` change anything."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from pulse.base.errors import InputError, explain
from pulse.config import Config, default_workspace, load_config
from pulse.doctor import files, hooks, presence
from pulse.doctor.finding import Finding
from pulse.hosts import HOSTS
from pulse.install import TARGETS, installer
from pulse.scheduling import SCHEDULERS
from pulse.scheduling import checks as scheduling

_Check = Callable[[], Iterable[Finding]]


def examine(workspace: str | None, file: str | None, now: float, *, go_online: bool) -> list[Finding]:
    """Every finding for `--workspace` and `--config`. A check that fails is itself a finding."""
    try:
        config = load_config(workspace, file)
    except (InputError, OSError) as error:
        fix = "correct that: until then nothing runs, and little else can be checked"
        secrets = partial(files.secrets, default_workspace(workspace))
        return [Finding("broken", "config", explain(error), fix), *_guarded("secrets", secrets)]

    # First, since a call that works ends the back-off that a later check would report.
    calls = list(_online(config, now)) if go_online else []
    schedulers: list[str] = []

    def scheduler(name: str) -> Iterator[Finding]:
        if findings := list(installer(name).findings(config)):
            schedulers.append(name)
        yield from findings

    def host(name: str) -> Iterator[Finding]:
        yield from hooks.last_failure(config, name, now)
        if name in TARGETS:
            yield from installer(name).findings(config)

    checks: dict[str, _Check] = {
        "config": partial(files.settings, config),
        "secrets": partial(files.secrets, config.paths.workspace, config.files),
        **{name: partial(scheduler, name) for name in SCHEDULERS},
        "scheduler": partial(scheduling.scheduling, config, schedulers),
        "mood": partial(scheduling.beats, config, schedulers, now),
        "presence": partial(presence.bridge, config, now),
        **{name: partial(host, name) for name in HOSTS},
    }
    return [*(finding for subject, check in checks.items() for finding in _guarded(subject, check)), *calls]


def _online(config: Config, now: float) -> Iterator[Finding]:
    from pulse.doctor import online

    yield from _guarded("model call", partial(online.model_call, config, now))
    yield from _guarded("discord", partial(online.discord_login, config))


def _guarded(subject: str, check: _Check) -> Iterator[Finding]:
    try:
        yield from check()
    except InputError as error:
        yield Finding("broken", subject, str(error), "correct that, and run `pulse doctor` again")
    except OSError as error:
        yield Finding("broken", subject, explain(error), "check that path's owner, mode and disk")
    except Exception as error:
        fix = "run `pulse doctor` again, and report it if it lasts"
        yield Finding("broken", subject, f"could not be checked: {explain(error)}", fix)
