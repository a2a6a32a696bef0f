import asyncio
import os
import selectors
import shutil
from itertools import pairwise

import pytest

from pulse.presence import Appearance, updates
from pulse.presence.updates import MIN_INTERVAL, Throttle, until_one_ends
from support.bridge_process import state_text, write_state


class Seen:
    def __init__(self):
        self.offers, self.warnings = asyncio.Queue(), asyncio.Queue()

    async def until(self, text):
        while (await self.offers.get()).text != text:
            pass


@pytest.fixture
def watching(config, monkeypatch):
    """Runs a scenario beside the watcher. With no poll, only watchdog can make it pass."""

    def run(scenario, poll=3600):
        async def both():
            seen = Seen()
            async with asyncio.timeout(30):
                await until_one_ends(
                    updates.watch(config, seen.offers.put_nowait, seen.warnings.put_nowait), scenario(seen)
                )

        monkeypatch.setattr(updates, "POLL", poll)
        asyncio.run(both())

    return run


def replaced(file, text):
    file.with_name("next").write_text(text)
    file.with_name("next").replace(file)


def moved_in(file, text):
    (file.parent.parent / "next").write_text(text)
    (file.parent.parent / "next").replace(file)


def rewritten(file, text):
    file.write_text(text)


def rewritten_by_notepad(file, text):
    file.write_text(f"{text}\r\n", encoding="utf-16")


@pytest.mark.parametrize("save", [replaced, moved_in, rewritten, rewritten_by_notepad])
def test_every_way_of_saving_is_noticed_without_the_poll(watching, config, workspace, save):
    async def scenario(seen):
        await seen.until("before")
        save(config.paths.pulse_state, state_text("after"))
        await seen.until("after")

    write_state(workspace, "before")
    watching(scenario)


def test_a_touch_is_noticed_and_a_read_is_not(watching, config, workspace):
    async def scenario(seen):
        await seen.until("same")
        await seen.until("same")
        for _ in range(50):
            config.paths.pulse_state.read_text()
            await asyncio.to_thread(os.sched_yield)
        assert seen.offers.empty()
        config.paths.pulse_state.touch()
        await seen.until("same")

    write_state(workspace, "same")
    watching(scenario)


def test_a_linked_state_file_is_followed(watching, config, workspace, tmp_path):
    async def scenario(seen):
        await seen.until("before")
        write_state(tmp_path / "elsewhere", "after")
        await seen.until("after")

    write_state(tmp_path / "elsewhere", "before")
    workspace.mkdir()
    config.paths.pulse_state.symlink_to(tmp_path / "elsewhere" / "pulse_state.json")
    watching(scenario)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "is missing"),
        ('{"dims": {"ener', "is damaged"),
        ('{"dims": {"energy": NaN}}', "dims.energy"),
        ("[" * 100_000, "nested"),
        ('{"version": 99}', "upgrade Pulse"),
    ],
    ids=["missing", "cut", "nan", "deep", "newer"],
)
def test_an_unreadable_file_is_reported_once_and_outlived(watching, config, workspace, content, cause):
    async def scenario(seen):
        assert cause in await seen.warnings.get()
        assert seen.offers.empty()
        write_state(workspace, "fixed")
        await seen.until("fixed")
        assert seen.warnings.empty()

    workspace.mkdir()
    if content:
        config.paths.pulse_state.write_text(content)
    watching(scenario, poll=0.01)


def test_a_damaged_file_at_start_shows_the_last_good_state(watching, pulse, config):
    async def scenario(seen):
        await seen.until("Neutral")

    pulse("beat")
    config.paths.pulse_state.write_text("{")
    watching(scenario)


def test_a_recreated_directory_is_still_followed(watching, workspace):
    async def scenario(seen):
        await seen.until("first")
        shutil.rmtree(workspace)
        for text in ("second", "third"):
            write_state(workspace, text)
            await seen.until(text)

    write_state(workspace, "first")
    watching(scenario, poll=0.01)


def test_a_directory_that_is_not_there_yet_is_waited_for(watching, workspace):
    async def scenario(seen):
        assert not workspace.exists()
        write_state(workspace, "at last")
        await seen.until("at last")

    watching(scenario, poll=0.01)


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
