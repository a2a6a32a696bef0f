"""`pulse doctor`'s checks. Each yields Findings, and only those of `online` change anything."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from pulse.config import Config, default_workspace, load_config
from pulse.doctor import files, heartbeat, online, presence
from pulse.errors import InputError, explain
from pulse.findings import Finding
from pulse.install import SCHEDULERS, TARGETS, target

__all__ = ["examine"]


def examine(workspace: str | None, file: str | None, now: float, *, go_online: bool) -> list[Finding]:
    """Every finding for `--workspace` and `--config`. A check that fails is itself a finding."""
    try:
        config = load_config(workspace, file)
    except (InputError, OSError) as error:
        mend = "correct that: until then nothing runs, and little else can be checked"
        secrets = partial(files.secrets, default_workspace(workspace))
        return [Finding("broken", "config", explain(error), mend), *_guarded("secrets", secrets)]

    # First, since a call that works ends the back-off that a later check would report.
    calls = [
        *_guarded("model call", partial(online.model_call, config, now) if go_online else tuple),
        *_guarded("discord", partial(online.discord_login, config) if go_online else tuple),
    ]
    installed = {name: list(_guarded(name, partial(_target, name, config))) for name in TARGETS}
    schedulers = [name for name in SCHEDULERS if installed[name]]
    return [
        *_guarded("config", partial(files.settings, config)),
        *_guarded("secrets", partial(files.secrets, config.paths.workspace, config.files)),
        *(finding for name in schedulers for finding in installed.pop(name)),
        *_guarded("scheduler", partial(heartbeat.scheduling, config, schedulers)),
        *_guarded("mood", partial(heartbeat.beats, config, schedulers, now)),
        *_guarded("presence", partial(presence.bridge, config, now)),
        *(finding for findings in installed.values() for finding in findings),
        *calls,
    ]


def _target(name: str, config: Config) -> Iterable[Finding]:
    return target(name).findings(config)


def _guarded(subject: str, check: Callable[[], Iterable[Finding]]) -> Iterator[Finding]:
    try:
        yield from check()
    except InputError as error:
        yield Finding("broken", subject, str(error), "correct that, and run `pulse doctor` again")
    except OSError as error:
        yield Finding("broken", subject, explain(error), "check that path's owner, mode and disk")
    except Exception as error:
        mend = "run `pulse doctor` again, and report it if it lasts"
        yield Finding("broken", subject, f"could not be checked: {explain(error)}", mend)
