"""Every kind of record that Pulse stores. Forgetting and pruning know them only through this list."""

from pulse.config import Config
from pulse.store.buffer import Buffer
from pulse.store.conversations import ConversationStore
from pulse.store.history import History
from pulse.store.log import Log
from pulse.store.record import StoredRecord
from pulse.store.relationships import Relationships
from pulse.store.set_aside import SetAsideFiles


def stored_records(config: Config) -> list[StoredRecord]:
    return [
        ConversationStore(config),
        Buffer(config),
        History(config.paths),
        Relationships(config),
        # These two come last, since any record above may set a damaged file aside and log why.
        SetAsideFiles(config.paths),
        Log(config.paths.log),
    ]
