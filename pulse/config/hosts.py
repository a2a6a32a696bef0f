"""Each host's defaults, and what its own tools do. Its events are read in `pulse.hosts`."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple


def _unknown_kind(tool: str, args: object) -> None:
    return None


class Host(NamedTuple):
    name: str
    """As in `pulse hook NAME`, and under `hosts` in config.json."""
    events: str = "plugins"
    """The module of `pulse.hosts` that reads its events."""
    mood_by_default: bool = True
    has_persona: bool = True
    """Its own prompt says who the agent is, so a preset's voice is left out of the mood text."""
    only_work: bool = False
    """Every turn is work, as in a coding agent, so no encoder is needed to tell work from talk."""
    ids_name_turns: bool = False
    """Messages carry their turn's id, so a repeated id does not show that a message was delivered again."""
    reuses_call_ids: bool = False
    """A tool call's id may be unique only within its turn and round, as some models make them."""
    only_a_person_lifts_a_halt: bool = False
    """Otherwise a scheduled turn may, so that one bad night does not stop a daily job for good."""
    has_halt_list: bool = False
    """Its hook before a tool starts Pulse only while its `HaltList` exists."""
    switches: Mapping[str, bool] = {}
    """Its own on-or-off keys under `hosts.NAME` in config.json, with their defaults."""
    tool_kind: Callable[[str, object], str | None] = _unknown_kind
    """What a call of one of the host's own tools does, as the governor's `kind`; None for any other tool."""
    no_answer: Mapping[str, Any] = {"action": "go"}
    """What a hook prints when it has nothing to say."""
    stop_order: Callable[[str, str], str] = lambda instruction, notice: instruction
    """What the model reads of a halt, given the answer's `instruction` and `notice`."""

    @property
    def module(self) -> str:
        """The name of its installer in `pulse.install`, and of its reader in `pulse.hosts.transcripts`."""
        return self.name.replace("-", "_")


# OpenClaw's tools whose names do not say what they do, or mislead. A pair is a tool and its `action`.
_OPENCLAW_KINDS: dict[str | tuple[str, object], str] = {
    **dict.fromkeys(("wait", "agents_wait", "sessions_yield", "heartbeat_respond", "ask_user"), "wait"),
    **dict.fromkeys((("process", action) for action in ("list", "poll", "log")), "wait"),
    **dict.fromkeys((("subagents", action) for action in (None, "list", "wait")), "wait"),
    **dict.fromkeys(("sessions_history", "command_status"), "wait"),
    **dict.fromkeys(("agents_list", "get_goal", "tool_search", "tool_describe", "pdf"), "read"),
    **dict.fromkeys(("progress_card", "conversations_turn", "show_widget", "tts"), "write"),
}


def _openclaw_kind(tool: str, args: object) -> str | None:
    action = args.get("action") if isinstance(args, dict) else None
    return _OPENCLAW_KINDS.get(tool) or _OPENCLAW_KINDS.get(
        (tool, action if isinstance(action, str) else None)
    )


OPENCLAW = Host("openclaw", switches={"queue_mode": False}, tool_kind=_openclaw_kind)


# Hermes releases after 0.19 renamed these tools, and still answer to the old names.
_HERMES_OLD_NAMES = {"process_manage": "process", "todo_list": "todo", "cronjob_manage": "cronjob"}

# A list of jobs or tasks is how the agent follows them, so it counts as a wait and not as a read.
_HERMES_KINDS = {
    "terminal": "shell",
    **dict.fromkeys(("clarify", "kanban_heartbeat", "kanban_list", "kanban_show", "read_terminal"), "wait"),
    **dict.fromkeys(("kanban_block", "kanban_comment", "kanban_complete", "skill_manage"), "write"),
}
# These tools do several jobs, named by `action`. Every other action writes.
_HERMES_WAITS = {"process": ("list", "log", "poll", "wait"), "cronjob": ("list",)}


def _hermes_kind(tool: str, args: object) -> str | None:
    tool = _HERMES_OLD_NAMES.get(tool, tool)
    fields = args if isinstance(args, dict) else {}
    if tool in _HERMES_WAITS:
        return "wait" if fields.get("action") in _HERMES_WAITS[tool] else "write"
    if tool == "todo":
        return "read" if fields.get("todos") is None else "write"
    return _HERMES_KINDS.get(tool)


HERMES = Host("hermes", tool_kind=_hermes_kind)


# Claude Code's tools that pause, or that look at work which is going on elsewhere.
_CLAUDE_CODE_WAITS = (
    "BashOutput",
    "CronList",
    "ListAgents",
    "Monitor",
    "ScheduleWakeup",
    "Sleep",
    "TaskList",
    "TaskOutput",
)


def _claude_code_kind(tool: str, args: object) -> str | None:
    """Claude Code tells the model to follow a background job by reading the job's `tasks/ID.output`."""
    path = str(args.get("file_path")) if tool == "Read" and isinstance(args, dict) else ""
    return "wait" if tool in _CLAUDE_CODE_WAITS or ("/tasks/" in path and path.endswith(".output")) else None


# A mood is out of place in a terminal session, so a coding host has none unless the owner asks.
CLAUDE_CODE = Host(
    "claude-code",
    events="claude_code",
    mood_by_default=False,
    only_work=True,
    ids_name_turns=True,
    only_a_person_lifts_a_halt=True,
    has_halt_list=True,
    switches={"status_line": False},
    tool_kind=_claude_code_kind,
    no_answer={},
)


# Matched at the end of a name, since Codex puts a namespace straight before it, as in `clocksleep`.
_CODEX_WAITS = ("clocksleep", "curr_time", "get_goal", "list_agents", "wait_agent")


def _codex_kind(tool: str, args: object) -> str | None:
    return "wait" if tool.endswith(_CODEX_WAITS) else None


# Under a goal Codex starts turn after turn until the model calls this, so a halt lets it through.
END_GOAL = "update_goal"


def _codex_stop_order(instruction: str, notice: str) -> str:
    return (
        f"{instruction} If a goal is active, the one call still allowed is {END_GOAL} with status"
        f' "blocked": make it now. Pass this on: {notice}'
    )


CODEX = Host(
    "codex",
    events="codex",
    mood_by_default=False,
    only_work=True,
    stop_order=_codex_stop_order,
    ids_name_turns=True,
    only_a_person_lifts_a_halt=True,
    has_halt_list=True,
    tool_kind=_codex_kind,
    no_answer={},
)


GENERIC = Host("generic", has_persona=False, reuses_call_ids=True)

HOSTS = {host.name: host for host in (OPENCLAW, HERMES, CLAUDE_CODE, CODEX, GENERIC)}
