"""Picks the appraiser that the settings call for."""

from pulse.appraisal.batch import Appraiser, OfflineAppraiser
from pulse.config import Config
from pulse.config.credentials import Endpoint
from pulse.store.model_usage import UsageStore


def choose_appraiser(config: Config, endpoint: Endpoint | None, *, persist: bool) -> Appraiser:
    """`persist` records the model's calls and failures in the workspace, and needs the beat's lock."""
    if endpoint is None:
        return OfflineAppraiser()
    from pulse.appraisal.model.appraiser import ModelAppraiser

    return ModelAppraiser(endpoint, config.model, UsageStore(config.paths, persist=persist))
