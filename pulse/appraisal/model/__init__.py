"""Appraisal by a model behind an OpenAI-compatible URL. Nothing that it says is trusted.

Whatever it does not judge is appraised offline, with the reason.
"""

import time
from collections.abc import Mapping, Sequence

from pulse.appraisal.batch import Batch
from pulse.appraisal.model.failure import Kind, ModelError
from pulse.appraisal.model.prompt import WINDOW, build_prompt
from pulse.appraisal.model.reply import parse_reply, vet_status
from pulse.base.clock import span
from pulse.base.message import Message
from pulse.base.names import digest
from pulse.config import ModelSettings
from pulse.config.credentials import Endpoint
from pulse.mood.verdict import Appraisal, Verdict
from pulse.store.usage import Usage, UsageStore


class ModelAppraiser:
    def __init__(self, endpoint: Endpoint, settings: ModelSettings, store: UsageStore) -> None:
        self._endpoint, self._settings, self._store = endpoint, settings, store
        # A change of key, URL or model name clears the back-off and the refused parameters.
        identity = digest(endpoint.base_url, endpoint.model, endpoint.key or "")[:8]
        if store.usage.endpoint != identity:
            store.usage = Usage(store.usage.days, identity)

    def appraise(self, batch: Batch) -> Appraisal:
        usage, now = self._store.usage, batch.now
        # What the content filter has refused would only be refused again, as context.
        shown = [
            one for one in batch.recent[-WINDOW:] if one.seq > usage.filtered_through or one in batch.new
        ]
        new = [message for message in shown if message in batch.new]
        if not new:
            return batch.appraised_offline(f"no new user message is among the newest {WINDOW}")
        if not any(batch.speech(message).text for message in batch.new):
            return batch.appraised_offline()  # Only pastes and forwards: nothing to ask about.
        if self._is_at_cap(now):
            cap = self._settings.daily_calls
            return batch.appraised_offline(f"the daily cap of {cap} model calls is reached")
        if wait := usage.wait_left(now):
            return batch.appraised_offline(
                f"the model is in back-off for {span(wait)} more: {usage.last_error}"
            )
        try:
            appraisal = self._ask(batch, shown, new)
        except ModelError as failure:
            self._record_failure(failure, shown, now)
            appraisal = batch.appraised_offline(f"the model failed: {self._store.usage.last_error}")
        return appraisal._replace(tokens=self._store.usage.today(now).tokens - usage.today(now).tokens)

    def _is_at_cap(self, now: float) -> bool:
        return self._store.usage.today(now).calls >= self._settings.daily_calls

    def _ask(self, batch: Batch, shown: Sequence[Message], new: Sequence[Message]) -> Appraisal:
        """Raises ModelError."""
        reply = parse_reply(self._call(build_prompt(batch, shown, new, self._endpoint.key), batch.now))
        by_id = dict(enumerate(new, 0 if 0 in reply.verdicts else 1))  # Some models count from zero.
        if not by_id.keys() >= reply.verdicts.keys():
            raise ModelError("the reply judged messages that it was not given")
        self._store.record(self._store.usage._replace(failures=0, wait=0.0))

        verdicts = {by_id[id_]: verdict for id_, verdict in reply.verdicts.items() if verdict}
        gap = status = None
        if reply.shared:
            verdicts = _divided(reply.shared, batch, new)
        elif unreadable := len(reply.verdicts) - len(verdicts):
            gap = f"the model's deltas for {unreadable} message(s) named no dimension that we know"
        elif missing := len(new) - len(verdicts):
            gap = f"the model left out {missing} message(s)"
        if reply.status and self._settings.writes_status:
            status = vet_status(reply.status, (message.text for message in shown))
        return Appraisal(batch.judged(verdicts), "model", status, reply.tag, gap)

    def _call(self, prompt: Sequence[Mapping[str, str]], now: float) -> str:
        """If the server refuses a parameter, drop it for good and call again, within the same deadline."""
        from pulse.appraisal.model import client  # The SDK takes a second to import.

        store, deadline = self._store, time.monotonic() + self._settings.timeout_seconds
        while True:
            # Counted first, so that a beat killed in mid-call cannot get round the cap.
            store.record(store.usage.spending(now, calls=1))
            seconds = round(deadline - time.monotonic(), 1)
            try:
                response = client.complete(self._endpoint, prompt, store.usage.refused, seconds, now)
            except ModelError as failure:
                if failure.parameter:
                    store.record(store.usage._replace(refused=(*store.usage.refused, failure.parameter)))
                if not failure.parameter or self._is_at_cap(now):
                    raise
            else:
                # A reply costs tokens even if it cannot be used.
                store.record(store.usage.spending(now, tokens=client.tokens_of(response)))
                return client.content_of(response)

    def _record_failure(self, failure: ModelError, shown: Sequence[Message], now: float) -> None:
        usage, reason = self._store.usage, str(failure)
        if failure.kind is Kind.FILTERED:
            usage = usage._replace(filtered_through=shown[-1].seq)
        else:
            usage = usage._replace(failures=usage.failures + 1)
        if failure.kind is Kind.CONFIGURATION and self._endpoint.withheld:
            reason += f"; {self._endpoint.withheld} was not sent, as it was set for another URL"
        wait = failure.back_off(usage.failures)
        self._store.record(usage._replace(failed_at=now, last_error=reason, wait=wait))


def _divided(shared: Verdict, batch: Batch, new: Sequence[Message]) -> dict[Message, Verdict]:
    """Divide one verdict among the batch, so that the parts add up to it.

    One author's messages share it equally. Among several authors it goes to the messages that the offline
    appraiser reads the same way, so that bystanders are not blamed for a troll. Beside abuse, the other
    messages keep their offline verdicts.
    """
    shares = dict.fromkeys(new, 1.0)
    if len({message.author for message in new}) > 1:
        likeness = {message: _likeness(shared, batch.offline_verdict(message)) for message in new}
        shares = likeness if any(likeness.values()) else shares
    total, verdicts = sum(shares.values()), {}
    for message, share in shares.items():
        if share:
            deltas = {name: delta * share / total for name, delta in shared.deltas.items()}
            verdicts[message] = shared._replace(deltas=deltas)
        else:
            verdicts[message] = batch.offline_verdict(message) if shared.is_abuse else Verdict({})
    return verdicts


def _likeness(one: Verdict, other: Verdict) -> float:
    return max(sum(other.deltas.get(name, 0.0) * delta for name, delta in one.deltas.items()), 0.0)
