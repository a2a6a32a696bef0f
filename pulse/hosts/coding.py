"""What Claude Code and Codex share: the form of their hooks, and how a hook reads the end of a transcript.

Neither client is ever told "allow", which would skip the user's own permission prompt.
"""

import mmap
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, Generic, TypeVar

from pulse.base import validate
from pulse.base.validate import field, parse_json, required
from pulse.store.sessions import HaltList, host_notes
from pulse.turn import ownership
from pulse.turn.events import AfterTool, Answer, BeforeTool, Incoming, Prompt, Reply, RunEnded, TokensUsed
from pulse.turn.pipeline import Pipeline

_SEVERITY = ("go", "warn", "halt")
# Leaves time to give the rest of the answer within the five seconds that a client waits.
_LIMITS_SECONDS = 3.0


T = TypeVar("T")


# Two rounds are nearly always far shorter. If they are not, a hook goes without what lies further back.
TAIL_BYTES = 4 * 1024 * 1024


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
            from pulse.hosts.limits import limits_in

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


class Notes(Generic[T]):
    """What one hook of a session leaves for the next: ids, digests and numbers, and no message text.

    `parse` makes the host's own named tuple of the stored fields. Failures are logged, not raised.
    """

    def __init__(self, hook: Hook, parse: Callable[[dict[str, Any]], T], agent: str | None = None) -> None:
        folder = host_notes(hook.pipeline.config.paths, hook.host, parse)
        self._document = folder.document(hook.session, agent or "")
        self._blank, self._attempt = parse({}), hook.attempt

    def read(self) -> T:
        return self._attempt("notes", self._document.peek, None) or self._blank

    def update(self, change: Callable[[T], dict[str, Any]]) -> T:
        """Store the fields that `change` returns. Returns the notes as they were before."""

        def store() -> T:
            with self._document.locked():
                before = self._document.load() or self._blank
                self._document.write(change(before), durable=False)  # A power cut ends the session too.
            return before

        return self._attempt("notes", store, self._blank)


def object_at(fields: Mapping[str, Any], key: str) -> dict[str, Any]:
    """Empty if it is absent. Raises ValidationError."""
    return validate.field(fields, key, validate.mapping, {})


def title_of(folder: object) -> str | None:
    """A session is known by the project that it works in."""
    return (os.path.basename(folder.rstrip("/")) or None) if isinstance(folder, str) else None


def has_failed(exit_code: object) -> bool | None:
    """Not known for 1, which is also how `grep` says "no match" and `diff` says "they differ"."""
    return None if exit_code == 1 else bool(exit_code)


def text_of(content: object) -> str:
    """The text of a message or a result, which is given either whole or as a list of blocks."""
    if isinstance(content, list):
        return "\n".join(text_of(block.get("text")) for block in content if isinstance(block, dict))
    return content if isinstance(content, str) else ""


def lines_from_the_end(path: str, max_bytes: int | None = None) -> Iterator[bytes]:
    """Raises OSError, or ValueError for an empty file."""
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        end, limit = len(data), max(len(data) - max_bytes, 0) if max_bytes else 0
        while (start := data.rfind(b"\n", limit, end)) >= 0:
            yield data[start + 1 : end]
            end = start
        yield data[limit:end]


def rows_from_the_end(path: str, *words: bytes) -> Iterator[dict[str, Any]]:
    """The latest rows that hold any of these words. A damaged line is passed over."""
    for line in lines_from_the_end(path, TAIL_BYTES):
        if any(word in line for word in words):
            with suppress(ValueError):  # The client may be in the middle of writing the last line.
                yield validate.mapping(parse_json(line.decode()))


def prompts_in(
    lines: Iterable[bytes], translate: Callable[[Mapping[str, Any]], Iterable[object]]
) -> Iterator[str]:
    """What a person typed, among the events of these lines. A damaged line is passed over."""
    for line in lines:
        with suppress(ValueError):
            for event in translate(validate.mapping(parse_json(line.decode(errors="replace")))):
                if isinstance(event, Incoming) and ownership.is_persons_speech(event):
                    yield event.text
