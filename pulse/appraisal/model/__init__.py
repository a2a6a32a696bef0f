"""Ask the model to appraise a batch. Whatever it does not judge is appraised offline, with the reason."""

import time
from collections.abc import Mapping, Sequence

from pulse.appraisal.batch import Batch
from pulse.appraisal.model.failure import Kind, ModelError, RefusedParameterError
from pulse.appraisal.model.prompt import WINDOW, build_prompt
from pulse.appraisal.model.reply import Reply, parse_reply, vet_status
from pulse.base.clock import span
from pulse.base.message import Message
from pulse.base.names import digest
from pulse.config import ModelSettings
from pulse.config.credentials import Endpoint
from pulse.mood.verdict import Appraisal, Verdict
from pulse.store.usage import Usage, UsageStore


class ModelAppraiser:
    def __init__(self, endpoint: Endpoint, settings: ModelSettings, usage_store: UsageStore) -> None:
        self._endpoint, self._settings, self._usage_store = endpoint, settings, usage_store
        # A change of key, URL or model name clears the back-off and the refused parameters.
        identity = digest(endpoint.base_url, endpoint.model, endpoint.key or "")[:8]
        if usage_store.usage.endpoint != identity:
            usage_store.usage = Usage(usage_store.usage.days, identity)

    def appraise(self, batch: Batch) -> Appraisal:
        # What the content filter has refused would only be refused again, as context.
        refused = self._usage_store.usage.filtered_through
        shown = [
            message for message in batch.recent[-WINDOW:] if message.seq > refused or message in batch.new
        ]
        new = [message for message in shown if message in batch.new]
        if new and not any(batch.speech(message).text for message in batch.new):
            return batch.appraised_offline()  # Only pastes and forwards: nothing to ask about.
        if reason := self._reason_not_to_call(new, batch.now):
            return batch.appraised_offline(reason)

        spent_before = self._usage_store.usage.today(batch.now).tokens
        try:
            reply = self._ask(build_prompt(batch, shown, new, self._endpoint.key), batch.now)
            verdicts = _verdicts(reply, batch, new)
        except ModelError as failure:
            reason = self._record_failure(failure, shown, batch.now)
            appraisal = batch.appraised_offline(f"the model failed: {reason}")
        else:
            self._usage_store.record(self._usage_store.usage._replace(failures=0, wait=0.0))
            gap = _why_incomplete(reply, len(new) - len(verdicts))
            appraisal = Appraisal(batch.judged(verdicts), "model", self._status(reply, shown), reply.tag, gap)
        return appraisal._replace(tokens=self._usage_store.usage.today(batch.now).tokens - spent_before)

    def _reason_not_to_call(self, new: Sequence[Message], now: float) -> str | None:
        usage = self._usage_store.usage
        if not new:
            return f"no new user message is among the newest {WINDOW}"
        if usage.today(now).calls >= self._settings.daily_calls:
            return f"the daily cap of {self._settings.daily_calls} model calls is reached"
        if wait := usage.wait_left(now):
            return f"the model is in back-off for {span(wait)} more: {usage.last_error}"
        return None

    def _ask(self, prompt: Sequence[Mapping[str, str]], now: float) -> Reply:
        """If the server refuses a parameter, drop it for good and call again, within the same deadline."""
        from pulse.appraisal.model.client import complete

        usage_store, deadline = self._usage_store, time.monotonic() + self._settings.timeout_seconds
        while True:
            # Counted first, so that a beat killed in mid-call cannot get round the cap.
            usage_store.record(usage_store.usage.spending(now, calls=1))
            try:
                completion = complete(
                    self._endpoint,
                    prompt,
                    usage_store.usage.refused,
                    round(deadline - time.monotonic(), 1),
                    now,
                )
            except RefusedParameterError as refusal:
                usage_store.record(
                    usage_store.usage._replace(refused=(*usage_store.usage.refused, refusal.parameter))
                )
                if usage_store.usage.today(now).calls >= self._settings.daily_calls:
                    raise
                continue
            usage_store.record(usage_store.usage.spending(now, tokens=completion.tokens))
            if completion.failure:
                raise completion.failure
            return parse_reply(completion.content)

    def _record_failure(self, failure: ModelError, shown: Sequence[Message], now: float) -> str:
        usage, reason = self._usage_store.usage, str(failure)
        if failure.kind is Kind.FILTERED:
            usage = usage._replace(filtered_through=shown[-1].seq)
        else:
            usage = usage._replace(failures=usage.failures + 1)
        if failure.kind is Kind.CONFIGURATION and self._endpoint.withheld:
            reason += f"; {self._endpoint.withheld} was not sent, as it was set for another URL"
        self._usage_store.record(
            usage._replace(failed_at=now, last_error=reason, wait=failure.back_off(usage.failures))
        )
        return reason

    def _status(self, reply: Reply, shown: Sequence[Message]) -> str | None:
        if reply.status is None or not self._settings.writes_status:
            return None
        return vet_status(reply.status, (message.text for message in shown))


def _verdicts(reply: Reply, batch: Batch, new: Sequence[Message]) -> dict[Message, Verdict]:
    if reply.shared:
        return _divide_verdict(reply.shared, batch, new)
    first = 0 if 0 in reply.verdicts else 1  # Some models count from zero.
    by_id = dict(enumerate(new, first))
    if not by_id.keys() >= reply.verdicts.keys():
        raise ModelError("the reply judged messages that it was not given")
    return {by_id[id_]: verdict for id_, verdict in reply.verdicts.items() if verdict}


def _why_incomplete(reply: Reply, missing: int) -> str | None:
    if unreadable := sum(verdict is None for verdict in reply.verdicts.values()):
        return f"the model's deltas for {unreadable} message(s) named no dimension that we know"
    return f"the model left out {missing} message(s)" if missing else None


def _divide_verdict(shared: Verdict, batch: Batch, new: Sequence[Message]) -> dict[Message, Verdict]:
    """Divide one verdict among the batch, so that the parts add up to it.

    One author's messages share it equally. Among several authors it goes to the messages that the offline
    appraiser reads the same way, so that bystanders are not blamed for a troll. Beside abuse, the other
    messages keep their offline verdicts.
    """
    shares = dict.fromkeys(new, 0.0)
    if len({message.author for message in new}) > 1:
        for message in new:
            own = batch.offline_verdict(message).deltas
            shares[message] = max(
                sum(own.get(name, 0.0) * delta for name, delta in shared.deltas.items()), 0.0
            )
    if not any(shares.values()):
        shares = dict.fromkeys(new, 1.0)
    total = sum(shares.values())
    return {
        message: shared._replace(
            deltas={name: delta * share / total for name, delta in shared.deltas.items()}
        )
        if share
        else (batch.offline_verdict(message) if shared.is_abuse else Verdict({}))
        for message, share in shares.items()
    }
