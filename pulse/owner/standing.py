"""Where one person stands with the agent, as `/mood` tells that person."""

from pulse.config import Config
from pulse.mood.people import stored_id
from pulse.store.familiarity import FamiliarityStore
from pulse.store.state import StateStore

_REGARD = {
    "close": "I feel close to you.",
    "friendly": "I am fond of you.",
    "wary": "I am a little wary of you, which kind words or time will mend.",
    "cool": "I am keeping my distance from you, which kind words or time will mend.",
}


def standing(config: Config, author: str | None, now: float, *, private: bool) -> list[str]:
    """Sentences, and none for a stranger. Private talk moves regard too, so a room is never told of that."""
    said = []
    if visits := FamiliarityStore(config.paths).visits(author, private=private):
        if visits.is_regular:
            title = "a friend" if visits.is_friend else "a regular"
            said.append(f"You are {title}: we have talked on {visits.days} days.")
        else:
            said.append("I am still getting to know you.")
    if author and private:
        people = StateStore(config).peek().mood.people
        if (person := people.get(stored_id(people, author))) and person.standing(now) in _REGARD:
            said.append(_REGARD[person.standing(now)])
    return said
