"""Every kind of record that Pulse stores. Forgetting and pruning know them only through this list."""

from pulse.config import Config
from pulse.config.hosts import HOSTS
from pulse.store.buffer import Buffer
from pulse.store.care import CareStore
from pulse.store.conversations import ConversationStore
from pulse.store.daily_tokens import DailyTokens
from pulse.store.familiarity import FamiliarityStore
from pulse.store.history import History
from pulse.store.incidents import Incidents
from pulse.store.log import Log
from pulse.store.record import StoredRecord
from pulse.store.relationships import Relationships
from pulse.store.run_files import RunFiles
from pulse.store.sessions import Sessions, host_notes
from pulse.store.set_aside import SetAsideFiles
from pulse.store.told import ToldStore


def stored_records(config: Config) -> list[StoredRecord]:
    return [
        ConversationStore(config),
        CareStore(config.paths),
        FamiliarityStore(config.paths),
        *(Sessions(config, host) for host in HOSTS),
        *(host_notes(config.paths, host, dict) for host in HOSTS),
        RunFiles(config.paths, dict),
        Incidents(config.paths),
        DailyTokens(config),
        Buffer(config),
        History(config.paths),
        Relationships(config),
        ToldStore(config.paths),
        # These two come last, since any record above may set a damaged file aside and log why.
        SetAsideFiles(config.paths),
        Log(config.paths.log),
    ]
