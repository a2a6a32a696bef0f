"""`make stress` sets PULSE_STRESS=full. `make test` runs the same tests in their short form."""

import os

FULL = os.environ.get("PULSE_STRESS") == "full"


def scaled(short, full):
    return full if FULL else short
