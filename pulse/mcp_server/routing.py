"""The contract that `route_turn` returns: the router's, unless the person is hurting."""

from collections.abc import Mapping, Sequence
from typing import Any

from pulse.appraisal import offline
from pulse.appraisal.speech import own_words
from pulse.config import Config
from pulse.libraries import router
from pulse.store.care import CareStore
from pulse.store.log import Log
from pulse.store.pruning import prune_a_little
from pulse.turn import care, wording
from pulse.turn.routing import Conversations
from pulse.turn.understanding import Understanding, understand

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
    message = _understand(config, text)
    if person := author or (session and f"mcp\0{session}"):
        owed = CareStore(config.paths).update(person, lambda owed: care.after(owed, message, now))
    else:
        owed = care.after(None, message, now)

    if owed:
        instruction = wording.for_care(owed, message)
        contract = {**router.host(_PLAIN_TURN), "overlay_prompt": instruction, "response_constraints": []}
        contract["guidance"] = {
            **contract["guidance"],
            "tone": "gentle",
            "system_prompt_addendum": instruction,
        }
    else:
        payload = {"message": text, "history": history, "mode_scores": dict(message.mode_scores)}
        contract = Conversations(config).route(session, payload, now, author=author)
    prune_a_little(config, now)
    del contract["memory"]  # It is for a caller that stores the conversation itself.
    return contract


def _understand(config: Config, text: str) -> Understanding:
    words, reading = own_words(text, config.names).text, None
    if words:
        try:
            reading = offline.read(text, terms=config.terms, names=config.names)
        except offline.EncoderError as error:
            Log(config.paths.log).warn(f"mcp: {error}")
    return understand(text, words, reading, only_work=False, after_work=False)
