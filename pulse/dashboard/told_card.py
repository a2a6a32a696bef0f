"""The data of the card about what the agent was told."""

from typing import Any

from pulse.base.errors import printable
from pulse.config import Config
from pulse.mood.people import display_name
from pulse.owner.told import ToldReport

# `pulse told --json` has them all.
_MOST_LISTED = 100


def told_card(config: Config, now: float) -> dict[str, Any]:
    report = ToldReport(config, now, display_name, printable)
    newest_first = report.entries()[::-1]
    return {"summary": report.summary, "entries": newest_first[:_MOST_LISTED], "moods": report.moods()}
