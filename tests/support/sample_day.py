"""A made-up day of chat, lived through by the real engine. As a script, it takes the README's screenshot:

PYTHONPATH=tests python -m support.sample_day docs/dashboard.png
"""

import os
import random
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

from pulse.base.clock import BEAT, HOUR
from pulse.base.message import Message
from pulse.config import load_config
from pulse.heartbeat import beat
from pulse.owner import commands
from pulse.store.buffer import Buffer
from pulse.store.runs import Runs
from pulse.turn.events import AfterTool, Incoming
from pulse.turn.pipeline import Pipeline
from pulse.turn.routing import Conversations

_WORK = (
    "can you look at the deploy script next?",
    "how does the cache decide what to drop?",
    "let's try it on staging first",
    "I don't understand, which file do you mean?",
    "what other options do we have here? any ideas?",
    "this is urgent, the site is down",
    "be careful, don't touch the database",
    "are you sure? show me the evidence",
    "ugh, the build is still broken",
    "that works now, thanks",
)
_KIND = ("thank you so much, that was perfect", "great work, you're brilliant", "love having you around")
_FUN = ("haha that's hilarious", "lol you did not just say that", "we shipped it!! so excited")
_RUDE = ("you are useless", "what a stupid bot", "shut up, you idiot", "that answer was wrong again")
_NAMES = {"user-17": "Ada", "user-23": "Ben", "user-31": "Chen", "user-42": "Dee", "user-58": "Eli"}
# Hours into the day at which a scene starts and ends, who is in it, and what they say.
_SCENES = (
    (1.0, 4.5, ("user-17", "user-42"), _WORK + _KIND),
    (3.0, 4.0, ("user-66",), _RUDE),
    (8.0, 11.0, ("user-17", "user-23", "user-58"), _WORK),
    (12.5, 14.0, ("user-42", "user-23"), _FUN),
    (18.5, 20.0, ("user-17", "user-31"), _WORK),
    (21.0, 24.0, ("user-17", "user-42", "user-31"), _KIND + _FUN),
    (22.0, 24.0, ("user-23", "user-42"), _KIND),
)


@mock.patch.dict(os.environ, clear=True)  # No key, so no model is asked.
def live_a_day(config, end, hours=24, chance=None):
    dice, start = random.Random(4), end - hours * HOUR
    for number in range(round(hours * HOUR / BEAT) + 1):
        now = start + number * BEAT
        for begins, ends, authors, lines in _SCENES:
            if begins <= (now - start) / HOUR < ends and dice.random() < 0.7:
                author, text = dice.choice(authors), dice.choice(lines)
                Buffer(config).append(
                    Message.new("user", text, now=now, author=author, name=_NAMES.get(author))
                )
                Conversations(config).route("general", {"message": text}, now, author=author)
        beat(config, now=now, chance=chance or dice.random)


def govern(config, session, calls, host=None):
    """Feeds (tool, arguments, result) to a run until they end or it halts, and returns the run."""
    for call in calls:
        with Runs(config).governing(session, host) as run:
            if run.record(*call).halted:
                break
    return run


def take_turn(config, session, calls, host="generic", run=None, **message):
    """A message and then calls, through the hooks' own pipeline, until they end or the run halts."""
    pipeline = Pipeline(config, host, commands.answer)
    pipeline.handle(Incoming(session, "" if message.get("scheduled") else "carry on", **message))
    for call in calls:
        if pipeline.handle(AfterTool(session, *call, run=run)).action == "halt":
            break
    return pipeline


def progress(steps, first=0):
    return [("edit", {"path": f"module_{n}.py"}, f"changed {n} lines") for n in range(first, first + steps)]


def stuck(steps):
    return [("fetch", {"page": "status"}, "Error: connection refused")] * steps


def contents(folder):
    """Everything under a folder, so that two calls differ if anything there was written or touched."""
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")
    }


def _screenshot(path):
    from support.browser import chromium, serving

    with tempfile.TemporaryDirectory() as workspace, chromium() as browser:
        Path(workspace, "config.json").write_text('{"preset": "dramatic", "timezone": "UTC"}')
        config = load_config(workspace)
        live_a_day(config, time.time())
        take_turn(config, "a1", progress(24), "codex", title="docs")
        take_turn(config, "b2", progress(8) + stuck(4) + progress(14, 8), "claude-code", title="shop-api")
        take_turn(
            config, "cron:backup", progress(9) + stuck(50), "openclaw", title="Nightly backup", scheduled=True
        )
        flags = mock.patch.object(type(config), "flags", ["--workspace", "/srv/pulse"])
        with flags, serving(lambda: config) as server:
            page = browser.new_page(viewport={"width": 1200, "height": 800})
            page.goto(server.url)
            last_card = page.locator(".card:has(#halts)").bounding_box()
            clip = {"x": 0, "y": 0, "width": 1200, "height": last_card["y"] + last_card["height"] + 12}
            page.screenshot(path=path, full_page=True, clip=clip)


if __name__ == "__main__":
    _screenshot(sys.argv[1])
