"""The governor for LangChain agents and LangGraph graphs. Needs the `langchain` extra.

It judges each round of tool results before the model sees them. The run is kept in the graph's state, so one
agent can serve many threads, and each message from the user starts a new run.
"""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware import AgentMiddleware, AgentState, hook_config
from langchain.agents.middleware.types import OmitFromInput
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage
from langgraph.graph import END
from langgraph.types import Command

from .profiles import Profile, ProfileType
from .run import Run

__all__ = ["GovernedState", "GovernorMiddleware", "governor_node"]


class GovernedState(AgentState[Any]):
    governor: NotRequired[Annotated[dict[str, Any], OmitFromInput]]


class GovernorMiddleware(AgentMiddleware[GovernedState, Any]):
    """For `create_agent(middleware=[...])`. Takes the arguments of `Run`."""

    state_schema = GovernedState

    def __init__(self, profile: str | ProfileType | Profile = "balanced", **settings: Any) -> None:
        super().__init__()
        self._new_run = _maker(profile, settings)

    @hook_config(can_jump_to=["end"])
    def before_model(self, state: GovernedState, runtime: object) -> dict[str, Any] | None:
        run = self._new_run()
        update = _judge(run, state)
        return {**update, "jump_to": "end"} if run.halted else update or None


def governor_node(
    then: str, profile: str | ProfileType | Profile = "balanced", **settings: Any
) -> Callable[..., Command[str]]:
    """A node to follow the tools, in a graph on `GovernedState`. It goes to `then`, or ends the graph."""
    new_run = _maker(profile, settings)

    def govern(state: GovernedState) -> Command[str]:
        run = new_run()
        update = _judge(run, state)
        return Command(update=update, goto=END if run.halted else then)

    return govern


def _maker(profile: str | ProfileType | Profile, settings: dict[str, Any]) -> Callable[[], Run]:
    Run(profile, **settings)  # refuse bad settings now, not in the middle of a run
    return lambda: Run(profile, **settings)


def _judge(run: Run, state: Mapping[str, Any]) -> dict[str, Any]:
    """Record the latest round of tool results in `run`, and return the update to the state."""
    messages: list[AnyMessage] = list(state["messages"])
    results: list[ToolMessage] = []
    while messages and isinstance(last := messages[-1], ToolMessage):
        results.insert(0, last)
        messages.pop()
    if not results or not messages or not isinstance(request := messages.pop(), AIMessage):
        return {}
    opens_turn = bool(messages) and isinstance(messages[-1], HumanMessage)
    if "governor" in state and not opens_turn:
        run.restore(state["governor"])
    run._begin_round()

    arguments = {call["id"]: call["args"] for call in request.tool_calls}
    tokens = request.usage_metadata["total_tokens"] if request.usage_metadata else 0
    changed: list[AnyMessage] = []
    for result in results:
        failed = result.status == "error" or None
        decision = run.record(
            result.name or "", arguments.get(result.tool_call_id), result.content, failed, tokens=tokens
        )
        tokens = 0
        if decision.halted:
            marks = {"governor": {"failure": decision.failure.name, "reason": run.reason}}
            changed.append(AIMessage(decision.explanation, response_metadata=marks))
            break
        if decision.message:
            changed.append(_with_warning(result, decision.message))
    return {"governor": run.save(), "messages": changed}


def _with_warning(result: ToolMessage, warning: str) -> ToolMessage:
    """A copy with the same id, which replaces the original in the state."""
    if isinstance(result.content, str):
        return result.model_copy(update={"content": f"{result.content}\n\n{warning}"})
    return result.model_copy(update={"content": [*result.content, {"type": "text", "text": warning}]})
