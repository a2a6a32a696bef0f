"""The people in `pulse_state.json` and in its spare copy."""

from collections.abc import Iterator

from pulse.config import Config
from pulse.mood.state import Audiences
from pulse.mood.status import own_status
from pulse.store.identity import Identity
from pulse.store.record import StoredRecord
from pulse.store.state import StateStore
from pulse.store.state_format import State


class Relationships(StoredRecord):
    """The mood keeps only the people seen most recently, so there is nothing to prune."""

    label = "relationship(s)"

    def __init__(self, config: Config) -> None:
        self._store, self._personality = StateStore(config), config.personality

    def people(self) -> Iterator[tuple[str | None, str | None]]:
        state = self._store.peek()
        yield from ((author, person.name) for author, person in state.mood.people.items())
        yield from ((place.author, place.name) for place in state.audiences if place.private)

    def forget(self, person: Identity) -> int:
        with self._store.locked():
            state = self._store.load()
            relationships = sum(map(person.has_id, state.mood.people))
            for author in filter(person.has_id, _every_id(state)):
                state = state.without(author)
            state = state._replace(
                audiences=_not_named_for(person, state.audiences),
                undo=state.undo
                and state.undo._replace(audiences=_not_named_for(person, state.undo.audiences)),
            )
            if person.is_named_in(state.mood.status):  # A model may have written it.
                status = own_status(state.mood, self._personality)
                state = state._replace(mood=state.mood._replace(status=status))
            self._store.save(state)
        return relationships


def _not_named_for(person: Identity, audiences: Audiences) -> Audiences:
    return {place: audience for place, audience in audiences.items() if not person.is_named_in(place.name)}


def _every_id(state: State) -> set[str]:
    ids = set(state.mood.people)
    if state.last_record:
        ids |= {*state.last_record.people, *state.last_record.movers}
    if state.undo:
        ids |= {*state.undo.before.people}
    for audiences in (state.audiences, state.undo.audiences if state.undo else {}):
        for place, audience in audiences.items():
            ids |= {*filter(None, (place.author, *audience.sorrows)), *audience.mood.people}
    return ids
