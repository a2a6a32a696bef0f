"""Reads what a person wrote, and gathers the notes for it: a crisis first, then anything else."""

from collections.abc import Mapping, Sequence
from typing import Any

from pulse.appraisal.speech import own_words
from pulse.base.clock import MINUTE
from pulse.config import Config, HostSettings
from pulse.config.hosts import Host
from pulse.store.people import CareStore
from pulse.store.sessions import Session
from pulse.turn import notes, people
from pulse.turn.events import Incoming
from pulse.turn.jobs import Jobs
from pulse.turn.people import Understanding
from pulse.turn.turn import Effects, Guidance

# A new process must first load the encoder, which takes a small machine a few seconds.
_ENCODER_SECONDS = 3.0
# Time to read what the agent did, try it out, and come back.
_AFTER_WORK = 30 * MINUTE


class Guide(Effects):
    """Guides one message, and has no other effect. Making one reads the message, which may load the encoder.

    The router remembers the message as part of `conversation`, and is shown the `history` before it.
    """

    def __init__(
        self,
        config: Config,
        host: Host,
        settings: HostSettings,
        jobs: Jobs,
        event: Incoming,
        now: float,
        conversation: str | None,
        history: Sequence[Mapping[str, str]] = (),
    ) -> None:
        self._config, self._host, self._settings, self._attempt = config, host, settings, jobs.attempt
        self._event, self._now, self._conversation, self._history = event, now, conversation, list(history)
        self._speech = own_words(event.text, (*config.names, *event.agent_names))
        self._reading = None
        if settings.encoder and (settings.mood or settings.router) and self._speech.text:
            with self._attempt("encoder", _ENCODER_SECONDS):
                from pulse.appraisal import offline

                self._reading = offline.read_speech(self._speech, config.terms)

    def guide(self, session: Session, *, is_new: bool) -> Guidance:
        """With `is_new` off, as for an edit, it changes nothing that the router remembers."""
        event, settings, now = self._event, self._settings, self._now
        only_work, after_work = self._host.only_work, 0 <= now - session.worked_at < _AFTER_WORK
        message = people.understand(
            event.text, self._speech.text, self._reading, only_work=only_work, after_work=after_work
        )

        care, is_news = people.care_after(None, message, now), False  # These stand if the store fails.
        if event.author or event.session:
            with self._attempt("care"):
                store = CareStore(self._config.paths)
                care, is_news = people.look_after(store, event, self._host.name, message, now, is_new=is_new)
        in_crisis = bool(care and care.crisis)
        of_care = notes.of_risk(care, message, private=event.private)
        if care and is_news and not of_care and (settings.mood or settings.router):
            of_care = notes.of_hurt_elsewhere(care, now)

        work = self._work(session, message, is_new=is_new, in_crisis=in_crisis)

        of_person = []
        if settings.mood and event.author and is_new:
            with self._attempt("familiarity"):
                of_person = people.meet(self._config, event.author, message, now, private=event.private)
        if in_crisis or is_news or message.is_hurting:
            of_person = []  # Someone who is hurting now needs the agent's whole attention.
        # The router's own instruction comes first, since whatever does not fit is cut from the end.
        told = sorted((*of_care, *work.notes, *of_person), key=lambda note: note.kind != "instruction")
        return work._replace(notes=tuple(told))

    def _work(self, session: Session, message: Understanding, *, is_new: bool, in_crisis: bool) -> Guidance:
        """What the router makes of it. Nothing is work in a crisis, but "stop" still stops the agent."""
        is_work = message.is_work and not in_crisis
        contract = self._contract(message, remember=is_work and is_new)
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
            told += notes.of_silence(session, self._now)
        routing = contract["routing"] if is_routed else {}
        return Guidance(tuple(told), routing, contract if is_routed or is_work else {}, failed_fixes)

    def _contract(self, message: Understanding, *, remember: bool) -> dict[str, Any] | None:
        # In a coding host, a pasted log or a file's @name is part of what the router should see.
        text = self._event.text if self._host.only_work else message.text
        is_for_agent = self._speech.to_agent or self._host.only_work
        if not (self._settings.router and text and is_for_agent) or message.is_hurting:
            return None
        payload: dict[str, Any] = {
            "message": text,
            "mode_scores": dict(message.mode_scores),
            "host_capabilities": {"include_raw_emotion": True},
        }
        with self._attempt("router"):
            from pulse.libraries import router

            if not remember:
                return router.host(payload)
            from pulse.turn.routing import Conversations

            memory, payload = Conversations(self._config), {**payload, "history": self._history}
            return memory.route(self._conversation, payload, self._now, author=self._event.author)
        return None
