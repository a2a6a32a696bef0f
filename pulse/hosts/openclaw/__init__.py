"""OpenClaw, a gateway that puts an agent in chat apps. Our plugin for it is in `deploy/openclaw/`."""

from pulse.hosts.host import Host

# Its own tools whose names do not say what they do, or mislead. A pair is a tool and its `action`.
_KINDS: dict[str | tuple[str, object], str] = {
    **dict.fromkeys(("wait", "agents_wait", "sessions_yield", "heartbeat_respond", "ask_user"), "wait"),
    **dict.fromkeys((("process", action) for action in ("list", "poll", "log")), "wait"),
    **dict.fromkeys((("subagents", action) for action in (None, "list", "wait")), "wait"),
    **dict.fromkeys(("sessions_history", "command_status"), "wait"),
    **dict.fromkeys(("agents_list", "get_goal", "tool_search", "tool_describe", "pdf"), "read"),
    **dict.fromkeys(("progress_card", "conversations_turn", "show_widget", "tts"), "write"),
}


def tool_kind(tool: str, args: object) -> str | None:
    action = args.get("action") if isinstance(args, dict) else None
    return _KINDS.get(tool) or _KINDS.get((tool, action if isinstance(action, str) else None))


HOST = Host("openclaw", switches={"queue_mode": False}, tool_kind=tool_kind)
