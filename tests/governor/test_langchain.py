"""The real LangChain and LangGraph, with a scripted model."""

import asyncio
from itertools import count

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain.tools import ToolRuntime
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command

from governor.langchain import GovernedState, GovernorMiddleware, governor_node

ASK = {"messages": [{"role": "user", "content": "Find it."}]}


@pytest.fixture(autouse=True)
def no_tracing(monkeypatch):
    for name in ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"):
        monkeypatch.setenv(name, "false")


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def calling(queries, tool="search"):
    def replies():
        for i, query in enumerate(queries):
            usage = {"input_tokens": 90, "output_tokens": 10, "total_tokens": 100}
            call = {"name": tool, "args": {"query": query}, "id": f"call{i}"}
            yield AIMessage("", tool_calls=[call], usage_metadata=usage)
        yield AIMessage("Done.")

    return Scripted(messages=replies())


@pytest.fixture
def search():
    def search(query: str) -> str:
        """Search."""
        search.ran.append(query)
        return f"page about {query}"

    search.ran = []
    return search


def test_calls_made_at_once_are_not_halted_before_the_model_can_read_its_warning(search):
    rounds = (
        AIMessage(
            "", tool_calls=[{"name": "search", "args": {"query": "a"}, "id": f"{i}{j}"} for j in "abcd"]
        )
        for i in count()
    )
    agent = create_agent(Scripted(messages=rounds), [search], middleware=[GovernorMiddleware()])
    assert "halted at step 13" in agent.invoke(ASK)["messages"][-1].content


@pytest.mark.parametrize("is_async", [False, True])
def test_a_looping_agent_is_warned_and_then_ended(search, is_async):
    agent = create_agent(calling(["a"] * 50), [search], middleware=[GovernorMiddleware()])
    messages = (asyncio.run(agent.ainvoke(ASK)) if is_async else agent.invoke(ASK))["messages"]
    assert search.ran == ["a"] * 4
    assert ["Warning" in m.content for m in messages if isinstance(m, ToolMessage)] == [
        False,
        True,
        True,
        False,
    ]
    assert "halted at step 4" in messages[-1].content
    assert messages[-1].response_metadata["governor"]["failure"] == "STAGNATION"


def test_calls_to_a_tool_that_does_not_exist_are_halted(search):
    agent = create_agent(calling(["a"] * 50, tool="serch"), [search], middleware=[GovernorMiddleware()])
    assert "halted at step 3" in agent.invoke(ASK)["messages"][-1].content


def test_a_working_agent_finishes(search):
    agent = create_agent(calling(map(str, range(40))), [search], middleware=[GovernorMiddleware()])
    assert agent.invoke(ASK)["messages"][-1].content == "Done."
    assert len(search.ran) == 40


def test_the_models_tokens_count_toward_a_limit(search):
    agent = create_agent(
        calling(map(str, count())), [search], middleware=[GovernorMiddleware(max_tokens=500)]
    )
    assert "step 5 because it reached its token limit" in agent.invoke(ASK)["messages"][-1].content


def test_the_users_next_message_starts_a_new_run(search):
    model = calling(["a"] * 5 + ["b"])
    agent = create_agent(model, [search], middleware=[GovernorMiddleware()], checkpointer=InMemorySaver())
    thread = {"configurable": {"thread_id": "1"}}
    assert "halted" in agent.invoke(ASK, thread)["messages"][-1].content
    assert agent.invoke(ASK, thread)["messages"][-1].content == "Done."


def hand_built(model, tool, **options):
    graph = StateGraph(GovernedState)
    graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode([tool]))
    graph.add_node("governor", governor_node(then="model"))
    graph.add_edge(START, "model").add_edge("tools", "governor")
    graph.add_conditional_edges("model", tools_condition, ["tools", END])
    return graph.compile(**options)


def with_middleware(model, tool, **options):
    return create_agent(model, [tool], middleware=[GovernorMiddleware()], **options)


def test_a_hand_built_graph_is_ended_by_the_node(search):
    assert "halted at step 4" in hand_built(calling(["a"] * 50), search).invoke(ASK)["messages"][-1].content
    assert search.ran == ["a"] * 4


@pytest.mark.parametrize("build", [with_middleware, hand_built])
def test_a_message_that_a_tool_adds_does_not_start_a_new_run(build):
    def search(query: str, runtime: ToolRuntime) -> Command:
        """Search."""
        result = ToolMessage("See the picture.", tool_call_id=runtime.tool_call_id)
        return Command(update={"messages": [result, HumanMessage("Here is the picture.")]})

    assert "halted at step 4" in build(calling(["a"] * 50), search).invoke(ASK)["messages"][-1].content


@pytest.mark.parametrize("order", [list, reversed])
def test_a_summary_does_not_start_a_new_run(search, order):
    writer = GenericFakeChatModel(messages=(AIMessage("So far: a search.") for _ in count()))
    summaries = SummarizationMiddleware(writer, trigger=("messages", 3), keep=("messages", 2))
    middleware = list(order([summaries, GovernorMiddleware()]))
    messages = create_agent(calling(["a"] * 50), [search], middleware=middleware).invoke(ASK)["messages"]
    assert "So far" in messages[0].content
    assert "halted at step 4" in messages[-1].content


@pytest.mark.parametrize("build", [with_middleware, hand_built])
def test_one_question_asked_in_many_turns_is_not_a_loop(search, build):
    def replies():
        for i in count():
            yield AIMessage("", tool_calls=[{"name": "search", "args": {"query": "a"}, "id": f"call{i}"}])
            yield AIMessage("Done.")

    agent = build(Scripted(messages=replies()), search, checkpointer=InMemorySaver())
    for _ in range(8):
        messages = agent.invoke(ASK, {"configurable": {"thread_id": "1"}})["messages"]
    assert {m.content for m in messages} == {"Find it.", "", "page about a", "Done."}
