"""Reads one message, and gathers the notes for it: a halt, then a crisis, then anything else."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pulse.appraisal.speech import own_words
from pulse.base.clock import MINUTE
from pulse.base.names import digest
from pulse.config import Config, HostSettings
from pulse.config.hosts import Host
from pulse.store.people import Care, CareStore
from pulse.store.sessions import Session
from pulse.turn import care, notes, ownership
from pulse.turn.care import Understanding, understand
from pulse.turn.events import Incoming
from pulse.turn.jobs import ENCODER_SECONDS, Jobs, job
from pulse.turn.turn import Guidance

if TYPE_CHECKING:
    from pulse.appraisal.offline import Reading

# Time to read what the agent did, try it out, and come back.
_AFTER_WORK = 30 * MINUTE


class Guide:
    """For one message, which is cleaned and read when the guide is made.

    `route` replaces the default way to ask the router, which uses the workspace's memory of the conversation.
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
        self._is_read = ownership.is_persons_speech(event)
        self._speech = own_words(event.text if self._is_read else "", (*config.names, *event.agent_names))
        self._reading = None
        if settings.encoder and (settings.mood or settings.router) and self._speech.text:
            self._reading = jobs.attempt("encoder", self._read, None, seconds=ENCODER_SECONDS)

    def advise(self, session: Session, now: float, *, is_new: bool) -> Guidance:
        """With `is_new` off, as for an edit, it changes nothing that the router remembers."""
        if not self._is_read:
            return Guidance(self._unmuted(notes.of_halt(session)), failed_fixes=session.failed_fixes)
        event, only_work = self._event, self._host.only_work
        after_work = 0 <= now - session.worked_at < _AFTER_WORK
        message = understand(
            event.text, self._speech.text, self._reading, only_work=only_work, after_work=after_work
        )
        # If the store fails, this message alone still decides.
        record, is_news = self._care(message, now, is_new) or (care.after(None, message, now), False)
        in_crisis = bool(record and record.crisis)
        told = notes.of_risk(record, message, private=event.private)
        if record and is_news and not told and (self._settings.mood or self._settings.router):
            told = notes.of_hurt_elsewhere(record, now)

        # Nothing is work for someone in pain, but "stop" must still stop the agent.
        is_work = message.is_work and not (in_crisis or message.is_hurting)
        contract: dict[str, Any] = {}
        if self._settings.router and (self._speech.to_agent or only_work) and not message.is_hurting:
            contract = self._contract(message, now, remember=is_work and is_new) or {}
        routing = contract.get("routing", {})
        interrupts = routing.get("queue_mode") == "interrupt" and "playfulness" not in message.themes
        asks_if_there = notes.asks_if_there(contract, message)
        shows_need = contract.get("overlay_prompt") and (
            asks_if_there or contract["route_reasons"] != ["stall_risk"]
        )
        is_routed = bool(shows_need) and (is_work or interrupts)

        needs = notes.sure_needs(contract) if is_routed and not asks_if_there else {}
        failed_fixes = session.failed_fixes + is_new if "failed_fix" in needs else 0
        if is_routed and self._settings.router == "always":
            told.insert(0, notes.of_contract(contract))
        elif not in_crisis:
            told += notes.of_needs(needs, failed_fixes)
        if asks_if_there and not in_crisis:
            told += notes.of_silence(session, now)
        if self._settings.mood and event.author and is_new:
            of_person = self._meet(event.author, message, now) or []
            # Someone who is hurting now needs the agent's whole attention.
            told += [] if in_crisis or is_news or message.is_hurting else of_person
        return Guidance(
            self._unmuted(notes.of_halt(session, brief=bool(self._unmuted(told))) + told),
            routing if is_routed else {},
            contract if is_routed or is_work else {},
            failed_fixes,
        )

    def _unmuted(self, told: list[notes.Note]) -> tuple[notes.Note, ...]:
        return tuple(note for note in told if note.kind not in self._config.muted)

    def _read(self) -> "Reading":
        from pulse.appraisal import offline

        return offline.read_speech(self._speech, self._config.terms)

    @job("care")
    def _care(self, message: Understanding, now: float, is_new: bool) -> tuple[Care | None, bool] | None:
        """The person's record, and whether it is news in this conversation.

        Where the host names no author, the conversation stands for the person.
        """
        event = self._event
        if not (event.author or event.session):
            return None
        conversation = f"{self._host.name}\0{event.session}"
        record, is_news = None, False

        def change(old: Care | None) -> Care | None:
            nonlocal record, is_news
            new = care.after(old, message, now, private=event.private, is_new=is_new)
            record = care.shared_with(new, digest(conversation), private=event.private)
            is_news = record != new and not message.is_hurting
            # A lapsed record is left for pruning, since it may be the clock that is wrong.
            return old if record is None and old is not None and care.has_lapsed(old, now) else record

        CareStore(self._config.paths).update(event.author or conversation, change)
        return record, is_news

    @job("familiarity")
    def _meet(self, author: str, message: Understanding, now: float) -> list[notes.Note]:
        from pulse.turn.familiarity import meet

        return meet(self._config, author, message, now, private=self._event.private)

    @job("router")
    def _contract(self, message: Understanding, now: float, *, remember: bool) -> dict[str, Any] | None:
        from pulse.libraries import router

        # In a coding host, a pasted log or a file's @name is part of what the router should see.
        text = self._event.text if self._host.only_work else message.text
        if not text:
            return None
        payload = {
            "message": text,
            "mode_scores": dict(message.mode_scores),
            "host_capabilities": {"include_raw_emotion": True},
        }
        return self._route(payload, now) if remember else router.host(payload)

    def _route_in_conversation(self, payload: dict[str, Any], now: float) -> dict[str, Any]:
        from pulse.turn.routing import Conversations

        session = f"{self._host.name}:{self._event.session}"
        return Conversations(self._config).route(session, payload, now, author=self._event.author)
