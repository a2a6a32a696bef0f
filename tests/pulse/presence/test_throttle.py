import asyncio
import selectors
from itertools import pairwise

import pytest

from pulse.presence.appearance import Appearance
from pulse.presence.throttle import MIN_INTERVAL, Throttle

RECONNECT = None


class Skipping(selectors.SelectSelector):
    """Moves a clock on instead of waiting."""

    now = 0.0

    def select(self, timeout=None):
        self.now += timeout
        return []


def deliveries(*script):
    """What is sent and when, given the time of each offer or reconnection."""
    selector, sent = Skipping(), []

    async def send(shown):
        sent.append((pytest.approx(selector.now), shown.text))

    async def play():
        throttle = Throttle()
        sender = asyncio.create_task(throttle.deliver(send))
        for at, text in script:
            await asyncio.sleep(at - selector.now)
            if text is RECONNECT:
                sender.cancel()
                sender = asyncio.create_task(throttle.deliver(send))
            else:
                throttle.offer(Appearance("online", text))
        await asyncio.sleep(600)

    with asyncio.Runner(loop_factory=lambda: asyncio.SelectorEventLoop(selector)) as runner:
        runner.get_loop().time = lambda: selector.now
        runner.run(play())
    return sent


def test_a_change_after_a_quiet_spell_goes_at_once():
    assert deliveries((1, "a"), (60, "b")) == [(1, "a"), (60, "b")]


def test_the_latest_of_a_burst_wins():
    assert deliveries((0, "a"), (1, "b"), (2, "c"), (3, "d")) == [(0, "a"), (MIN_INTERVAL, "d")]


def test_only_changes_are_sent():
    assert deliveries((0, "a"), (1, "b"), (2, "a"), (60, "a")) == [(0, "a")]


def test_a_new_connection_is_sent_the_same_again_but_not_sooner():
    assert deliveries((0, "a"), (1, RECONNECT), (60, RECONNECT)) == [(0, "a"), (MIN_INTERVAL, "a"), (60, "a")]


def test_a_storm_stays_five_seconds_apart_and_ends_on_the_latest():
    sent = deliveries(*((n / 10, RECONNECT if n % 37 == 0 else str(n)) for n in range(600)))
    assert min(b.expected - a.expected for (a, _), (b, _) in pairwise(sent)) >= 5
    assert sent[-1][1] == "599"
