import pytest

from pulse.config.hosts import OPENCLAW

tool_kind = OPENCLAW.tool_kind


@pytest.mark.parametrize(
    ("tool", "args", "kind"),
    [
        ("subagents", {}, "wait"),
        ("subagents", {"action": "cancel"}, None),
        ("process", {"action": "poll"}, "wait"),
        ("process", {"action": "kill"}, None),
        ("process", {"action": ["poll"]}, None),
        ("heartbeat_respond", "not an object", "wait"),
        ("exec", {"code": "return 1", "command": "return 1"}, None),
    ],
)
def test_a_tools_kind_follows_its_action(tool, args, kind):
    assert tool_kind(tool, args) == kind
