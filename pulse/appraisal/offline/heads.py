"""The encoder's outputs, in the order of the weights file. Changing them means training again."""

from collections.abc import Mapping
from typing import NamedTuple

# Themes that have an output of their own.
PLAIN_THEMES = (
    *("gratitude", "praise", "affection", "playfulness", "excitement", "curiosity"),
    *("collaboration", "apology", "tiredness", "confusion", "frustration", "criticism"),
)
# Each is a probability. `harassment` tells the worse kind of `abuse` from an insult, and `distress` tells
# the worse kind of `hurting` from sadness; alone they mean nothing. `kindness` is 0.5 for an even tone.
# `retraction` takes back an apparent sorrow, and `foreign` is a language that is not supported.
HEADS = (
    *PLAIN_THEMES,
    *("abuse", "harassment", "hurting", "distress", "kindness", "work", "retraction", "foreign"),
)
# The router's modes follow the heads, and their probabilities add up to 1.
MODES = ("neutral", "urgent", "frustrated", "skeptical", "cautious", "confused", "satisfied", "exploratory")


class Scores(NamedTuple):
    """The probability of each of HEADS and of each of MODES."""

    heads: Mapping[str, float]
    modes: Mapping[str, float]
