"""The former name of `Appearance`."""

from pulse.presence.appearance import Appearance

Shown = Appearance
