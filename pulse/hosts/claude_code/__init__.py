"""Claude Code. A mood is out of place in a terminal session, so it is off unless the owner asks for one."""

from pulse.hosts.host import Host

HOST = Host("claude-code", mood_by_default=False, only_work=True, ids_name_turns=True, no_answer={})
