"""Chooses the one thing to tell the agent about a message: a halt, then care, then how to work, then tone."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pulse.appraisal.speech import own_words
from pulse.base.clock import MINUTE
from pulse.config import Config, HostSettings
from pulse.hosts.host import Host
from pulse.store.care import Care, CareStore
from pulse.store.sessions import Session
from pulse.turn import care, notices, ownership, wording
from pulse.turn.events import Incoming
from pulse.turn.jobs import ENCODER_SECONDS, Jobs, job
from pulse.turn.turn import Guidance
from pulse.turn.understanding import Understanding, understand

if TYPE_CHECKING:
    from pulse.appraisal.offline import Reading

# Time to read what the agent did, try it out, and come back.
_AFTER_WORK = 30 * MINUTE
# For this long after someone's distress, laughter in the same room may be at their expense.
_HUSH = 15 * MINUTE


class Guide:
    """For one message, which is cleaned and read when the guide is made.

    `route` stands in for the router with the workspace's memory of this conversation.
    """

    def __init__(
        self,
        config: Config,
        host: Host,
        settings: HostSettings,
        jobs: Jobs,
        event: Incoming,
        route: Callable[[dict[str, Any], float], dict[str, Any]] | None = None,
    ) -> None:
        self.jobs = jobs
        self._config, self._host, self._settings, self._event = config, host, settings, event
        self._route = route or self._route_in_conversation
        self._is_read = (settings.mood or settings.router) and ownership.is_persons_speech(event)
        self._speech = own_words(event.text if self._is_read else "", (*config.names, *event.agent_names))
        self._reading = None
        if settings.encoder and self._speech.text:
            self._reading = jobs.attempt("encoder", self._read, None, seconds=ENCODER_SECONDS)

    def advise(self, session: Session, now: float, *, is_new: bool) -> Guidance:
        """With `is_new` off, as for an edit, it changes nothing that the router remembers."""
        if not self._is_read:
            return Guidance(wording.guidance([_halt_note(session)]))
        event, only_work = self._event, self._host.only_work
        after_work = 0 <= now - session.worked_at < _AFTER_WORK
        message = understand(
            event.text, self._speech.text, self._reading, only_work=only_work, after_work=after_work
        )
        is_for_agent = self._speech.to_agent or only_work

        # If the store fails, this message alone still decides.
        owed = self._care(message, now, is_new) or care.after(None, message, now)
        # While care lasts nothing is treated as work, but "stop" must still stop the agent.
        is_work = message.is_work and not owed
        contract: dict[str, Any] = {}
        if self._settings.router and is_for_agent and not message.is_hurting:
            contract = self._contract(message, now, remember=is_work and is_new) or {}
        routing = contract.get("routing", {})
        interrupts = routing.get("queue_mode") == "interrupt" and "playfulness" not in message.themes
        is_routed = bool(contract.get("overlay_prompt")) and (is_work or interrupts)
        instruction = contract["guidance"]["system_prompt_addendum"] if is_routed else ""

        caring = wording.for_care(owed, message, private=event.private) if owed else ""
        parts = [_halt_note(session, brief=bool(owed)), instruction, caring]
        if not any(parts) and self._settings.mood and is_for_agent:
            parts = [self._tone(message, now) or ""]
        return Guidance(
            wording.guidance(parts),
            routing if is_routed else {},
            caring,
            contract if is_routed or not owed else {},
        )

    def _read(self) -> "Reading":
        from pulse.appraisal import offline

        return offline.read_speech(self._speech, self._event.text, terms=self._config.terms)

    @job("care")
    def _care(self, message: Understanding, now: float, is_new: bool) -> Care | None:
        """Where the host names no author, the conversation stands for the person."""
        event, store = self._event, CareStore(self._config.paths)
        if not (event.author or event.session):
            return None
        owed = store.update(
            event.author or f"{self._host.name}\0{event.session}",
            lambda old: care.after(old, message, now, private=event.private, is_new=is_new),
        )
        if event.author and not event.private and message.is_in_distress:
            store.update(self._room(), lambda _: Care(now))
        return owed

    def _room(self) -> str:
        """The key under which the time of the last distress in this room is kept, with no word of whose."""
        return f"{self._host.name}\0room\0{self._event.channel or self._event.session}"

    @job("router")
    def _contract(self, message: Understanding, now: float, *, remember: bool) -> dict[str, Any] | None:
        from pulse.libraries import router

        # In a coding host, a pasted log or a file's @name is part of what the router should see.
        text = self._event.text if self._host.only_work else message.text
        if not text:
            return None
        payload = {"message": text, "mode_scores": dict(message.mode_scores)}
        return self._route(payload, now) if remember else router.host(payload)

    def _route_in_conversation(self, payload: dict[str, Any], now: float) -> dict[str, Any]:
        from pulse.turn.routing import Conversations

        session = f"{self._host.name}:{self._event.session}"
        return Conversations(self._config).route(session, payload, now, author=self._event.author)

    @job("reaction")
    def _tone(self, message: Understanding, now: float) -> str:
        from pulse.store.state import StateStore

        author = self._event.author
        speaker = StateStore(self._config).peek().mood.person(author) if author else None
        distress = CareStore(self._config.paths).document(self._room()).peek()
        hushed = distress is not None and abs(now - distress.hurt_at) < _HUSH
        return wording.for_tone(message, speaker.standing(now) if speaker else None, hushed=hushed)


def _halt_note(session: Session, *, brief: bool = False) -> str:
    if not session.halt_cause:
        return ""
    return notices.for_next_turn(session.halt_cause, session.halt_tool, brief=brief)
