"""The page as time passes: refreshed, reloaded, cut off from its server, or opened days later."""

import time

from playwright.sync_api import expect

from pulse.base.clock import BEAT, DAY
from pulse.heartbeat import beat
from support.browser import refreshed, serving
from support.sample_day import stuck, take_turn


def test_a_live_page_follows_the_mood_and_says_when_it_no_longer_can(page, pulse):
    with serving() as server:
        page.goto(server.url)
        expect(page.locator("#mood .warmth .figure")).to_have_text("0.65")
        assert pulse("mood", "set", "warmth=0.2").code == 0
        refreshed(page)
        expect(page.locator("#mood .warmth .figure")).to_have_text("0.20")
        expect(page.locator("#timeline .legend")).to_contain_text("owner")
    page.clock.fast_forward(5000)
    expect(page.locator("#connection")).to_contain_text("Not updating")
    expect(page.locator("#mood .warmth .figure")).to_have_text("0.20")


def test_the_readers_choices_outlast_a_refresh(page, config):
    beat(config, now=time.time() - 7 * 3600)
    beat(config, now=time.time() - BEAT)
    with serving() as server:
        page.goto(server.url)
        page.get_by_role("button", name="6 hours").click()
        page.get_by_role("button", name="snark").click()
        expect(page.locator("#timeline > .caption")).to_contain_text("1 beat,")
        beat(config)
        refreshed(page)
        expect(page.locator("#timeline > .caption")).to_contain_text("2 beats,")
    expect(page.locator("#timeline .line")).to_have_count(5)
    expect(page.get_by_role("button", name="snark")).to_be_focused()


def test_the_chosen_range_survives_a_reload(page, show, day):
    def choose_and_reload():
        page.get_by_role("button", name="7 days").click()
        page.reload()
        expect(page.locator("#ranges [aria-pressed=true]")).to_have_text("7 days")

    show(day)
    choose_and_reload()
    with serving(lambda: day) as server:
        page.goto(f"{server.url}#range=nonsense")
        expect(page.locator("#ranges [aria-pressed=true]")).to_have_text("24 hours")
        choose_and_reload()


def test_the_page_needs_its_secret_and_hands_it_to_nobody(browser, page, day):
    with serving(lambda: day) as server, serving(lambda: day) as elsewhere:
        page.goto(server.url)
        with page.expect_response("**/data.json") as refresh:
            page.clock.run_for(3000)
        assert refresh.value.ok
        assert page.reload().ok
        assert server.root.strip("/") not in page.content()

        with page.expect_request(elsewhere.url) as leaving:
            page.evaluate("(address) => { location.href = address; }", elsewhere.url)
        assert not {"referer", "cookie"} & set(leaving.value.all_headers())

        with browser.new_page() as stranger:
            assert stranger.goto(server.url.replace(server.root, "/")).status == 403
            expect(stranger.locator("body")).to_contain_text("Open the whole address")


def present_tense(page):
    shown = page.inner_text("body").lower()
    return [words for words in ("mood now", " ago", "halted now", "today", "the mood is") if words in shown]


def test_a_page_opened_days_later_speaks_of_the_past(page, show, config):
    beat(config)
    take_turn(config, "cron:1", stuck(50), scheduled=True)
    show(config)
    assert len(present_tense(page)) == 5
    page.clock.set_system_time(time.time() + 3 * DAY)
    page.reload()
    expect(page.locator("#outdated")).to_contain_text("how things stood on")
    expect(page.locator("#reasons")).to_contain_text("The mood was")
    assert present_tense(page) == []


def test_a_page_speaks_of_the_past_for_as_long_as_its_server_is_silent(page, config):
    beat(config)
    with serving() as server:
        page.goto(server.url)
        page.route("**/data.json", lambda route: route.abort())
        page.clock.fast_forward(5000)
        expect(page.locator("#mood-title")).to_contain_text("Mood as it was on")
        assert present_tense(page) == []
        page.unroute("**/data.json")
        refreshed(page)
        expect(page.locator("#mood-title")).to_have_text("Mood now")


def test_a_refresh_leaves_open_what_the_reader_opened(page, pulse, config):
    then = time.time() - DAY
    for number in range(3):
        beat(config, now=then + number * BEAT)
    with serving() as server:
        page.goto(server.url)
        page.get_by_text("What it said then").click()
        page.locator("#lines").press("Home")
        readout = page.inner_text(".readout strong")
        beat(config, now=then + 3 * 3600)
        refreshed(page)
        expect(page.locator("#timeline > .caption")).to_contain_text("4 beats,")
        expect(page.locator("#reasons")).to_contain_text("The mood is")
        expect(page.locator(".readout strong")).to_have_text(readout)
