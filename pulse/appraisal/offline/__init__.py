"""Appraise a message with no model and no network: cue tables, a linear scorer and a few rules."""

from pulse.appraisal.offline._judging import judge

__all__ = ["judge"]
