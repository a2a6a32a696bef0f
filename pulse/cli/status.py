"""`pulse status`."""

import json
import time
from typing import Any

from pulse.base.clock import stamp
from pulse.base.errors import printable
from pulse.cli.arguments import Parser
from pulse.config import Config
from pulse.doctor.finding import Finding
from pulse.doctor.mood import mood_findings
from pulse.mood.dimensions import POLES
from pulse.mood.record import rounded
from pulse.mood.state import Mood
from pulse.store.buffer import Buffer
from pulse.store.state import StateStore

_BAR_WIDTH = 24


def status(argv: list[str]) -> int:
    parser = Parser("status")
    parser.add_argument("--json", action="store_true", help="print the mood and the warnings as JSON")
    args, config = parser.read(argv)

    if args.json:
        print(json.dumps(_report(config, time.time())))
    else:
        _show(StateStore(config).peek().mood, mood_findings(config, time.time()))
    return 0


def _report(config: Config, now: float) -> dict[str, Any]:
    state = StateStore(config).peek()
    mood = state.mood
    return {
        "dims": rounded(mood.dims),
        "last_status": mood.status,
        "last_updated": None if mood.updated is None else stamp(mood.updated),
        "emotional_theme_counts": rounded(mood.themes),
        "mood_tag": mood.tag,
        "preset": config.personality.name,
        "paused": mood.paused,
        "unread": len(Buffer(config).drain(state.cursor).unread),
        "warnings": [str(finding) for finding in mood_findings(config, now) if finding.level != "ok"],
    }


def _show(mood: Mood, findings: list[Finding]) -> None:
    from rich.console import Console

    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    console.print(printable(f"{mood.status}  ({mood.tag})"), style="bold")
    for name, value in mood.dims.items():
        low, high = POLES[name]
        filled = round(value * _BAR_WIDTH)
        console.print(f"{name:<14}{value:.2f} {low:>10} ", end="")
        console.print("█" * filled + "░" * (_BAR_WIDTH - filled), style="cyan", end="")
        console.print(f" {high}")
    if mood.themes:
        themes = sorted(mood.themes, key=mood.themes.__getitem__, reverse=True)
        console.print(printable(f"themes: {', '.join(themes)}"))
    for finding in findings:
        if finding.level == "ok":
            console.print(printable(f"{finding.subject}: {finding.detail}"), style="dim")
        else:
            console.print(printable(f"warning: {finding}"), style="yellow")
