"""The Python API: each event of a turn as a method."""

import os

from pulse.owner import commands
from pulse.presence import Appearance
from pulse.store.working_config import working_config
from pulse.turn.events import Answer, read_event
from pulse.turn.pipeline import Pipeline


class Sidecar:
    """Pulse for an agent of your own, under the settings of `hosts.generic`. Safe in any thread or process.

    `workspace` is found as `--workspace` is. Only this constructor raises, and only for a bad config
    that has no last good copy.
    """

    def __init__(self, workspace: str | os.PathLike[str] | None = None) -> None:
        self._pipeline = Pipeline(working_config(workspace, needs="copy"), "generic", commands.answer)

    def message(
        self,
        session: str | int,
        text: str,
        *,
        id: str | int | None = None,
        author: str | int | None = None,
        channel: str | int | None = None,
        private: bool = False,
        scheduled: bool = False,
        bot: bool = False,
        name: str | None = None,
        platform: str | None = None,
        title: str | None = None,
        overheard: bool = False,
        agent_names: list[str] | None = None,
        room: str | int | None = None,
    ) -> Answer:
        """A person wrote, or a schedule or another `bot` did. Gives the turn's mood and guidance.

        With the `id` and text of an earlier message it gives the same answer, and changes nothing.
        If the answer's `action` is `halt`, do not reply.
        """
        return self._handle("message", locals())

    def prompt(
        self,
        session: str | int | None = None,
        *,
        author: str | int | None = None,
        channel: str | int | None = None,
        room: str | int | None = None,
        private: bool = False,
        platform: str | None = None,
    ) -> Answer:
        """A prompt is being built apart from any message. Gives the mood of that place or session."""
        return self._handle("prompt", locals())

    def before_tool(self, session: str | int, *, run: str | int | None = None) -> Answer:
        """Whether a tool may run. `run` names a sub-agent, or any other run apart from the session's own."""
        return self._handle("before_tool", locals())

    def after_tool(
        self,
        session: str | int,
        tool: str,
        args: object = None,
        result: object = None,
        *,
        error: object = None,
        id: str | int | None = None,
        run: str | int | None = None,
        tokens: int = 0,
        seconds: float = 0.0,
        round: str | int | None = None,
    ) -> Answer:
        """A tool has finished. `error` is True, False, the error itself, or None when it is not known.

        Calls that the model asked for together share a `round`, and count as one attempt.
        """
        return self._handle("after_tool", locals())

    def reply(
        self,
        session: str | int,
        text: str,
        *,
        id: str | int | None = None,
        channel: str | int | None = None,
        private: bool = False,
        to: str | int | None = None,
        platform: str | None = None,
        tokens: int = 0,
    ) -> Answer:
        """The agent has answered, which ends its run. `to` is whom, if not the author who began the run.

        `tokens` is what the model used that no `after_tool` has reported.
        """
        return self._handle("reply", locals())

    def command(
        self,
        text: str,
        *,
        author: str | int | None = None,
        platform: str | None = None,
        owner: bool = False,
        private: bool = False,
        channel: str | int | None = None,
        room: str | int | None = None,
    ) -> Answer:
        """Someone typed `/mood` or `/pulse ...`. The answer's `notice` is for them, not for the model."""
        return self._handle("command", locals())

    def beat(self) -> Appearance | None:
        """Move the mood by what was said since the last beat. Call it every five minutes or so.

        Gives the public `status` and `text` to show as a presence, or None if the beat failed.
        """
        with self._pipeline.jobs.attempt("beat"):
            from pulse.heartbeat import beat
            from pulse.store.state import StateStore

            beat(self._pipeline.config)
            return Appearance.of(StateStore(self._pipeline.config).peek().mood)
        return None

    def _handle(self, kind: str, arguments: dict[str, object]) -> Answer:
        """A method's arguments are named as the fields of its JSON event, and go through the same reader."""
        with self._pipeline.jobs.attempt("input"):
            return self._pipeline.handle(read_event({**arguments, "event": kind}))
        return Answer()
