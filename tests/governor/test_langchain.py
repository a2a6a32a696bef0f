"""The real LangChain and LangGraph, with a scripted model."""

import asyncio
from itertools import count

import pytest
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.prebuilt import ToolNode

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
    assert "halted at step 5" in agent.invoke(ASK)["messages"][-1].content


@pytest.mark.parametrize("is_async", [False, True])
def test_a_looping_agent_is_warned_and_then_ended(search, is_async):
    agent = create_agent(calling(["a"] * 50), [search], middleware=[GovernorMiddleware()])
    messages = (asyncio.run(agent.ainvoke(ASK)) if is_async else agent.invoke(ASK))["messages"]
    assert search.ran == ["a"] * 3
    assert ["Warning" in m.content for m in messages if isinstance(m, ToolMessage)] == [False, True, False]
    assert "halted at step 3" in messages[-1].content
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
    model = calling(["a", "a", "a", "a", "b"])
    agent = create_agent(model, [search], middleware=[GovernorMiddleware()], checkpointer=InMemorySaver())
    thread = {"configurable": {"thread_id": "1"}}
    assert "halted" in agent.invoke(ASK, thread)["messages"][-1].content
    assert agent.invoke(ASK, thread)["messages"][-1].content == "Done."


def test_a_hand_built_graph_is_ended_by_the_node(search):
    model = calling(["a"] * 50)
    graph = StateGraph(GovernedState)
    graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode([search]))
    graph.add_node("governor", governor_node(then="model"))
    graph.add_edge(START, "model").add_edge("model", "tools").add_edge("tools", "governor")
    assert "halted at step 3" in graph.compile().invoke(ASK)["messages"][-1].content
    assert search.ran == ["a"] * 3
