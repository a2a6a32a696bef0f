"""`pulse why`."""

import time

from pulse.base.errors import print_error, printable
from pulse.cli.arguments import Parser
from pulse.cli.prose import say
from pulse.doctor.checks import routine_findings
from pulse.owner.mood import MoodReport
from pulse.store.state import StateStore


def why(argv: list[str]) -> int:
    _, config = Parser("why").read(argv)
    now = time.time()
    report = MoodReport(config, now)
    for sentence in (*report.why(StateStore(config).records(print_error)), *report.audience_lines()):
        say(sentence)
    for finding in routine_findings(config, now):
        if finding.level != "ok":
            print(printable(f"warning: {finding}"))
    return 0
