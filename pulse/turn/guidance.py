"""Reads what a person wrote, and gathers the notes for it: a crisis first, then anything else."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pulse.appraisal.speech import own_words
from pulse.base.clock import MINUTE
from pulse.config import Config, HostSettings
from pulse.config.hosts import Host
from pulse.store.people import Care, CareStore
from pulse.store.sessions import Session
from pulse.turn import care, notes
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
        self._speech = own_words(event.text, (*config.names, *event.agent_names))
        self._reading = None
        if settings.encoder and (settings.mood or settings.router) and self._speech.text:
            self._reading = jobs.attempt("encoder", self._read, None, seconds=ENCODER_SECONDS)

    def advise(self, session: Session, now: float, *, is_new: bool) -> Guidance:
        """With `is_new` off, as for an edit, it changes nothing that the router remembers."""
        event, settings = self._event, self._settings
        after_work = 0 <= now - session.worked_at < _AFTER_WORK
        message = understand(
            event.text,
            self._speech.text,
            self._reading,
            only_work=self._host.only_work,
            after_work=after_work,
        )
        # If the store fails, this message alone still decides.
        record, is_news = self._care(message, now, is_new) or (care.after(None, message, now), False)
        in_crisis = bool(record and record.crisis)
        of_care = notes.of_risk(record, message, private=event.private)
        if record and is_news and not of_care and (settings.mood or settings.router):
            of_care = notes.of_hurt_elsewhere(record, now)

        work = self._work(session, message, now, is_new=is_new, in_crisis=in_crisis)

        of_person = []
        if settings.mood and event.author and is_new:
            of_person = self._meet(event.author, message, now) or []
        if in_crisis or is_news or message.is_hurting:
            of_person = []  # Someone who is hurting now needs the agent's whole attention.
        # The router's own instruction comes first, since whatever does not fit is cut from the end.
        told = sorted((*of_care, *work.notes, *of_person), key=lambda note: note.kind != "instruction")
        return work._replace(notes=tuple(told))

    def _work(
        self, session: Session, message: Understanding, now: float, *, is_new: bool, in_crisis: bool
    ) -> Guidance:
        """What the router makes of it. Nothing is work in a crisis, but "stop" still stops the agent."""
        is_work = message.is_work and not in_crisis
        contract = self._contract(message, now, remember=is_work and is_new)
        if not contract:
            return Guidance()
        interrupts = contract["routing"]["queue_mode"] == "interrupt" and "playfulness" not in message.themes
        asks_if_there = notes.asks_if_there(contract, message)
        shows_need = contract["overlay_prompt"] and (
            asks_if_there or contract["route_reasons"] != ["stall_risk"]
        )
        is_routed = shows_need and (is_work or interrupts)

        needs = notes.sure_needs(contract) if is_routed and not asks_if_there else {}
        failed_fixes = session.failed_fixes + is_new if "failed_fix" in needs else 0
        told = []
        if is_routed and self._settings.router == "always":
            told = [notes.of_contract(contract)]
        elif not in_crisis:
            told = notes.of_needs(needs, failed_fixes)
        if asks_if_there and not in_crisis:
            told += notes.of_silence(session, now)
        routing = contract["routing"] if is_routed else {}
        return Guidance(tuple(told), routing, contract if is_routed or is_work else {}, failed_fixes)

    def _read(self) -> "Reading":
        from pulse.appraisal import offline

        return offline.read_speech(self._speech, self._config.terms)

    @job("care")
    def _care(self, message: Understanding, now: float, is_new: bool) -> tuple[Care | None, bool] | None:
        if not (self._event.author or self._event.session):
            return None
        store = CareStore(self._config.paths)
        return care.look_after(store, self._event, self._host.name, message, now, is_new=is_new)

    @job("familiarity")
    def _meet(self, author: str, message: Understanding, now: float) -> list[notes.Note]:
        from pulse.turn.familiarity import meet

        return meet(self._config, author, message, now, private=self._event.private)

    @job("router")
    def _contract(self, message: Understanding, now: float, *, remember: bool) -> dict[str, Any] | None:
        only_work = self._host.only_work
        # In a coding host, a pasted log or a file's @name is part of what the router should see.
        text = self._event.text if only_work else message.text
        if (
            not (self._settings.router and text and (self._speech.to_agent or only_work))
            or message.is_hurting
        ):
            return None
        from pulse.libraries import router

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
