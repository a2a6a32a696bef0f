"""What each card shows a reader, and that it is legible."""

import json
import shlex
import time

import pytest
from playwright.sync_api import expect

from pulse import Sidecar
from pulse.base.clock import BEAT, DAY
from pulse.base.errors import printable
from pulse.base.message import Message
from pulse.config import load_config
from pulse.dashboard.page import write_page
from pulse.dashboard.snapshot import simulated
from pulse.heartbeat import beat
from pulse.mood import DEFAULTS
from pulse.mood.personality import load_preset
from pulse.mood.state import Mover, Record
from pulse.store.buffer import Buffer
from pulse.store.state import StateStore
from pulse.turn.events import RunEnded
from support.browser import refreshed, serving
from support.sample_day import govern, progress, stuck, take_turn

MARKUP = ("</script><img src=x>", "<!--<script>", "\"'><b>$data ${style}</b>", "__proto__", "\u202eW" * 128)
# The least contrast of any text against the card behind it, by WCAG's formula.
LEAST_CONTRAST = """() => {
  const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((c) => c / 255)
    .map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4))
    .reduce((total, c, i) => total + c * [0.2126, 0.7152, 0.0722][i], 0.05);
  const card = light(getComputedStyle(document.querySelector(".card")).backgroundColor);
  const inks = [...document.querySelectorAll("main *")].filter((node) => node.textContent)
    .map((node) => light(getComputedStyle(node)[node.tagName === "text" ? "fill" : "color"]));
  return [card, Math.min(...inks.map((ink) => Math.max(ink / card, card / ink)))];
}"""


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")


def test_a_saved_page_shows_every_part_and_asks_for_nothing(page, show, day):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    show(day)
    page.clock.fast_forward(60_000)

    store = StateStore(day)
    figures = [f"{value:.2f}" for value in store.peek().mood.dims.values()]
    expect(page.locator("#mood .figure")).to_have_text(figures)
    expect(page.locator("#timeline .line")).to_have_count(6)
    triggered = sum(record.triggered for record in store.records())
    assert page.get_attribute(".mark.triggered", "d").count("M") == triggered > 0
    expect(page.locator("#themes")).to_contain_text("insult")
    expect(page.locator("#people li.cooling").last).to_contain_text("user-66")
    expect(page.locator("#routed")).to_contain_text(f"{sum(r.read for r in store.records())} turns")
    expect(page.locator("#usage")).to_contain_text("41,200 in 14 days")
    expect(page.locator("#runs .line")).to_have_count(8)
    expect(page.locator("#runs .run:has(path.halt)")).to_contain_text("was halted at step")
    expect(page.locator("#connection")).to_contain_text("Saved")
    assert requests == [page.url]


def test_the_pointer_and_the_keys_read_a_beat_off_the_chart(page, show, day):
    show(day)
    mark = page.locator(".guide.triggered").bounding_box()
    page.mouse.move(mark["x"], mark["y"] + 50)
    expect(page.locator(".readout")).to_contain_text("Triggered by")
    page.locator("#lines").press("Home")
    expect(page.locator(".readout b")).to_have_text([f"{value:.2f}" for value in DEFAULTS.values()])


def test_every_line_can_be_hidden(page, show, day):
    show(day)
    for name in DEFAULTS:
        page.get_by_role("button", name=name).click()
    expect(page.locator("#timeline .line")).to_have_count(0)


def test_names_and_statuses_are_text_and_fit_a_phone(page, show, config):
    for name in MARKUP:
        Buffer(config).append(Message.new("user", "you are a useless idiot", now=time.time(), author=name))
    beat(config, chance=lambda: 0.0)
    govern(config, "run", progress(1), host=MARKUP[0])
    take_turn(config, "chat", stuck(50), title=MARKUP[0] + "W" * 200)
    state = json.loads(config.paths.pulse_state.read_text())
    state |= {"last_status": MARKUP[0] + "W" * 100, "emotional_theme_counts": dict.fromkeys(MARKUP, 1)}
    config.paths.pulse_state.write_text(json.dumps(state))
    page.set_viewport_size({"width": 320, "height": 640})
    show(config)

    assert set(page.locator("#people bdi").all_text_contents()) == set(map(printable, MARKUP))
    expect(page.locator("#halts h3 bdi")).to_have_text(MARKUP[0] + "W" * 200)
    assert set(page.locator(".chips bdi").all_text_contents()) == set(MARKUP)
    expect(page.locator(".headline")).to_contain_text(MARKUP[0])
    expect(page.locator("#runs")).to_contain_text(MARKUP[0])
    expect(page.locator("img, main script, main b")).to_have_count(0)
    assert "\u202e" not in page.inner_text("#reasons")
    assert not overflows(page)


def test_a_crowd_is_cut_short_until_asked_for(page, show, config):
    for number in range(30):
        Buffer(config).append(Message.new("user", "thanks!", now=time.time(), author=f"user-{number}"))
    beat(config)
    show(config)
    expect(page.locator("#people li")).to_have_count(8)
    page.get_by_role("button", name="Show all 30").click()
    expect(page.locator("#people li")).to_have_count(30)


def test_a_new_workspace_says_what_would_fill_each_card(page, show, config):
    show(config)
    expect(page.locator(".empty")).to_have_count(9)
    expect(page.locator(".alert.warning")).to_contain_text("pulse install cron")


def test_an_empty_page_names_its_workspace_and_says_how_to_connect_a_host(page, show, config, workspace):
    beat(config)
    show(config)
    expect(page.locator("#connect")).to_contain_text(f"pulse install openclaw --workspace {workspace}")
    take_turn(config, "chat", [])
    show(config)
    expect(page.locator("#connect")).to_be_empty()


def test_a_halt_names_its_conversation_and_tool_and_outlasts_the_next_message(page, show, config):
    take_turn(config, "cron:7", stuck(50), "openclaw", title="Nightly backup of the shop", scheduled=True)
    show(config)
    for words in ("halted now", "Nightly backup of the shop", '{"fetch": "wait"}', "--session=cron:7"):
        expect(page.locator("#halts li")).to_contain_text(words)
    expect(page.locator(".alert", has_text="nobody there")).to_contain_text("at fetch")
    expect(page.locator("#runs h3")).to_have_text("Nightly backup of the shophalted now")

    take_turn(config, "cron:7", [], "openclaw")
    show(config)
    expect(page.locator("#halts .badge")).to_have_text("was halted")
    page.get_by_role("button", name="warnings too").click()
    expect(page.locator("#halts .badge").last).to_have_text("warned")


def test_watched_runs_and_finished_sub_agents_are_not_halted_now(page, show, configure):
    config = configure(hosts={"codex": {"governor": "watch"}})
    take_turn(config, "watched", stuck(50), "codex")
    take_turn(config, "parent", stuck(50), run="helper").handle(RunEnded("parent", "helper"))
    show(config)
    expect(page.locator("#halts .badge")).to_have_text(["was halted", "would have halted"])
    assert set(page.locator("#runs .badge").all_text_contents()) == {"was halted", "would have halted"}


def test_a_beat_names_who_moved_the_mood(page, show, config):
    thanks = Message.new("user", "thank you so much!", now=time.time(), author="discord:77", name="Ada")
    Buffer(config).append(thanks)
    beat(config, chance=lambda: 0.0)
    show(config)
    page.locator("#lines").press("End")
    expect(page.locator(".readout")).to_contain_text("Gratitude from Ada.")
    expect(page.locator("#reasons")).to_contain_text("from Ada")
    assert "discord:77" not in page.inner_text("main")


def test_once_beats_have_stopped_nothing_is_worded_as_the_present(page, show, config):
    then = time.time() - 3 * DAY
    Buffer(config).append(Message.new("user", "thank you so much!", now=then, author="ada"))
    beat(config, now=then)
    show(config)
    expect(page.locator("#mood-title")).to_contain_text("Mood as it was on")
    shown = page.inner_text("main")
    assert "3 days ago" in shown
    assert not [
        words for words in ("Mood now", "Still fresh", "The agent is", "The mood is") if words in shown
    ]


def test_a_simulation_says_that_it_is_one_and_shows_only_the_mood(page, day, config, workspace, tmp_path):
    store, saved = StateStore(day), tmp_path / "simulated.html"
    records = [record._replace(at=record.at - 90 * DAY) for record in store.records()]
    stoic = config._replace(personality=load_preset("stoic"))
    write_page(str(saved), config, simulated(stoic, store.peek().mood, records))
    page.goto(saved.as_uri())
    expect(page.locator("#connection")).to_have_text("A simulation, with the stoic preset")
    expect(page.locator("#timeline .line")).to_have_count(6)
    expect(page.locator(".card:visible")).to_have_count(5)
    expect(page.locator(".alert")).to_have_count(0)
    assert (saved.stat().st_mode & 0o777, workspace.exists()) == (0o600, False)


def test_an_unreadable_state_is_a_warning_over_what_is_left(page, show, configure):
    config = configure()
    govern(config, "run", progress(3))
    config.paths.pulse_state.write_text('{"version": 99}')
    show(config)
    expect(page.locator(".alert.broken")).to_contain_text("upgrade Pulse")
    expect(page.locator("#mood")).to_contain_text("could not be read")
    expect(page.locator("#runs .line")).to_have_count(4)


def test_a_full_history_draws_few_points_and_counts_them_all(page, show, config):
    start = time.time() - 16_000 * BEAT
    records = (
        Record(start + n * BEAT, "idle", DEFAULTS, "neutral", n, triggered=n % 200 == 0)
        for n in range(16_000)
    )
    config.paths.memory.mkdir(parents=True)
    (config.paths.memory / "history.jsonl").write_text(
        "".join(f"{json.dumps(r.to_json())}\n" for r in records)
    )
    show(config)
    page.get_by_role("button", name="All", exact=True).click()
    expect(page.locator("#timeline > .caption")).to_contain_text("16,000 beats, 80 triggered")
    assert page.get_attribute(".mark.triggered", "d").count("M") == 80
    assert page.get_attribute("#timeline .line.warmth", "d").count("L") < 1200


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_contrast_in_both_schemes(page, show, day, scheme):
    page.emulate_media(color_scheme=scheme)
    show(day)
    brightness, contrast = page.evaluate(LEAST_CONTRAST)
    assert (brightness > 0.5) == (scheme == "light")
    assert contrast >= 4.5


@pytest.mark.parametrize("width", [320, 390, 768])
def test_a_narrowed_window_redraws_the_charts_to_fit(page, show, day, width):
    show(day)
    page.set_viewport_size({"width": width, "height": 700})
    room = page.evaluate("document.querySelector('#timeline .chart').clientWidth")
    expect(page.locator("#lines")).to_have_attribute("width", str(room))
    assert not overflows(page)


def test_todays_tokens_are_shown_with_the_conversations_that_took_them(page, show, configure):
    config, sidecar = configure(governor={"daily_tokens": 5000}), Sidecar()
    for number, title in enumerate(MARKUP, 1):
        sidecar.message(number, "", scheduled=True, title=title)
        sidecar.reply(number, "", tokens=1000 * number)
    show(config)
    expect(page.locator("#tokens")).to_contain_text("15,000 tokens")
    expect(page.locator("#tokens")).to_contain_text("No tool runs until tomorrow")
    expect(page.locator("#tokens li").last).to_have_text(f"1,000{MARKUP[0]} generic · scheduled")
    assert not overflows(page)


def test_what_the_agent_was_told_is_shown_as_text_and_stays_open(page, workspace):
    sidecar = Sidecar()
    for number, name in enumerate(MARKUP):
        answer = sidecar.message(
            number, "Fix it, and do not touch the tests.", author=1, name=name, title=name
        )
    page.set_viewport_size({"width": 360, "height": 800})
    with serving() as server:
        page.goto(server.url)
        assert page.locator("#told blockquote").first.inner_text() == answer.guidance
        expect(page.locator("#told li").first).to_contain_text('"notes": {"limit": false}')
        page.click("#allTold")
        page.click("#moodTexts")
        sidecar.message("plain", "morning all")
        refreshed(page)
        expect(page.locator("#told")).to_contain_text("1 of 6 turn(s) got no note")
        expect(page.locator("#told h3").last).to_contain_text(MARKUP[0])
        assert page.locator("#told blockquote").last.inner_text() == answer.mood
        assert not overflows(page)


def test_a_finger_reaches_each_dip_of_a_week_and_reads_who_did_what(browser, config, tmp_path):
    start, saved = time.time() - 7 * DAY, tmp_path / "week.html"
    records = [Record(start + n * BEAT, "idle", DEFAULTS, "neutral") for n in range(2016)]
    for n, name, warmth in ((900, "Bob", 0.55), (902, "Cy", 0.5), (904, "Di", 0.3)):
        movers = {"1": Mover("Ada", ("gratitude",), 1.0), "2": Mover(name, ("abuse",), 0.5)}
        dims = {**DEFAULTS, "warmth": warmth}
        records[n] = records[n]._replace(outcome="appraised", read=2, dims=dims, movers=movers)
    write_page(str(saved), config, simulated(config, StateStore(config).peek().mood, records))
    with browser.new_page(viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True) as phone:
        phone.goto(saved.as_uri())
        for name in ("Di", "Cy", "Bob"):
            phone.get_by_role("button", name="Earlier change").tap()
            expect(phone.locator(".readout")).to_contain_text(f"Insults from {name}.Gratitude from Ada.")
        dip = phone.locator(".cursor").bounding_box()
        phone.touchscreen.tap(dip["x"] + 9, dip["y"] + 50)
        expect(phone.locator(".readout")).to_contain_text("Insults from Di.")


def test_the_pages_command_lifts_an_old_halt_and_ends_its_warning(page, show, pulse, tmp_path):
    other = load_config(tmp_path / "the other one")
    take_turn(other, "cron:1", [("github/create_issue", *call[1:]) for call in stuck(50)], scheduled=True)
    for number in range(61):
        govern(other, f"other-{number}", progress(1))
    show(other)
    for words in ("halted now", '{"github/create_issue": "wait"}'):
        expect(page.locator("#halts li")).to_contain_text(words)
    commands = page.locator("code", has_text="pulse ").all_text_contents()
    assert {command.count(shlex.join(other.flags)) for command in commands} == {1}

    pulse(*shlex.split(page.inner_text("#halts code:has-text('govern reset')"))[1:])
    show(other)
    expect(page.locator("#halts .badge")).to_have_text("was halted")
    expect(page.locator("#alerts")).not_to_contain_text("nobody there")
