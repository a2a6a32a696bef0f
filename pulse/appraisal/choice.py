"""Picks the appraiser that the settings call for."""

from typing import NamedTuple

from pulse.appraisal.batch import Appraiser, Batch, OfflineAppraiser
from pulse.config import Config
from pulse.config.credentials import Endpoint
from pulse.mood.verdict import Appraisal
from pulse.store.usage import UsageStore


class Appraisers(NamedTuple):
    """The one that the settings call for, and the one for whatever it has no calls left for."""

    chosen: Appraiser
    offline: Appraiser

    @classmethod
    def of(cls, config: Config, endpoint: Endpoint | None, *, persist: bool) -> "Appraisers":
        return cls(*(choose_appraiser(config, one, persist=persist) for one in (endpoint, None)))


def choose_appraiser(config: Config, endpoint: Endpoint | None, *, persist: bool) -> Appraiser:
    """`persist` records the model's calls and failures in the workspace, and needs the beat's lock."""
    if endpoint is None:
        return _Configured(OfflineAppraiser(), config)
    from pulse.appraisal.model.appraiser import ModelAppraiser

    usage = UsageStore(config.paths, persist=persist)
    return _Configured(ModelAppraiser(endpoint, config.model, usage), config)


class _Configured(NamedTuple):
    """Gives every batch the owner's terms and the agent's names, so that no caller can forget them."""

    appraiser: Appraiser
    config: Config

    def appraise(self, batch: Batch) -> Appraisal:
        return self.appraiser.appraise(batch._replace(terms=self.config.terms, names=self.config.names))
