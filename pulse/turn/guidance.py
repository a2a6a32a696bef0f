"""Chooses the one thing to tell the agent about a message: a halt, then care, then how to work, then tone."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from pulse.appraisal.speech import own_words
from pulse.base.clock import MINUTE
from pulse.config import Config
from pulse.hosts.host import Host
from pulse.store.care import Care, CareStore
from pulse.store.sessions import Session
from pulse.turn import care, wording
from pulse.turn.events import Answer, Incoming
from pulse.turn.jobs import ENCODER_SECONDS, Jobs
from pulse.turn.understanding import Understanding, understand

if TYPE_CHECKING:
    from pulse.appraisal.offline import Reading

# Time to read what the agent did, try it out, and come back.
_AFTER_WORK = 30 * MINUTE
# For this long after someone's distress, laughter in the same room may be at their expense.
_HUSH = 15 * MINUTE


class Guide:
    """For one message. With `is_new` off, as for an edit, it changes nothing that the router remembers."""

    def __init__(self, config: Config, host: Host, jobs: Jobs, event: Incoming, *, is_new: bool) -> None:
        self._config, self._host, self._attempt = config, host, jobs.attempt
        self._event, self._is_new = event, is_new
        self._settings = config.settings_in(host.name, event.channel)
        self._names = (*config.names, *event.agent_names)

    def answer(self, session: Session, now: float) -> Answer:
        if not (self._settings.mood or self._settings.router):
            return _answer(_halt_note(session))
        speech = own_words(self._event.text, self._names)
        reading = None
        if self._settings.encoder and speech.text:
            reading = self._attempt("encoder", self._read, None, seconds=ENCODER_SECONDS)
        after_work = 0 <= now - session.worked_at < _AFTER_WORK
        message = understand(
            self._event.text, speech.text, reading, only_work=self._host.only_work, after_work=after_work
        )
        is_for_agent = speech.to_agent or self._host.only_work

        # If the store fails, this message alone still decides.
        owed = self._attempt("care", partial(self._care, message, now), care.after(None, message, now))
        work = None
        if self._settings.router and is_for_agent and not message.is_hurting:
            # While care lasts nothing is treated as work, but "stop" must still stop the agent.
            routed = message._replace(is_work=False) if owed else message
            work = self._attempt("router", partial(self._work, routed, now), None)
        instruction, routing = (
            (work["guidance"]["system_prompt_addendum"], work["routing"]) if work else ("", {})
        )

        if owed:
            caring = wording.for_care(owed, message, private=self._event.private)
            return _answer(_halt_note(session, brief=True), instruction, caring, routing=routing)
        if work or session.halt_cause:
            return _answer(_halt_note(session), instruction, routing=routing)
        if self._settings.mood and is_for_agent:
            return _answer(self._attempt("reaction", partial(self._tone, message, now), ""))
        return Answer()

    def _read(self) -> "Reading":
        from pulse.appraisal.offline import read

        return read(self._event.text, terms=self._config.terms, names=self._names)

    def _care(self, message: Understanding, now: float) -> Care | None:
        """Where the host names no author, the conversation stands for the person."""
        person = self._event.author or f"{self._host.name}\0{self._event.session}"
        change = partial(
            care.after, message=message, now=now, private=self._event.private, is_new=self._is_new
        )
        store = CareStore(self._config.paths)
        owed = store.update(person, change)
        if self._event.author and not self._event.private and message.is_in_distress:
            store.update(self._room(), lambda _: Care(now))
        return owed

    def _room(self) -> str:
        """The key under which the time of the last distress in this room is kept, with no word of whose."""
        return f"{self._host.name}\0room\0{self._event.channel or self._event.session}"

    def _work(self, message: Understanding, now: float) -> dict[str, Any] | None:
        """The router's contract, if this is work and the router has something to say of it."""
        from pulse.libraries import router
        from pulse.turn.routing import Conversations

        event = self._event
        # In a coding host, a pasted log or a file's @name is part of what the router should see.
        text = event.text if self._host.only_work else message.text
        payload = {"message": text, "mode_scores": dict(message.mode_scores)}
        if not text:
            return None
        if message.is_work and self._is_new:
            session = f"{self._host.name}:{event.session}"
            contract = Conversations(self._config).route(session, payload, now, author=event.author)
        else:
            contract = router.host(payload)
        # A plain "stop" is obeyed whether or not it reads as work.
        interrupts = contract["routing"]["queue_mode"] == "interrupt" and "playfulness" not in message.themes
        return contract if contract["overlay_prompt"] and (message.is_work or interrupts) else None

    def _tone(self, message: Understanding, now: float) -> str:
        from pulse.store.state import StateStore

        author = self._event.author
        speaker = StateStore(self._config).peek().mood.person(author) if author else None
        distress = CareStore(self._config.paths).document(self._room()).peek()
        hushed = distress is not None and abs(now - distress.hurt_at) < _HUSH
        return wording.for_tone(message, speaker.standing(now) if speaker else None, hushed=hushed)


def _answer(*parts: str, routing: Mapping[str, Any] | None = None) -> Answer:
    return Answer(guidance=wording.guidance(parts), routing=routing or {})


def _halt_note(session: Session, *, brief: bool = False) -> str:
    if not session.halt_cause:
        return ""
    from pulse.turn import notices  # It imports the governor, which most messages do not need.

    return notices.for_next_turn(session.halt_cause, session.halt_tool, brief=brief)
