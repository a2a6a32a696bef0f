"""One run of a hook: the fields and events that both clients have, and the two answers that both accept.

Neither client is ever told "allow", which would skip the user's own permission prompt.
"""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from pulse.base import validate
from pulse.base.validate import field, required
from pulse.hosts.coding.fields import title_of
from pulse.store.sessions import HaltList
from pulse.turn.events import AfterTool, Answer, BeforeTool, Incoming, Prompt, Reply, RunEnded, TokensUsed
from pulse.turn.pipeline import Pipeline

_SEVERITY = ("go", "warn", "halt")
# Leaves time to give the rest of the answer within the five seconds that a client waits.
_LIMITS_SECONDS = 3.0


class Hook:
    """Raises ValidationError if the event lacks a field that is needed."""

    def __init__(self, pipeline: Pipeline, host: str, event: Mapping[str, Any]) -> None:
        self.pipeline, self.host, self.event = pipeline, host, event
        self.name = required(event, "hook_event_name", validate.text).strip()
        self.session = required(event, "session_id", validate.identifier)
        self.sub_agent = field(event, "agent_id", validate.identifier, None) or None
        self.attempt = pipeline.jobs.attempt
        self.halts = HaltList(pipeline.config.paths, host)

    def call(self, fields: Mapping[str, Any]) -> AfterTool:
        """The call that these fields describe, without its result."""
        return AfterTool(
            self.session,
            required(fields, "tool_name", validate.text),
            fields.get("tool_input"),
            id=field(fields, "tool_use_id", validate.identifier, None),
            run=self.sub_agent,
        )

    def judge(self, calls: Iterable[AfterTool] = ()) -> Answer:
        """The gravest answer to these finished calls. With none, it is whether the run is halted."""
        answers = [self.pipeline.handle(call) for call in calls]
        if not answers:
            answers = [self.pipeline.handle(BeforeTool(self.session, self.sub_agent))]
        answer = max(answers, key=lambda answer: _SEVERITY.index(answer.action))
        self.list_as_halted(self.sub_agent, answer.action == "halt")
        if answer.action == "warn":  # A warning of a limit is given only once, so none may be dropped.
            warnings = dict.fromkeys(other.instruction for other in answers if other.action == "warn")
            return answer._replace(instruction="\n".join(warnings))
        return answer

    def count_tokens(self, path: str | None, read: Callable[[str], Mapping[str, int]]) -> None:
        """No hook is told of tokens. `read` finds them, by request or turn, at the end of a transcript."""
        usage = self.attempt("transcript", lambda: read(path), None) if path else None
        for id, tokens in (usage or {}).items():
            self.pipeline.handle(TokensUsed(self.session, id, tokens, self.sub_agent))

    def begin_turn(self, turn: str | None, text: str, *, scheduled: bool, from_host: bool = False) -> Answer:
        title = title_of(self.event.get("cwd"))
        message = Incoming(
            self.session, text, turn, title=title, private=True, scheduled=scheduled, from_host=from_host
        )
        answer = self.pipeline.handle(message)
        self.judge()  # Brings the list of halts up to date, whether or not this turn has lifted one.
        return answer

    def start_session(self, typed_prompts: Callable[[str], Iterable[str]]) -> Answer:
        """`typed_prompts` reads the person's prompts from a transcript, newest first."""

        def read_limits() -> tuple[str, ...]:
            from pulse.hosts.coding.limits import limits_in

            return limits_in(typed_prompts(path)) if (path := self.transcript()) else ()

        compacted = self.event.get("source") == "compact"
        limits: tuple[str, ...] = ()
        if compacted and self.pipeline.config.settings_in(self.host, None).router:
            limits = self.attempt("limits", read_limits, limits, _LIMITS_SECONDS)
        return self.pipeline.handle(Prompt(self.session, compacted=compacted, limits=limits))

    def transcript(self, key: str = "transcript_path") -> str | None:
        """The path of the session's transcript. An ephemeral session has none."""
        return if_written(field(self.event, key, validate.text, ""))

    def end_turn(self) -> None:
        text = field(self.event, "last_assistant_message", validate.text, "")
        self.pipeline.handle(Reply(self.session, text, private=True))

    def end_sub_agent(self, agent: str) -> None:
        if self.halts.path.exists():
            self.list_as_halted(agent, False)
            if any(self.pipeline.config.limits):  # A limit that halted it may hold for its parent too.
                self.list_as_halted(None, self.pipeline.handle(BeforeTool(self.session)).action == "halt")
        self.pipeline.handle(RunEnded(self.session, agent))

    def list_as_halted(self, agent: str | None, halted: bool) -> None:
        self.attempt("halt list", lambda: self.halts.set(self.session, agent, halted), None)

    def context(self, *answers: Answer) -> dict[str, Any]:
        """Output that adds to the model's conversation."""
        parts = (part for answer in answers for part in (answer.mood, answer.guidance, answer.instruction))
        text = "\n\n".join(filter(None, parts))
        return {"hookSpecificOutput": {"hookEventName": self.name, "additionalContext": text}} if text else {}

    def denial(self, reason: str) -> dict[str, Any]:
        """Output that keeps a tool from running."""
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": self.name, **decision}}


def if_written(path: str) -> str | None:
    return path if os.path.isfile(path) and os.path.getsize(path) else None
