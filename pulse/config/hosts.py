"""Each host's defaults, and what its own tools do. Its events are read in `pulse.hosts`."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

# What a call does, as the governor's `kind`, or a function that tells from the call's arguments.
_Kind = str | Callable[[dict[str, Any]], str | None]


class Host(NamedTuple):
    name: str
    """As in `pulse hook NAME`, and under `hosts` in config.json."""
    events_module: str = "plugins"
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
    """Or starts the count of tokens afresh. Elsewhere a schedule may, so one bad night ends no daily job."""
    has_halt_list: bool = False
    """Its hook before a tool starts Pulse only while its `HaltList` exists."""
    switches: tuple[str, ...] = ()
    """Its own on-or-off keys under `hosts.NAME` in config.json. Each is off by default."""
    tools: Mapping[str, _Kind] = {}
    """Its own tools whose names do not say what they do, or mislead. A leading `*` stands for any prefix."""
    no_answer: Mapping[str, Any] = {"action": "go"}
    """What a hook prints when it has nothing to say."""
    stop_order: Callable[[str, str], str] = lambda instruction, notice: instruction
    """What its module gives the model of a halt, from `instruction` and `notice`. `pulse told` shows it."""

    @property
    def transcript_module(self) -> str:
        """The name of its reader in `pulse.hosts.transcripts`."""
        return self.name.replace("-", "_")

    def tool_kind(self, tool: str, args: object) -> str | None:
        """What a call does, as the governor's `kind`, or None to leave that to the governor."""
        for name, kind in self.tools.items():
            if tool == name or (name.startswith("*") and tool.endswith(name[1:])):
                return kind(args if isinstance(args, dict) else {}) if callable(kind) else kind
        return None


def _waits_on(*actions: str | None, otherwise: str | None = None) -> _Kind:
    """For a tool that does several jobs, named by its `action`."""
    return lambda args: "wait" if args.get("action") in actions else otherwise


_OPENCLAW_TOOLS: dict[str, _Kind] = {
    **dict.fromkeys(("wait", "agents_wait", "sessions_yield", "heartbeat_respond", "ask_user"), "wait"),
    **dict.fromkeys(("sessions_history", "command_status"), "wait"),
    **dict.fromkeys(("agents_list", "get_goal", "tool_search", "tool_describe", "pdf"), "read"),
    **dict.fromkeys(("progress_card", "conversations_turn", "show_widget", "tts"), "write"),
    "process": _waits_on("list", "poll", "log"),
    "subagents": _waits_on(None, "list", "wait"),
}
OPENCLAW = Host("openclaw", switches=("queue_mode",), tools=_OPENCLAW_TOOLS)

# A list of jobs or tasks is how the agent follows them, so it counts as a wait and not as a read.
# Releases after 0.19 renamed the last three tools, and still answer to the old names.
_HERMES_TOOLS: dict[str, _Kind] = {
    "terminal": "shell",
    **dict.fromkeys(("clarify", "kanban_heartbeat", "kanban_list", "kanban_show", "read_terminal"), "wait"),
    **dict.fromkeys(("kanban_block", "kanban_comment", "kanban_complete", "skill_manage"), "write"),
    **dict.fromkeys(
        ("process", "process_manage"), _waits_on("list", "log", "poll", "wait", otherwise="write")
    ),
    **dict.fromkeys(("cronjob", "cronjob_manage"), _waits_on("list", otherwise="write")),
    **dict.fromkeys(("todo", "todo_list"), lambda args: "read" if args.get("todos") is None else "write"),
}
HERMES = Host("hermes", tools=_HERMES_TOOLS)


def _claude_code_read(args: dict[str, Any]) -> str | None:
    """Claude Code tells the model to follow a background job by reading the job's `tasks/ID.output`."""
    path = str(args.get("file_path"))
    return "wait" if "/tasks/" in path and path.endswith(".output") else None


# A mood is out of place in a terminal session, so a coding host has none unless the owner asks.
_coding_host = partial(
    Host,
    mood_by_default=False,
    only_work=True,
    ids_name_turns=True,
    only_a_person_lifts_a_halt=True,
    has_halt_list=True,
    no_answer={},
)

_CLAUDE_CODE_TOOLS: dict[str, _Kind] = {
    **dict.fromkeys(("Monitor", "ScheduleWakeup", "Sleep"), "wait"),
    # These look at work which is going on elsewhere.
    **dict.fromkeys(("BashOutput", "CronList", "ListAgents", "TaskList", "TaskOutput"), "wait"),
    "Read": _claude_code_read,
}
CLAUDE_CODE = _coding_host(
    "claude-code", events_module="claude_code", switches=("status_line",), tools=_CLAUDE_CODE_TOOLS
)

# Under a goal Codex starts turn after turn until the model calls this, so a halt lets it through.
END_GOAL = "update_goal"


def _codex_stop_order(instruction: str, notice: str) -> str:
    return (
        f"{instruction} If a goal is active, the one call still allowed is {END_GOAL} with status"
        f' "blocked": make it now. Pass this on: {notice}'
    )


# Codex puts a namespace straight before a tool's name, as in `clocksleep`.
_CODEX_WAITS = ("*clocksleep", "*curr_time", "*get_goal", "*list_agents", "*wait_agent")
CODEX = _coding_host(
    "codex", events_module="codex", tools=dict.fromkeys(_CODEX_WAITS, "wait"), stop_order=_codex_stop_order
)

GENERIC = Host("generic", has_persona=False, reuses_call_ids=True)

HOSTS = {host.name: host for host in (OPENCLAW, HERMES, CLAUDE_CODE, CODEX, GENERIC)}
