"""`pulse why`."""

import time

from pulse.base.errors import print_error, printable
from pulse.cli.arguments import Parser
from pulse.cli.prose import say
from pulse.doctor.mood import mood_findings
from pulse.mood.reasons import reasons
from pulse.store.state import StateStore


def why(argv: list[str]) -> int:
    _, config = Parser("why").read(argv)
    store, now = StateStore(config), time.time()
    for sentence in reasons(store.peek().mood, store.records(print_error), config.personality, now):
        say(printable(sentence))
    for finding in mood_findings(config, now):
        if finding.level != "ok":
            print(printable(f"warning: {finding}"))
    return 0
