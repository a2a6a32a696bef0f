"""What Claude Code and Codex share: the form of their hooks, and how a hook reads the end of a transcript.

Neither client is ever told "allow", which would skip the user's own permission prompt.
"""

import mmap
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any, NamedTuple

from pulse.base import validate
from pulse.base.validate import field, parse_json, required
from pulse.store.sessions import HaltList, host_notes
from pulse.turn.events import AfterTool, Answer, BeforeTool, Incoming, Prompt, Reply, RunEnded, TokensUsed
from pulse.turn.pipeline import Pipeline

Row = Mapping[str, Any]

_SEVERITY = ("go", "warn", "halt")
# Leaves time to give the rest of the answer within the five seconds that a client waits.
_LIMITS_SECONDS = 3.0
# Two rounds are nearly always far shorter. If they are not, a hook goes without what lies further back.
_TAIL_BYTES = 4 * 1024 * 1024


class HookState(NamedTuple):
    """What one hook of a session or a sub-agent leaves for the next. It holds no message text."""

    schedules: tuple[str, ...] = ()
    """Claude Code: digests of the prompts that are scheduled."""
    stopped: Mapping[str, str] = {}
    """Claude Code: the cause for each sub-agent that a halt has ended, until its parent is told."""
    seconds: float = 0.0
    """Claude Code: the time that tools have taken in the round under way."""
    refused_rounds: int = 0
    """Claude Code: how many rounds of this turn have ended past the day's limit."""
    turn: str = ""
    """Codex: the id of the latest turn."""
    merged_rounds: Mapping[str, str] = {}
    """Codex: maps a round to the earlier one that it counts as part of."""


class Hook:
    """One event. Raises ValidationError if it lacks a field that is needed; other failures are logged."""

    def __init__(self, pipeline: Pipeline, event: Row) -> None:
        self.pipeline, self.event = pipeline, event
        self.name = required(event, "hook_event_name", validate.text).strip()
        self.session = required(event, "session_id", validate.identifier)
        self.sub_agent = field(event, "agent_id", validate.identifier, None) or None
        self.attempt = pipeline.jobs.attempt
        self._halts = HaltList(pipeline.config.paths, pipeline.host.name)
        self._states = host_notes(pipeline.config.paths, pipeline.host.name, validate.record(HookState))

    def text(self, key: str) -> str:
        """A field of the event. Empty if it is absent."""
        return field(self.event, key, validate.text, "")

    def call(self, fields: Row) -> AfterTool:
        """The call that these fields describe, without its result."""
        return AfterTool(
            self.session,
            required(fields, "tool_name", validate.text),
            fields.get("tool_input"),
            id=field(fields, "tool_use_id", validate.identifier, None),
            run=self.sub_agent,
        )

    def check_halt(self) -> Answer:
        """Whether the run is halted. Like `judge`, it brings the list of halts up to date."""
        return self.judge(())

    def judge(self, calls: Sequence[AfterTool]) -> Answer:
        """The gravest answer to these finished calls. With none, it is whether the run is halted."""
        events: Sequence[AfterTool | BeforeTool] = calls or [BeforeTool(self.session, self.sub_agent)]
        answers = [self.pipeline.handle(event) for event in events]
        answer = max(answers, key=lambda answer: _SEVERITY.index(answer.action))
        self.list_as_halted(self.sub_agent, answer.action == "halt")
        if answer.action == "warn":  # A warning of a limit is given only once, so none may be dropped.
            warnings = dict.fromkeys(other.instruction for other in answers if other.action == "warn")
            return answer._replace(instruction="\n".join(warnings))
        return answer

    def count_tokens(self, path: str, read: Callable[[str], dict[str, int]]) -> None:
        """No hook is told of tokens. `read` finds them, by request or turn, at the end of a transcript."""
        used = {}
        if is_written(path):
            with self.attempt("transcript"):
                used = read(path)
        for id, tokens in used.items():
            self.pipeline.handle(TokensUsed(self.session, id, tokens, self.sub_agent))

    def begin_turn(self, turn: str | None, text: str, *, scheduled: bool, from_host: bool = False) -> Answer:
        title = title_of(self.event.get("cwd"))
        message = Incoming(
            self.session, text, turn, title=title, private=True, scheduled=scheduled, from_host=from_host
        )
        answer = self.pipeline.handle(message)
        self.check_halt()  # This turn may have lifted one.
        return answer

    def start_session(self) -> dict[str, Any]:
        compacted, host = self.event.get("source") == "compact", self.pipeline.host
        limits: tuple[str, ...] = ()
        if compacted and self.pipeline.config.hosts[host.name].router:
            with self.attempt("limits", _LIMITS_SECONDS):
                from pulse.hosts.limits import limits_in

                reader = import_module(f"pulse.hosts.transcripts.{host.transcript_module}")
                if is_written(path := self.text("transcript_path")):
                    limits = limits_in(reader.typed_prompts(path))
        return self.context(self.pipeline.handle(Prompt(self.session, compacted=compacted, limits=limits)))

    def end_turn(self) -> None:
        self.pipeline.handle(Reply(self.session, self.text("last_assistant_message"), private=True))

    def end_sub_agent(self, agent: str, cause: str | None = None) -> Answer:
        """With the `cause` of its halt, the answer tells its parent."""
        if self._halts.path.exists():
            self.list_as_halted(agent, False)
            if any(self.pipeline.config.limits):  # A limit that halted it may hold for its parent too.
                self.list_as_halted(None, self.pipeline.handle(BeforeTool(self.session)).action == "halt")
        return self.pipeline.handle(RunEnded(self.session, agent, cause))

    def list_as_halted(self, agent: str | None, halted: bool) -> None:
        with self.attempt("halt list"):
            self._halts.set(self.session, agent, halted)

    def state(self, agent: str | None = None) -> HookState:
        """The session's, or else this sub-agent's."""
        with self.attempt("hook state"):
            return self._states.document(self.session, agent or "").peek() or HookState()
        return HookState()

    def update_state(self, change: Callable[[HookState], Row], agent: str | None = None) -> HookState:
        """Store the fields that `change` returns. Returns the state as it was before."""
        document = self._states.document(self.session, agent or "")
        with self.attempt("hook state"), document.locked():
            before = document.load() or HookState()
            document.write(change(before), durable=False)  # A power cut ends the session too.
            return before
        return HookState()

    def swap_state(self, agent: str | None = None, **fields: Any) -> HookState:
        """As `update_state`, but takes no lock if these fields are stored already."""
        before = self.state(agent)
        return before if before._replace(**fields) == before else self.update_state(lambda _: fields, agent)

    def context(self, *answers: Answer) -> dict[str, Any]:
        """Output that adds to the model's conversation."""
        parts = (part for answer in answers for part in (answer.mood, answer.guidance, answer.instruction))
        text = "\n\n".join(filter(None, parts))
        return {"hookSpecificOutput": {"hookEventName": self.name, "additionalContext": text}} if text else {}

    def denial(self, reason: str) -> dict[str, Any]:
        """Output that keeps a tool from running."""
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": self.name, **decision}}


def is_written(transcript: str) -> bool:
    """An ephemeral session has no transcript."""
    return os.path.isfile(transcript) and os.path.getsize(transcript) > 0


def object_at(fields: Row, key: str) -> dict[str, Any]:
    """Empty if it is absent. Raises ValidationError."""
    return field(fields, key, validate.mapping, {})


def title_of(folder: object) -> str | None:
    """A session is known by the project that it works in."""
    return (os.path.basename(folder.rstrip("/")) or None) if isinstance(folder, str) else None


def text_of(content: object) -> str:
    """The text of a message or a result, which is given either whole or as a list of blocks."""
    if isinstance(content, list):
        return "\n".join(text_of(block.get("text")) for block in content if isinstance(block, dict))
    return content if isinstance(content, str) else ""


def rows_from_the_end(
    path: str, *words: bytes, without: bytes | None = None, max_bytes: int | None = _TAIL_BYTES
) -> Iterator[Row]:
    """Those whose line has one of `words` and lacks `without`, newest first. Raises OSError or ValueError."""
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        end, limit = len(data), max(len(data) - max_bytes, 0) if max_bytes else 0
        while end > limit:
            start = max(data.rfind(b"\n", limit, end), limit)
            line, end = data[start:end], start
            if not (without and without in line) and any(word in line for word in words):
                with suppress(ValueError):  # The client may be in the middle of writing the last line.
                    yield validate.mapping(parse_json(line.decode(errors="replace")))
