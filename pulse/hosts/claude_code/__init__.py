"""Claude Code. A mood is out of place in a terminal session, so it is off unless the owner asks for one."""

from pulse.hosts.host import Host

# How a prompt opens that Claude Code has written itself, to say that a background task has finished.
NOTIFICATION = "<task-notification>"
# `PostToolBatch` reports no durations. So if `governor.max_seconds` is set, a hook after each tool is
# installed too, with this variable set, and it only adds up the time.
TIMING_ONLY = "PULSE_TIMING_ONLY"
# Tools that pause, or that look at work which is going on elsewhere.
_WAITS = (
    "BashOutput",
    "CronList",
    "ListAgents",
    "Monitor",
    "ScheduleWakeup",
    "Sleep",
    "TaskList",
    "TaskOutput",
)


def _tool_kind(tool: str, args: object) -> str | None:
    """Claude Code tells the model to follow a background job by reading the job's `tasks/ID.output`."""
    path = str(args.get("file_path")) if tool == "Read" and isinstance(args, dict) else ""
    return "wait" if tool in _WAITS or ("/tasks/" in path and path.endswith(".output")) else None


HOST = Host(
    "claude-code",
    mood_by_default=False,
    only_work=True,
    ids_name_turns=True,
    only_a_person_lifts_a_halt=True,
    has_halt_list=True,
    switches={"status_line": False},
    tool_kind=_tool_kind,
    no_answer={},
)
