"""Codex. A mood is out of place in a terminal session, so it is off unless the owner asks for one."""

from pulse.hosts.host import Host

# A folder in the workspace. The shell makes it before a patch, and the hook after any tool removes it. So if
# it is there before a patch, the last patch did not apply, and only then is Python started to look.
PATCH_MARKER = "hosts/codex-patching"
# Matched at the end of a name, since Codex puts a namespace straight before it, as in `clocksleep`.
_WAITS = ("clocksleep", "curr_time", "get_goal", "list_agents", "wait_agent")


def _tool_kind(tool: str, args: object) -> str | None:
    return "wait" if tool.endswith(_WAITS) else None


# Under a goal Codex starts turn after turn until the model calls this, so a halt lets it through.
END_GOAL = "update_goal"


def _stop_order(instruction: str, notice: str) -> str:
    return (
        f"{instruction} If a goal is active, the one call still allowed is {END_GOAL} with status"
        f' "blocked": make it now. Pass this on: {notice}'
    )


HOST = Host(
    "codex",
    mood_by_default=False,
    only_work=True,
    stop_order=_stop_order,
    ids_name_turns=True,
    only_a_person_lifts_a_halt=True,
    has_halt_list=True,
    tool_kind=_tool_kind,
    no_answer={},
)
