"""A page in Chromium. Any script error or breach of the page's policy fails the test."""

import os
import time

import pytest
from playwright.sync_api import expect

from pulse.config import load_config
from pulse.store.usage import UsageStore
from support.browser import CHROMIUM, chromium
from support.sample_day import govern, live_a_day, progress, stuck


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on PATH")
    expect.set_options(timeout=30_000)
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    page, problems = browser.new_page(viewport={"width": 1200, "height": 900}), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda line: "net::ERR_" in line.text or problems.append(line.text))
    page.clock.install()
    yield page
    page.close()
    assert not problems


@pytest.fixture(scope="session")
def day(tmp_path_factory):
    config, now = load_config(tmp_path_factory.mktemp("day")), time.time()
    live_a_day(config, now, hours=4, chance=lambda: 0.0)
    govern(config, "working", progress(5))
    govern(config, "looping", progress(5) + stuck(50))
    usage_store = UsageStore(config.paths, persist=True)
    usage_store.record(usage_store.usage.spending(now, calls=37, tokens=41_200))
    return config


@pytest.fixture
def show(page, pulse, tmp_path):
    """Opens what `pulse dashboard --output` writes."""

    def show(config):
        saved = tmp_path / "pulse.html"
        assert pulse("dashboard", "--workspace", config.paths.workspace, "--output", saved).code == 0
        page.goto(saved.as_uri())

    return show
