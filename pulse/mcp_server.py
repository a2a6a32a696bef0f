"""The mood, the router and the halts as MCP tools.

Whatever a tool returns reaches a prompt, so it holds numbers, our own words and the owner's: no chat, no
author's id, and nothing that a model or its server wrote. No tool can change a governed run.
"""

import contextlib
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import Annotated, Any, Literal

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import Tool, ToolAnnotations
from pydantic import BaseModel, ConfigDict, Field

from pulse.base.errors import InputError, PulseError, explain, printable
from pulse.base.message import MAX_ID, MAX_TEXT, Message, clean_id
from pulse.config import Config, HostSettings
from pulse.config.hosts import Host
from pulse.doctor import routine_findings
from pulse.libraries import router
from pulse.mood.wording import describe, injection_text
from pulse.owner.account import Account
from pulse.store.buffer import Buffer
from pulse.store.log import Log
from pulse.store.pruning import prune_a_little
from pulse.store.sessions import Session
from pulse.store.state import StateStore
from pulse.turn import notes
from pulse.turn.events import Incoming
from pulse.turn.guidance import Guide
from pulse.turn.jobs import Jobs
from pulse.turn.pipeline import record_told
from pulse.turn.turn import Guidance, take_turn

# Far beyond what the router reads of a turn, and of the turns before it.
_MAX_CHARACTERS = 1_000_000
_MAX_HISTORY = 1_000
# Enough to answer "what happened?" without filling a prompt.
_MOST_HALTS = 10

_INSTRUCTIONS = (
    "Pulse gives you a mood and a read on your user. Let the mood colour your tone only, never your effort,"
    " honesty or safety. Where the two differ, follow route_turn."
)
_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
# An agent that asks how to work on a turn takes it for work. Nothing is buffered, and no run is governed.
_HOST = Host("mcp", only_work=True)
_SETTINGS = HostSettings(mood=False, router="always", governor="off", encoder=True)
# The router finds no need in this, so its contract has every field and asks for nothing.
_PLAIN_TURN = {"message": "hello"}

_Role = Literal["user", "assistant"]
_Text = Annotated[str, Field(max_length=_MAX_CHARACTERS)]
# A chat service's ids are numbers, and models pass them on as such.
_Id = Annotated[str | None, Field(max_length=MAX_ID, coerce_numbers_to_str=True)]


class EarlierTurn(BaseModel):
    model_config = ConfigDict(extra="forbid")

    role: _Role
    text: _Text


class MoodNow(BaseModel):
    tag: str
    feeling: str = Field(description="How you feel and why, in a sentence.")
    dims: dict[str, float] = Field(description="Each from 0 to 1.")
    themes: list[str] = Field(description="What the chat has been about, the strongest first.")
    guidance: str = Field(description="How to sound.")
    paused: bool
    warnings: list[str] = Field(description="Faults to pass on to the owner.")


class Reasons(BaseModel):
    reasons: list[str]


class Halt(BaseModel):
    at: str
    host: str | None
    tool: str | None
    problem: str
    outcome: str = Field(description="`halted now`, `was halted`, or `would have halted` if only watched.")
    seen: bool = Field(description="Whether a person was there to be told.")


class Halts(BaseModel):
    halts: list[Halt] = Field(description="The latest ones, the newest first.")


class Buffered(BaseModel):
    buffered: bool
    cut: bool = Field(description=f"Whether only its first {MAX_TEXT} characters were kept.")


def build_server(load: Callable[[], Config]) -> MCPServer[Any]:
    """`load` gives the config, and is asked on each call, so that an edit needs no restart."""
    server = _StrictServer(
        "pulse", instructions=_INSTRUCTIONS, version=version("pulse-sidecar"), log_level="WARNING"
    )

    # A tool's docstring is what the agent reads.
    @server.tool(annotations=_READS)
    def get_mood() -> MoodNow:
        """Read your mood now, with guidance on the tone that goes with it."""
        with _workspace(load) as config:
            account = Account(config, time.time())
            mood, findings = account.mood(), routine_findings(config, account.now)
        return MoodNow(
            tag=mood.tag,
            feeling=describe(mood, "You"),
            dims={name: round(value, 3) for name, value in mood.dims.items()},
            themes=account.themes(),
            guidance=injection_text(mood, config.personality),
            paused=mood.paused,
            # A finding's detail may hold a path, a server's address or a conversation's name.
            warnings=[
                f"{finding.subject}: {finding.level}; `pulse doctor` tells the owner more"
                for finding in findings
                if finding.level != "ok"
            ],
        )

    @server.tool(annotations=_READS)
    def explain_mood() -> Reasons:
        """Read why you feel as you do, in plain sentences. People are not named."""
        with _workspace(load) as config:
            records = StateStore(config).records()
            return Reasons(reasons=Account(config, time.time()).why(records, name_people=False))

    @server.tool(annotations=_READS)
    def list_halts() -> Halts:
        """Read which runs Pulse has lately stopped, and why. Conversations are not named."""
        with _workspace(load) as config:
            reports = [report for report in Account(config, time.time()).halts if report.is_halt]
        # The model keeps only the fields that it declares.
        return Halts(halts=[Halt(**one.to_json(), outcome=one.outcome) for one in reports[:_MOST_HALTS]])

    @server.tool(annotations=_ADDS)
    def buffer_message(
        role: Annotated[_Role, Field(description="Who wrote it.")],
        text: Annotated[_Text, Field(description="The message, word for word.")],
        author: Annotated[_Id, Field(description="A lasting id of the person who wrote it.")] = None,
        channel: Annotated[_Id, Field(description="Where it was written.")] = None,
        private: Annotated[bool, Field(description="Whether it is a direct message.")] = False,
        answers: Annotated[_Id, Field(description="For your own reply: the author whom it answers.")] = None,
    ) -> Buffered:
        """Add one chat message for the next heartbeat to read. The mood moves then, and not at once."""
        if answers and role != "assistant":
            raise ToolError("answers is only for a message whose role is assistant")
        try:
            answers = clean_id("author", answers)
            message = Message.new(
                role, text, now=time.time(), author=author, channel=channel, private=private, answers=answers
            )
        except InputError as error:
            raise ToolError(str(error)) from None
        with _workspace(load) as config:
            if config.mood_is_off_in(message.channel):
                return Buffered(buffered=False, cut=False)
            Buffer(config).append(message)
        return Buffered(buffered=True, cut=len(message.text) == MAX_TEXT < len(text.strip()))

    @server.tool(annotations=_ADDS)
    def route_turn(
        message: Annotated[_Text, Field(description="The user's latest message, word for word.")],
        session: Annotated[_Id, Field(description="An id for the conversation, which is remembered.")] = None,
        author: Annotated[_Id, Field(description="A lasting id of the person who wrote it.")] = None,
        history: Annotated[
            list[EarlierTurn] | None, Field(max_length=_MAX_HISTORY, description="Oldest first.")
        ] = None,
    ) -> dict[str, Any]:
        """Read the user's turn, and learn how to work on it. Follow guidance.system_prompt_addendum."""
        earlier = [turn.model_dump() for turn in history or ()]
        with _workspace(load) as config:
            return contract_for(
                config, message, earlier, time.time(), session=session, author=clean_id("author", author)
            )

    return server


@contextlib.contextmanager
def _workspace(load: Callable[[], Config]) -> Iterator[Config]:
    """The config as it is now. A fault's cause goes to the log, since it may quote a file."""
    config = None
    try:
        yield (config := load())
    except (PulseError, OSError) as error:
        if config:
            Log(config.paths.log).warn(f"mcp: {explain(error)}")
        part = "workspace" if config else "config.json"
        raise ToolError(f"Pulse cannot use its {part}; `pulse doctor` tells the owner why") from None


def contract_for(
    config: Config,
    text: str,
    history: Sequence[Mapping[str, str]],
    now: float,
    *,
    session: str | None,
    author: str | None,
) -> dict[str, Any]:
    """Takes the turn with no effect but its guidance, and puts on record what the agent is told."""
    event = Incoming(session or "", text, author=author, private=True)
    jobs, settings = Jobs(config, _HOST.name), _SETTINGS._replace(muted=config.muted)
    guide = Guide(config, _HOST, settings, jobs, event, now, session, history)
    contract, told = _as_contract(take_turn(Session(), event, now, _HOST, settings, guide).guidance, settings)

    texts = (contract["guidance"]["system_prompt_addendum"], contract["overlay_prompt"])
    words = "\n".join(dict.fromkeys(texts)) if told else ""
    with jobs.attempt("told"):
        record_told(config.paths, _HOST.name, event, Session(), words, told, now)
    prune_a_little(config, now)
    return contract


def _as_contract(guidance: Guidance, settings: HostSettings) -> tuple[dict[str, Any], Sequence[notes.Note]]:
    """The router's contract, and the notes in it. In a crisis, Pulse's own take the place of its guidance."""
    contract = dict(guidance.contract or {**router.host(_PLAIN_TURN), "response_constraints": []})
    del contract["memory"]  # It is for a caller that stores the conversation itself.
    contract.pop("diagnostics", None)
    if "instruction" in settings.muted:
        contract.update(guidance=router.host(_PLAIN_TURN)["guidance"], overlay_prompt="")
    if not any(note.kind in ("crisis", "risk") for note in guidance.notes):
        return contract, [notes.of_contract(contract)] if contract["overlay_prompt"] else []
    words = " ".join(note.text for note in guidance.notes)
    gentle = {**contract["guidance"], "tone": "gentle", "system_prompt_addendum": words}
    return {**contract, "guidance": gentle, "overlay_prompt": words}, guidance.notes


class _StrictServer(MCPServer[Any]):
    """Refuses unknown arguments. The SDK drops them, so a misspelt `private` would pass for false."""

    async def list_tools(self) -> list[Tool]:
        return [
            tool.model_copy(update={"input_schema": {**tool.input_schema, "additionalProperties": False}})
            for tool in await super().list_tools()
        ]

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        for tool in await self.list_tools():
            known = tool.input_schema.get("properties", {})
            if tool.name == name and (unknown := [key for key in arguments if key not in known]):
                takes = ", ".join(known) or "no arguments"
                raise ToolError(f"{printable(unknown[0][:40])} is not an argument; {name} takes {takes}")
        return await super().call_tool(name, arguments, context)
