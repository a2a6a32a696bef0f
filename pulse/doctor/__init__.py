"""The routine health checks, which every report of Pulse shows. They read only the workspace's own files.

`full` adds those that only `pulse doctor` runs.
"""

import contextlib
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from pulse.base.clock import DAY, STALE_AFTER, span
from pulse.base.errors import Finding, InputError, explain
from pulse.base.names import conversation_name
from pulse.config import Config, default_workspace
from pulse.config.credentials import model_endpoint
from pulse.config.hosts import HOSTS
from pulse.mood.state import State
from pulse.store.buffer import Buffer, note_path, recent_losses
from pulse.store.document import DamagedError, Document, DocumentFolder, Journal, NewerFormatError
from pulse.store.files import ASIDE_MARK
from pulse.store.incidents import Incident, Incidents
from pulse.store.log import Log
from pulse.store.registry import set_aside_files
from pulse.store.sessions import RunFiles, Sessions
from pulse.store.state import StateStore
from pulse.store.usage import UsageStore

# By the subject to blame if one fails. Each is a generator, so it does nothing until `run_checks` reads it.
Checks = Mapping[str, Iterator[Finding]]

_COMMAND = re.compile(r"`(pulse (?![^`]*--workspace)[^`]+)`")
_WHERE_TO_LOOK = {
    "cron": "check that the cron daemon is running, and read {log}",
    "systemd": "read `journalctl --user -u 'pulse-*'` and {log}",
}
# Any call of the model can fail once. This many failures in a row are a fault.
_FAILING_AFTER = 3
# Long enough for an owner who looks once a week to hear of a halt.
_WARN_FOR = 7 * DAY
# Of each folder only this many files are read, the most recently used, since a busy host has thousands.
_MOST_READ = 60
_FOLDERS = ("care", "familiarity", "hosts", "hosts/*")
# Listed by name, since an agent may keep files of its own in `memory/`.
_IN_MEMORY = ("last-good-state.json", "model-usage.json", "presence.json", "tokens.json")
_JOURNALS = ("history.jsonl", "incidents.jsonl", "told.jsonl")


def routine_findings(config: Config, now: float) -> list[Finding]:
    """It is quick, starts no program and loads no encoder."""
    findings = run_checks(routine_checks(config, now))
    return [finding._replace(fix=with_workspace(finding.fix, config)) for finding in findings]


def routine_checks(config: Config, now: float, scheduler: str | None = None) -> Checks:
    """`scheduler` names the one that is known to be installed, so that the advice can suit it."""
    return {
        "mood": _mood(config, now, scheduler),
        "messages": lost_messages(config, now),
        "files": damage(config),
        "halts": _halts(config, now),
        **{f"{host} hook": last_failure(config, host, now) for host in HOSTS},
    }


def run_checks(checks: Checks) -> Iterator[Finding]:
    """A check that fails is itself a finding."""
    for subject, check in checks.items():
        try:
            yield from check
        except InputError as error:
            yield Finding("broken", subject, str(error), "correct that, and run `pulse doctor` again")
        except OSError as error:
            yield Finding("broken", subject, explain(error), "check that path's owner, mode and disk")
        except Exception as error:
            fix = "run `pulse doctor` again, and report it if it lasts"
            yield Finding("broken", subject, f"could not be checked: {explain(error)}", fix)


def with_workspace(sentence: str, config: Config, *, elsewhere: bool = False) -> str:
    """The flags are left out if this shell needs none, unless the command will be typed `elsewhere`."""
    if not elsewhere and config.flags == ["--workspace", str(default_workspace())]:
        return sentence
    return _COMMAND.sub(lambda command: f"`{command[1]} {shlex.join(config.flags)}`", sentence)


def _mood(config: Config, now: float, scheduler: str | None) -> Iterator[Finding]:
    """Raises NewerFormatError for a workspace that a later release wrote."""
    if config.fault:
        yield Finding("broken", "config", config.fault, "correct that")
    paths, store = config.paths, StateStore(config)
    state = store.peek()
    for path, read in ((paths.pulse_state, store.read), (paths.heartbeat_buffer, Buffer(config).check)):
        if _is_damaged(read):  # The error may quote the file, so it is left to the log.
            fix = "run `pulse beat`, which recovers what it can"
            yield Finding("broken", "files", f"{path} is damaged", fix)
    if state.last_beat is not None and store.injection_lag() > STALE_AFTER:
        detail = f"beats are not rewriting {paths.mood_injection}"
        yield Finding("broken", "files", detail, "run `pulse beat`, which tells why")
    yield _beats(config, state, now, scheduler)
    # A beat that cannot load the encoder records why, so this check need not load it.
    if (last := state.last_record) and last.outcome == "idle" and last.fallback:
        detail = f"messages are left unread because {last.fallback}"
        yield Finding("broken", "beats", detail, "run `pulse doctor`")
    if state.mood.paused:
        yield Finding("warning", "mood", "paused", "run `pulse mood resume`")
    yield _model(config, now)


def _beats(config: Config, state: State, now: float, scheduler: str | None) -> Finding:
    last, backlog = last_beat_time(state), f"{unread_count(config, state)} unread message(s)"
    if last is not None and last - now > STALE_AFTER:
        return Finding("warning", "beats", f"the last is dated {span(last - now)} ahead", "check the clock")
    if last is not None and now - last <= STALE_AFTER:
        return Finding("ok", "beats", f"the last was {span(now - last)} ago; {backlog}")
    if not needs_beats(config):
        return Finding("ok", "beats", "not needed, as the mood is off in every host in use")

    lapse = "no beat has run yet" if last is None else f"stopped: the last was {span(now - last)} ago"
    fix = "run `pulse install cron` or `pulse install systemd`, or keep `pulse run` going"
    if scheduler:
        log = config.paths.log  # Each beat writes it, and so does an install.
        fix = _WHERE_TO_LOOK[scheduler].format(log=log)
        if log.exists() and now - log.stat().st_mtime > STALE_AFTER:
            return Finding("broken", "beats", f"{lapse}; {backlog}", fix)
        fix = f"if none comes within five minutes, {fix}"
    return Finding("warning" if last is None else "broken", "beats", f"{lapse}; {backlog}", fix)


def needs_beats(config: Config) -> bool:
    """Only the mood needs them. Until a host is in use, it is taken that the mood is wanted."""
    in_use = [name for name in HOSTS if Sessions(config, name).last_heard()]
    if any(config.hosts[name].mood for name in in_use) or unread_count(config, StateStore(config).peek()):
        return True
    from pulse.install import INSTALLED_HOSTS, installer

    in_use += [name for name in INSTALLED_HOSTS if installer(name, config).is_installed()]
    return not in_use or any(config.hosts[name].mood for name in in_use)


def last_beat_time(state: State) -> float | None:
    """A hand-made state file has no records and no `last_beat`, so the mood's own time stands in for it."""
    return state.last_beat or (None if state.records else state.mood.updated)


def unread_count(config: Config, state: State) -> int:
    return Buffer(config).count_unread(state.cursor)


def _model(config: Config, now: float) -> Finding:
    try:
        endpoint = model_endpoint(config)
    except InputError as error:
        return Finding("broken", "model", str(error), "no beat runs until that is corrected")
    usage = UsageStore(config.paths).usage
    today = usage.today(now)
    spent = f"{today.calls} of {config.model.daily_calls} calls today, {today.tokens} tokens"
    # The scheduler may have a key that this shell lacks, so a recent failure counts even with no endpoint.
    failing = usage.failures >= _FAILING_AFTER or (usage.failures > 0 and usage.wait > 0)
    if failing and (endpoint or today.calls):
        detail = f"failing, {usage.failures} call(s) in a row: {usage.last_error}; {spent}"
        return Finding("broken", "model", detail, "fix that, then check with `pulse doctor --online`")
    if endpoint is None:
        return Finding("ok", "model", "none is set, so appraisal is offline")
    if today.calls >= config.model.daily_calls:
        return Finding("warning", "model", f"offline until midnight UTC; {spent}", "raise model.daily_calls")
    detail = f"{endpoint.model} at {endpoint.host}; {spent}"
    if usage.last_error and usage.failed_at:
        detail += f"; last error {span(now - usage.failed_at)} ago: {usage.last_error}"
    if usage.failures:
        return Finding("warning", "model", detail, "if it lasts, run `pulse doctor --online`")
    return Finding("ok", "model", detail)


def damage(config: Config, *, thorough: bool = False) -> Iterator[Finding]:
    """The router has a folder for each person, so only a `thorough` check looks in those."""
    paths, log = config.paths, Log(config.paths.log)
    names = (*_FOLDERS, "router/**") if thorough else _FOLDERS
    plain = (folder for name in names for folder in paths.workspace.glob(f"{name}/"))
    folders = [RunFiles(paths, _check_run), *(DocumentFolder(folder, dict, log) for folder in plain)]

    documents = [document for folder in folders for document in folder.documents()[:_MOST_READ]]
    documents += [Document(paths.memory / name, dict, log) for name in _IN_MEMORY]
    damaged = [document.path for document in documents if _is_damaged(document.read)]
    for name in _JOURNALS:  # Only the last line is read, which is where an interrupted write leaves damage.
        with contextlib.suppress(NewerFormatError):
            if Journal(paths.memory / name, dict, log).last()[1]:
                damaged.append(paths.memory / name)
    if damaged:
        fix = "Pulse sets each aside when it next writes it; check the disk"
        yield Finding("warning", "files", f"{len(damaged)} file(s) are damaged, such as {damaged[0]}", fix)

    of_people = paths.workspace.glob(f"router/*/**/*{ASIDE_MARK}*") if thorough else ()
    if set_aside := [*set_aside_files(paths), *of_people]:
        detail = f"{len(set_aside)} damaged file(s) were set aside, such as {set_aside[-1]}"
        yield Finding("warning", "files", detail, "look at them, then delete them")


def _is_damaged(read: Callable[[], object]) -> bool:
    try:
        read()
    except (DamagedError, NewerFormatError) as error:
        return isinstance(error, DamagedError)
    return False


def _check_run(fields: dict[str, Any]) -> dict[str, Any]:
    from pulse.libraries.governor import Run

    Run().restore(fields.get("run"))
    return fields


def lost_messages(config: Config, now: float) -> Iterator[Finding]:
    if lost := recent_losses(config.paths, now):
        detail = (
            f"{lost.messages} message(s) were lost because the disk was full or could not be written;"
            f" the last was {span(now - lost.last_at)} ago"
        )
        fix = f"check the disk; this is shown for a week, or until you delete {note_path(config.paths)}"
        yield Finding("warning", "messages", detail, fix)


def needs_attention(incident: Incident, config: Config, now: float) -> bool:
    """A schedule's next turn lifts a halt but mends nothing, so only a person's act ends the warning."""
    is_open = incident.is_unseen_halt and not incident.attended and now - incident.at < _WARN_FOR
    return is_open and not _is_allowed_now(incident, config)


def _is_allowed_now(incident: Incident, config: Config) -> bool:
    from pulse.turn import notices

    if (host := config.hosts.get(incident.host or "")) and host.governor != "on":
        return True
    # Chat gives the tool `a.b` as `a_b`, and the governor takes either.
    tools = config.governor.tools.items()
    waits = {(notices.tool_name(name) or name).replace(".", "_") for name, kind in tools if kind == "wait"}
    return notices.spares_a_wait(incident.cause) and (incident.tool or "").replace(".", "_") in waits


def unseen_halts(config: Config, now: float) -> list[Incident]:
    """Oldest first."""
    incidents = Incidents(config.paths).recent(now)
    return [one for one in incidents if needs_attention(one, config, now)]


def _halts(config: Config, now: float) -> Iterator[Finding]:
    if unseen := unseen_halts(config, now):
        from pulse.turn import notices

        last = unseen[-1]
        tool = notices.tool_name(last.tool or "")
        detail = (
            f"{len(unseen)} run(s) halted with nobody there to see it; the last was {span(now - last.at)} ago"
            f" in {conversation_name(last.conversation, last.session)}{f', at {tool}' if tool else ''}:"
            f" {notices.problem(last.cause)}"
        )
        yield Finding("warning", "halts", detail, "run `pulse govern list` for what to do")


def last_failure(config: Config, host: str, now: float) -> Iterator[Finding]:
    failure = Sessions(config, host).last_failure()
    if failure and (age := now - failure.at) < DAY:
        detail = f"a hook failed {span(age)} ago: {failure.problem}"
        yield Finding("warning", host, detail, f"see {config.paths.log}; the turn went on without that part")
