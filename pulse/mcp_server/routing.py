"""The contract that `route_turn` returns: the router's, unless the person is hurting or at risk."""

from collections.abc import Mapping, Sequence
from typing import Any

from pulse.config import Config, HostSettings
from pulse.hosts.host import Host
from pulse.libraries import router
from pulse.store.pruning import prune_a_little
from pulse.store.sessions import Session
from pulse.turn import notes, telling
from pulse.turn.events import Incoming
from pulse.turn.guidance import Guide
from pulse.turn.jobs import Jobs
from pulse.turn.routing import Conversations
from pulse.turn.turn import Effects, Guidance, take_turn

# An agent that asks how to work on a turn takes it for work. Nothing is buffered, and no run is governed.
_HOST = Host("mcp", only_work=True)
_SETTINGS = HostSettings(mood=False, router="always", governor="off", encoder=True)
# The router finds no need in this, so its contract has every field and asks for nothing.
_PLAIN_TURN = {"message": "hello"}


def contract_for(
    config: Config,
    text: str,
    history: Sequence[Mapping[str, str]],
    now: float,
    *,
    session: str | None,
    author: str | None,
) -> dict[str, Any]:
    def route(payload: dict[str, Any], now: float) -> dict[str, Any]:
        return Conversations(config).route(session, {**payload, "history": history}, now, author=author)

    event = Incoming(session or "", text, author=author, private=True)
    jobs = Jobs(config, _HOST.name)
    guide = Guide(config, _HOST, _SETTINGS, jobs, event, route)

    class OnlyGuidance(Effects):
        def guide(self, session: Session, *, is_new: bool) -> Guidance:
            return guide.advise(session, now, is_new=is_new)

    guidance = take_turn(Session(), event, now, _HOST, _SETTINGS, OnlyGuidance()).guidance
    contract = dict(guidance.contract or {**router.host(_PLAIN_TURN), "response_constraints": []})
    if "instruction" in config.muted:
        contract.update(guidance=router.host(_PLAIN_TURN)["guidance"], overlay_prompt="")
    given = [notes.of_contract(contract)] if contract["overlay_prompt"] else []
    if any(note.kind in ("crisis", "risk") for note in guidance.notes):
        given = list(guidance.notes)
        told = " ".join(note.text for note in given)
        contract["guidance"] = {**contract["guidance"], "tone": "gentle", "system_prompt_addendum": told}
        contract["overlay_prompt"] = told
    texts = (contract["guidance"]["system_prompt_addendum"], contract["overlay_prompt"])
    words = "\n".join(dict.fromkeys(texts)) if given else ""
    jobs.attempt(
        "told", lambda: telling.record(config.paths, _HOST.name, event, Session(), words, given, now), None
    )
    prune_a_little(config, now)
    del contract["memory"]  # It is for a caller that stores the conversation itself.
    contract.pop("diagnostics", None)
    return contract
