"""The five events of a turn, whatever the host. Each job imports what it needs, since a hook needs few."""

import os
import re
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from pulse.config import Config, load_config
from pulse.hosts import HOSTS
from pulse.store.log import Log
from pulse.store.run_files import has_run
from pulse.store.sessions import Session, Sessions
from pulse.turn import wording
from pulse.turn.jobs import Jobs

if TYPE_CHECKING:
    from pulse.libraries.governor import Decision
    from pulse.store.runs import Runs

# `/new`, `/queue@bot steer` or `/plugin:review`, but not `/etc/hosts is empty`.
_SLASH_COMMAND = r"\s*/[^\W\d][\w:@-]*(\s|$)"
# A setting of the governor that no owner chooses: it enforces the halts on record, and judges nothing new.
HOLD = "hold"


class Answer(NamedTuple):
    """What the host should do. Empty text asks for nothing."""

    action: Literal["go", "warn", "halt"] = "go"
    mood: str = ""
    """For the end of the system prompt."""
    guidance: str = ""
    """For the model, beside the user's turn."""
    routing: Mapping[str, Any] = {}
    """The router's `routing` fields, unless the turn is a plain one."""
    instruction: str = ""
    """For the model, after a tool's result: a warning, or the order to stop."""
    notice: str = ""
    """For the person, on a halt."""


class Pipeline:
    """No event raises: a job that fails is logged and left out. Safe in any thread or process."""

    def __init__(self, config: Config, host: str, jobs: Jobs) -> None:
        self.config, self._host, self._attempt = config, host, jobs.attempt
        self._settings = config.hosts[host]
        self._sessions = Sessions(config, host)
        # Watched runs are kept apart, so that no halt among them ever comes into force.
        self._governed_as = f"{host} (watched)" if self._settings.governor == "watch" else host

    def message(
        self,
        session: str,
        text: str,
        *,
        id: str | None = None,
        author: str | None = None,
        channel: str | None = None,
        private: bool = False,
        scheduled: bool = False,
    ) -> Answer:
        """A person wrote, or a schedule did. Starts a new run, and gives the turn's mood and guidance.

        With the `id` and text of an earlier message it gives the same answer, and changes nothing.
        """
        ids = (id, text) if id else ()
        is_new = self._attempt(
            "session",
            lambda: self._sessions.begin_turn(session, ids, private=private, scheduled=scheduled),
            True,
        )
        # A coding host gives the id of the turn, in which a person may well say the same thing twice.
        if (is_new or HOSTS[self._host].ids_name_turns) and self._settings.governor != "off":
            self._attempt("governor", lambda: self._start_afresh(session), None)
        if scheduled or not text.strip() or ("/" in text and re.match(_SLASH_COMMAND, text)):
            return self.prompt()

        contract, tone = None, list[str]()
        if self._settings.mood:
            if is_new:
                self._attempt("buffer", lambda: self._buffer("user", text, author, channel, private), None)
            tone = self._attempt("reaction", lambda: self._react(text, author), tone)
        if self._settings.router:
            contract = self._attempt("router", lambda: self._route(session, text, author, is_new), None)
        return self.prompt()._replace(
            guidance=wording.guidance(contract, tone), routing=contract["routing"] if contract else {}
        )

    def prompt(self) -> Answer:
        """A prompt is being built apart from any message. Gives the mood as it is now."""
        return Answer(mood=self._attempt("mood", self._mood, "") if self._settings.mood else "")

    def before_tool(self, session: str, *, run: str | None = None) -> Answer:
        """Whether a tool may run. `run` names a sub-agent, or any other run apart from the session's own."""
        if self._settings.governor not in ("on", HOLD):
            return Answer()
        return self._govern(lambda: self._check(session, run))

    def after_tool(
        self,
        session: str,
        tool: str,
        args: object = None,
        result: object = None,
        *,
        error: object = None,
        id: str | None = None,
        run: str | None = None,
        tokens: int = 0,
        seconds: float = 0.0,
    ) -> Answer:
        """A tool has finished. `error` is True, False, the error itself, or None when it is not known."""
        if self._settings.governor in ("off", HOLD):
            return self.before_tool(session, run=run)
        if id and not self._attempt(
            "session", lambda: self._sessions.is_new_call(session, run or "", id), True
        ):
            return self.before_tool(session, run=run)

        def record() -> "Decision":
            with self._runs().governing(self._run_name(session, run), self._governed_as) as governed:
                was_halted = governed.halted
                decision = governed.record(tool, args, result, error, tokens=tokens, seconds=seconds)
            if decision.halted and not was_halted and self._settings.governor == "watch":
                Log(self.config.paths.log).write(
                    f"governor: {self._host} is only watched, so that run went on"
                )
            return decision

        answer = self._govern(record)
        return answer if self._settings.governor == "on" else Answer()

    def reply(
        self,
        session: str,
        text: str,
        *,
        id: str | None = None,
        channel: str | None = None,
        private: bool = False,
    ) -> Answer:
        """The agent has answered. A reply to a private message is private; one to a schedule is dropped."""
        if self._settings.mood and text.strip():
            last = self._attempt("session", lambda: self._sessions.look(session), Session(private=True))
            if not last.scheduled and self._attempt(
                "session", lambda: self._sessions.is_new_reply(session, id or last.turn, text), True
            ):
                private = private or last.private
                self._attempt("buffer", lambda: self._buffer("assistant", text, None, channel, private), None)
        return Answer()

    def _buffer(self, role: str, text: str, author: str | None, channel: str | None, private: bool) -> None:
        from pulse.base.message import Message
        from pulse.store.buffer import Buffer

        message = Message.new(role, text, now=time.time(), author=author, channel=channel, private=private)
        Buffer(self.config).append(message)

    def _mood(self) -> str:
        from pulse.store.injection import read_injection

        return read_injection(self.config)

    def _react(self, text: str, author: str | None) -> list[str]:
        from pulse.appraisal.offline import judge
        from pulse.mood.reaction import reaction
        from pulse.store.state import StateStore

        speaker = StateStore(self.config).peek().mood.people.get(author.strip()) if author else None
        return reaction(judge(text), speaker, time.time())

    def _route(self, session: str, text: str, author: str | None, is_new: bool) -> dict[str, Any] | None:
        """The router's contract, unless it has nothing to say."""
        from pulse.turn.routing import Conversations

        contract = Conversations(self.config).route(
            f"{self._host}:{session}", {"message": text}, time.time(), author=author, persist=is_new
        )
        return contract if contract["overlay_prompt"] else None

    def _runs(self) -> "Runs":
        from pulse.store.runs import Runs

        return Runs(self.config)

    def _start_afresh(self, session: str) -> None:
        if has_run(self.config.paths, session, self._governed_as):
            self._runs().reset(session, self._governed_as, reason="a new turn began")

    def _check(self, session: str, run: str | None) -> "Decision":
        return self._runs().look(self._run_name(session, run), self._governed_as).check()

    def _run_name(self, session: str, run: str | None) -> str:
        """A run apart is named for the turn too, so a message starts it afresh without finding it."""
        return f"{session}\0{run}\0{self._sessions.look(session).turn}" if run else session

    def _govern(self, job: Callable[[], "Decision"]) -> Answer:
        decision = self._attempt("governor", job, None)
        if decision is None or decision.action == "go":
            return Answer()
        notice = wording.for_person(decision.explanation) if decision.halted else ""
        return Answer(decision.action, instruction=wording.for_model(decision.message), notice=notice)


class Sidecar(Pipeline):
    """Pulse for an agent of your own, under the settings of `hosts.generic`.

    `workspace` is found as `--workspace` is. Only this constructor raises, and only for a bad config.
    """

    def __init__(self, workspace: str | os.PathLike[str] | None = None) -> None:
        config = load_config(workspace)
        super().__init__(config, "generic", Jobs(config, "generic"))
