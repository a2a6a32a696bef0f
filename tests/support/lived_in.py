"""Uses every part of Pulse that stores something."""

import json

TOOL = {"event": "after_tool", "session": "chat", "tool": "read", "args": {"path": "a"}, "result": "x"}


def live_in(pulse):
    """Leaves an appraised beat, an owner's change, 22 unread messages, a conversation and two runs."""

    def hook(event):
        return pulse("hook", "generic", stdin=json.dumps(event))

    message = {"event": "message", "session": "chat", "id": "1", "author": "ada"}
    results = [
        hook({**message, "text": "Thank you! Now show me the evidence before you change more files."}),
        hook(TOOL),
        pulse("buffer", "user", "you are a useless idiot", "--author", "mallory"),
        pulse("beat"),
        pulse("mood", "set", "snark=0.8"),
        pulse("route", "--session", "s", "--message", "Perfect, that works now."),
        pulse("govern", "step", "--session", "s", "--reward", "0.5"),
        *(pulse("buffer", "user", f"unread {number}", "--author", "ada") for number in range(22)),
    ]
    assert [(result.code, result.err) for result in results] == [(0, "")] * len(results)
