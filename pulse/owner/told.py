"""What the agent was told: the recent notes and warnings, and each audience's mood text as it stands."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from pulse.base.errors import printable
from pulse.base.message import Place
from pulse.base.names import conversation_name, person_name, shown_id
from pulse.config import Config
from pulse.config.hosts import HOSTS
from pulse.config.schema import NOTE_SWITCHES
from pulse.owner.mood import Naming
from pulse.store.sessions import Sessions
from pulse.store.state import StateStore
from pulse.store.told import KEEP_DAYS, Told, ToldStore, turn_tally
from pulse.turn.mood_text import text_in

# No host can send this as an id, so it stands for a person or a room that the mood does not know.
_STRANGER = "\0"
_WITHOUT_A_SWITCH = {
    "crisis": "It is always on.",
    "stop": "To halt nothing, set `hosts.{host}.governor` to `watch`.",
    "repeat": "It stops when the notes that it repeats are off.",
}

_Json = dict[str, Any]


def short_title(title: str) -> str:
    return shown_id(title) if shown_id(title) == title != "" else conversation_name(title, "")


def personas_in_use(config: Config) -> list[bool]:
    """Whether the hosts in use have a persona of their own, which leaves a preset's voice out."""
    in_use = (
        host
        for name, host in HOSTS.items()
        if config.hosts[name].mood and Sessions(config, name).last_heard()
    )
    personas = sorted({host.has_persona for host in in_use}) or [False]
    return personas if config.personality.voice else personas[:1]


class ToldReport:
    """It changes no file. The default ways of naming a person and a place are safe for an agent to read."""

    def __init__(
        self,
        config: Config,
        now: float,
        naming: Naming = person_name,
        title: Callable[[str], str] = short_title,
    ) -> None:
        self._config, self._now, self._naming, self._title = config, now, naming, title
        self._state = StateStore(config).peek()
        self.turns = turn_tally(config.paths).counts(now, KEEP_DAYS)

    @property
    def summary(self) -> str:
        total = sum(self.turns.values())
        return f"In the last {KEEP_DAYS} days, {self.turns['nothing']:,} of {total:,} turn(s) got no note."

    def entries(self) -> list[_Json]:
        """Oldest first."""
        return [self._entry(told) for told in ToldStore(self._config.paths).recent(self._now)]

    def moods(self) -> list[_Json]:
        """Each different mood text, with the audiences that get it. It is empty if no host takes the mood."""
        if not any(settings.mood for settings in self._config.hosts.values()):
            return []
        audiences: dict[str, list[str]] = {}
        personas = personas_in_use(self._config)
        for has_persona in personas:
            note = ", beside a host's persona" if has_persona and len(personas) > 1 else ""
            for audience, text in self._mood_texts(has_persona):
                audiences.setdefault(text, []).append(audience + note)
        return [{"audiences": names, "text": text} for text, names in audiences.items()]

    def _mood_texts(self, has_persona: bool) -> Iterator[tuple[str, str]]:
        config, state = self._config, self._state
        text_for = partial(text_in, config, state, has_persona=has_persona)
        yield "a prompt that names no place", text_for(None, None)
        yield "a new room", text_for(Place(_STRANGER), _STRANGER)
        yield "a new private chat", text_for(Place(_STRANGER, True, _STRANGER), _STRANGER)
        for place, audience in reversed(list(state.audiences.items())):
            if config.mood_is_off_in(place.name):
                continue
            where = self._title(place.name) if place.name else "unnamed"
            if place.private:
                who = self._person(place.author) or where
                yield f"private chat ({who})", text_for(place, place.author)
                continue
            usual = text_for(place, _STRANGER)
            yield f"room ({where})", usual
            # Anger and tenderness are shown only to the person who stirred them.
            for author in (*audience.mood.people, None):
                if (text := text_for(place, author)) != usual:
                    yield f"room ({where}), to {self._person(author) or 'someone with no id'}", text

    def _entry(self, told: Told) -> _Json:
        return {
            "at": told.at,
            "host": shown_id(told.host),
            "conversation": self._title(told.conversation),
            "private": told.private,
            "person": self._person(told.author, told.name),
            "words": "\n".join(map(printable, told.words.split("\n"))),
            "notes": [
                {"kind": kind, "reading": printable(reading), "turn_off": self._how_to_turn_off(kind, told)}
                for kind, reading in told.readings.items()
            ],
        }

    def _person(self, author: str | None, name: str | None = None) -> str | None:
        known = self._state.mood.person(author)
        name = name or (known.name if known else None)
        return self._naming(author or "", name) if author or name else None

    def _how_to_turn_off(self, kind: str, told: Told) -> str:
        if kind in self._config.muted:
            return "It is off now."
        if kind in NOTE_SWITCHES:
            return f'To turn it off, merge `"notes": {{"{kind}": false}}` into config.json.'
        return _WITHOUT_A_SWITCH.get(kind, "").format(host=shown_id(told.host))


def whereabouts(entry: _Json, shown: Callable[[str], str] = str) -> str:
    """Such as `openclaw, general, to Ada`."""
    place = f"{shown(entry['conversation'])}{' (private)' if entry['private'] else ''}"
    person = entry["person"] and f"to {shown(entry['person'])}"
    return ", ".join(filter(None, (entry["host"], place, person)))
