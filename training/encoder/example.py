"""One labelled message."""

from collections.abc import Mapping
from typing import NamedTuple

from pulse.appraisal.offline.verdicts import PLAIN_THEMES


class Example(NamedTuple):
    """A head that `targets` leaves out is not labelled by the source, and adds nothing to the loss.

    Examples are sampled by `group`, and held out by `source`.
    """

    text: str
    targets: Mapping[str, float]
    group: str
    source: str
    mode: str | None = None


def absent(*, unknown: str = "") -> dict[str, float]:
    """Targets that say no to all that a plain message lacks, but for the heads named in `unknown`."""
    heads = (*PLAIN_THEMES, "abuse", "hurting", "retraction", "foreign")
    return {head: 0.0 for head in heads if head not in unknown.split()}
