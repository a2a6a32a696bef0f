"""What Hermes's own tools do, as the governor's `kind`."""

# Releases after 0.19 renamed these tools, and still answer to the old names.
_OLD_NAMES = {"process_manage": "process", "todo_list": "todo", "cronjob_manage": "cronjob"}

# A list of jobs or tasks is how the agent follows them, so it counts as a wait and not as a read.
_KINDS = {
    "terminal": "shell",
    **dict.fromkeys(("clarify", "kanban_heartbeat", "kanban_list", "kanban_show", "read_terminal"), "wait"),
    **dict.fromkeys(("kanban_block", "kanban_comment", "kanban_complete", "skill_manage"), "write"),
}
# These tools do several jobs, named by `action`. Every other action writes.
_WAITING_ACTIONS = {"process": ("list", "log", "poll", "wait"), "cronjob": ("list",)}


def tool_kind(tool: str, args: object) -> str | None:
    tool = _OLD_NAMES.get(tool, tool)
    fields = args if isinstance(args, dict) else {}
    if tool in _WAITING_ACTIONS:
        return "wait" if fields.get("action") in _WAITING_ACTIONS[tool] else "write"
    if tool == "todo":
        return "read" if fields.get("todos") is None else "write"
    return _KINDS.get(tool)
