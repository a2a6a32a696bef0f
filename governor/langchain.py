"""The governor for LangChain agents and LangGraph graphs. Needs the `langchain` extra.

It judges each round of tool results before the model sees them. The run is kept in the graph's state, so one
agent can serve many threads, and each message from the user starts a new run.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import dropwhile
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware import AgentMiddleware, AgentState, hook_config
from langchain.agents.middleware.types import OmitFromInput
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage
from langgraph.graph import END
from langgraph.types import Command

from .emocore import Profile, ProfileType
from .run import Run

__all__ = ["GovernedState", "GovernorMiddleware", "governor_node"]

# Kept beside the saved run: the id of the last message that it has taken into account.
_LAST_MESSAGE = "last_message"


class GovernedState(AgentState[Any]):
    governor: NotRequired[Annotated[dict[str, Any], OmitFromInput]]


class GovernorMiddleware(AgentMiddleware[GovernedState, Any]):
    """For `create_agent(middleware=[...])`. Takes the arguments of `Run`."""

    state_schema = GovernedState

    def __init__(self, profile: str | ProfileType | Profile = "balanced", **settings: Any) -> None:
        super().__init__()
        self._new_run = _maker(profile, settings)

    def before_agent(self, state: GovernedState, runtime: object) -> dict[str, Any] | None:
        """Each invocation is a new run, unless it only brings the results of tools that the caller ran."""
        messages = state["messages"]
        if not messages or isinstance(messages[-1], ToolMessage):
            return None
        return {"governor": _saved(self._new_run(), messages)}

    @hook_config(can_jump_to=["end"])
    def before_model(self, state: GovernedState, runtime: object) -> dict[str, Any] | None:
        run = self._new_run()
        update = _judge(run, state["messages"], state.get("governor"))
        return {**update, "jump_to": "end"} if run.halted else update or None


def governor_node(
    then: str, profile: str | ProfileType | Profile = "balanced", **settings: Any
) -> Callable[..., Command[str]]:
    """A node to follow the tools, in a graph on `GovernedState`. It goes to `then`, or ends the graph."""
    new_run = _maker(profile, settings)

    def govern(state: GovernedState) -> Command[str]:
        run = new_run()
        update = _judge(run, state["messages"], None if _user_has_written(state) else state.get("governor"))
        return Command(update=update, goto=END if run.halted else then)

    return govern


def _maker(profile: str | ProfileType | Profile, settings: dict[str, Any]) -> Callable[[], Run]:
    Run(profile, **settings)  # refuse bad settings now, not in the middle of a run
    return lambda: Run(profile, **settings)


def _user_has_written(state: GovernedState) -> bool:
    """Whether a person wrote between the last round that was judged and the model's latest request.

    A summary is a `HumanMessage` too, and so may be what a tool adds after its result.
    """
    judged = state.get("governor", {}).get(_LAST_MESSAGE)
    earlier = dropwhile(lambda message: not isinstance(message, AIMessage), reversed(state["messages"]))
    for message in earlier:
        if isinstance(message, ToolMessage) or (judged and message.id == judged):
            break
        if isinstance(message, HumanMessage) and "lc_source" not in message.additional_kwargs:
            return True
    return False


def _latest_round(messages: Sequence[AnyMessage]) -> tuple[AIMessage | None, list[ToolMessage]]:
    """The model's latest message, and the tool results that follow it."""
    results: list[ToolMessage] = []
    for message in reversed(messages):
        if isinstance(message, AIMessage):
            return message, results[::-1]
        if isinstance(message, ToolMessage):
            results.append(message)
    return None, []


def _saved(run: Run, messages: Sequence[AnyMessage]) -> dict[str, Any]:
    return {**run.save(), _LAST_MESSAGE: messages[-1].id}


def _judge(run: Run, messages: Sequence[AnyMessage], saved: Mapping[str, Any] | None) -> dict[str, Any]:
    """Record the latest round of tool results in `run`, and return the update to the state."""
    request, results = _latest_round(messages)
    if request is None or not results:
        return {}
    if saved:
        if messages[-1].id and saved.get(_LAST_MESSAGE) == messages[-1].id:
            return {}
        run.restore(saved)

    arguments = {call["id"]: call["args"] for call in request.tool_calls}
    tokens = request.usage_metadata["total_tokens"] if request.usage_metadata else 0
    round = run.step_count
    changed: list[AnyMessage] = []
    for result in results:
        failed = result.status == "error" or None
        call = result.name or "", arguments.get(result.tool_call_id), result.content, failed
        decision = run.record(*call, tokens=tokens, round=round)
        tokens = 0
        if decision.halted:
            marks = {"governor": {"failure": decision.failure.name, "reason": run.reason}}
            changed.append(AIMessage(decision.explanation, response_metadata=marks))
            break
        if decision.message:
            changed.append(_with_warning(result, decision.message))
    return {"governor": _saved(run, messages), "messages": changed}


def _with_warning(result: ToolMessage, warning: str) -> ToolMessage:
    """A copy with the same id, which replaces the original in the state."""
    if isinstance(result.content, str):
        return result.model_copy(update={"content": f"{result.content}\n\n{warning}"})
    return result.model_copy(update={"content": [*result.content, {"type": "text", "text": warning}]})
