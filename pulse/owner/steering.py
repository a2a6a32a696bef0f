"""Changes that the owner makes to the mood. None moves the read cursor."""

from collections.abc import Callable

from pulse.base.clock import BEAT
from pulse.base.errors import InputError
from pulse.config import Config
from pulse.mood import Dims, clamp
from pulse.mood.engine import drift, express, set_dimensions
from pulse.mood.state import Mood, Record, State, Undo
from pulse.store.state import StateStore


class Steering:
    def __init__(self, config: Config, now: float) -> None:
        self._store, self._personality, self._now = StateStore(config), config.personality, now

    def set(self, dims: Dims) -> Record:
        def change(state: State) -> State:
            set_by_owner = tuple(dict.fromkeys((*state.mood.set_by_owner, *dims)))
            return self._placed(state, state.mood._replace(set_by_owner=set_by_owner), dims)

        return self._commit("set", change)

    def reset(self) -> Record:
        """Back to the baseline, with no emotions or themes. Relationships are kept."""

        def change(state: State) -> State:
            rest = self._personality.baseline
            dims = {**rest, "energy": clamp(rest["energy"] + state.mood.rhythm, 0, 1)}
            return self._placed(state, state.mood._replace(themes={}, set_by_owner=()), dims)

        return self._commit("reset", change)

    def undo(self) -> Record:
        """Take back the last set, reset, or beat that moved the mood. Its messages stay read."""

        def change(state: State) -> State:
            if state.undo is None:
                raise InputError("there is no change to undo")
            mood = self._up_to_date(state.undo.applied_to(state.mood))
            audiences = {**state.audiences, **state.undo.audiences}
            return state._replace(
                mood=express(mood, self._personality, self._now), audiences=audiences, undo=None
            )

        return self._commit("undo", change)

    def pause(self) -> Record:
        return self._commit("pause", lambda state: state._replace(mood=state.mood._replace(paused=True)))

    def resume(self) -> Record:
        return self._commit("resume", lambda state: state._replace(mood=state.mood._replace(paused=False)))

    def _commit(self, verb: str, change: Callable[[State], State]) -> Record:
        with self._store.locked():
            state = self._store.load()
            state = change(state._replace(mood=self._up_to_date(state.mood)))
            return self._store.commit(state, Record.of(state.mood, verb, self._now))

    def _placed(self, state: State, mood: Mood, dims: Dims) -> State:
        mood = set_dimensions(mood, dims, self._personality, self._now)
        return state._replace(mood=mood, audiences={}, undo=Undo(self._now, state.mood, state.audiences))

    def _up_to_date(self, mood: Mood) -> Mood:
        """The mood drifted to now. Under a beat's time is ignored, so that values just set stay exact."""
        if mood.updated is not None and 0 <= self._now - mood.updated < BEAT:
            return mood._replace(updated=self._now)
        return drift(mood, self._personality, self._now)
