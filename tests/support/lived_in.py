"""Uses every part of Pulse that stores something."""

import json

from pulse.appraisal import offline
from pulse.base.clock import DAY
from pulse.config import load_config
from pulse.store.daemons import prepare_for_scheduler
from pulse.store.pruning import prune

TOOL = {"event": "after_tool", "session": "chat", "tool": "read", "args": {"path": "a"}, "result": "x"}


def live_in(pulse):
    """Leaves an appraised beat, an owner's change, 22 unread messages, and each other kind of stored file."""

    def hook(event):
        return pulse("hook", "generic", stdin=json.dumps(event))

    offline.load()  # Ahead of the hook, whose time limit a busy machine could pass.
    prepare_for_scheduler(load_config().paths)
    message = {"event": "message", "session": "chat", "id": "1", "author": "ada"}
    results = [
        hook({**message, "text": "Thank you! Now show me the evidence before you change more files."}),
        hook(TOOL),
        hook({"event": "message", "session": "dm", "author": "bo", "name": "Bo", "text": "I want to die"}),
        *(hook({**TOOL, "session": "loop"}) for _ in range(15)),
        pulse("buffer", "user", "you are a useless idiot", "--author", "mallory"),
        pulse("beat"),
        pulse("mood", "set", "snark=0.8"),
        pulse("route", "--session", "s", "--message", "Perfect, that works now."),
        pulse("govern", "step", "--session", "s", "--reward", "0.5"),
        *(pulse("buffer", "user", f"unread {number}", "--author", "ada") for number in range(22)),
    ]
    assert [(result.code, result.err) for result in results] == [(0, "")] * len(results)


def prune_at(config, now):
    """The first pass after a gap does not yet trust the clock, so one is made the day before."""
    for day in (now - 1.5 * DAY, now - 0.25 * DAY):
        prune(config, day)
