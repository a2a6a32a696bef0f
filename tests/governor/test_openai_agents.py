"""The real OpenAI Agents SDK, with a scripted model."""

import asyncio
import json

import pytest
from agents import (
    Agent,
    ApplyPatchTool,
    LocalShellTool,
    Model,
    ModelResponse,
    RunConfig,
    Runner,
    ShellTool,
    Usage,
    function_tool,
)
from openai.types.responses import (
    ResponseApplyPatchToolCall,
    ResponseFunctionShellToolCall,
    ResponseFunctionToolCall,
    ResponseOutputMessage,
    ResponseOutputText,
)
from openai.types.responses.response_output_item import LocalShellCall

from governor import Halted, Run
from governor.openai_agents import GovernorHooks


class Scripted(Model):
    def __init__(self, queries):
        self.queries, self.requests = iter(queries), []

    async def get_response(self, system_instructions, input, *args, **kwargs):
        self.requests.append(input)
        if (query := next(self.queries, None)) is None:
            text = ResponseOutputText(type="output_text", text="Done.", annotations=[])
            item = ResponseOutputMessage(
                id="m", type="message", role="assistant", status="completed", content=[text]
            )
        else:
            arguments, call_id = json.dumps({"query": query}), f"call{len(self.requests)}"
            item = ResponseFunctionToolCall(
                type="function_call", name="search", arguments=arguments, call_id=call_id
            )
        return ModelResponse(output=[item], usage=Usage(requests=1, total_tokens=100), response_id=None)

    def stream_response(self, *args, **kwargs):
        raise NotImplementedError


def run_agent(model, ran, run=None):
    @function_tool
    def search(query: str) -> str:
        """Search."""
        ran.append(query)
        if query == "broken":
            raise OSError("unreachable")
        return f"page about {query}"

    hooks = GovernorHooks(run)
    config = RunConfig(tracing_disabled=True, call_model_input_filter=hooks.add_warning)
    agent = Agent(name="finder", model=model, tools=[search])
    return asyncio.run(Runner.run(agent, "Find it.", hooks=hooks, run_config=config, max_turns=100))


@pytest.mark.parametrize(("query", "warned", "halted"), [("a", 2, 4), ("broken", 4, 6)])
def test_a_looping_agent_is_warned_and_then_ended(query, warned, halted):
    model, ran = Scripted([query] * 50), []
    with pytest.raises(Halted, match=f"halted at step {halted}"):
        run_agent(model, ran)
    assert ran == [query] * halted
    assert ["Warning" in str(request) for request in model.requests] == [False] * warned + [True] * 2


def test_calls_made_at_once_are_not_halted_before_the_model_can_read_its_warning():
    class Parallel(Scripted):
        async def get_response(self, *args, **kwargs):
            response = await super().get_response(*args, **kwargs)
            [call] = response.output
            response.output = [call.model_copy(update={"call_id": call.call_id + j}) for j in "abcd"]
            return response

    model = Parallel(["a"] * 50)
    with pytest.raises(Halted, match="halted at step 13"):
        run_agent(model, [])
    assert ["Warning" in str(request) for request in model.requests] == [False, False, True, True]


def test_a_working_agent_finishes():
    ran = []
    assert run_agent(Scripted(map(str, range(40))), ran).final_output == "Done."
    assert len(ran) == 40


def test_the_models_tokens_count_toward_a_limit():
    with pytest.raises(Halted, match="step 5 because it reached its token limit"):
        run_agent(Scripted(map(str, range(40))), [], Run(max_tokens=500))


class Editor:
    def update_file(self, operation):
        return "Done."


def shell_call(name, **ids):
    return ResponseFunctionShellToolCall(type="shell_call", action={"commands": [f"touch {name}"]}, **ids)


def local_shell_call(name, **ids):
    action = {"type": "exec", "command": ["touch", name], "env": {}}
    return LocalShellCall(type="local_shell_call", action=action, **ids)


def patch_call(name, **ids):
    operation = {"type": "update_file", "path": name, "diff": "-a\n+b"}
    return ResponseApplyPatchToolCall(type="apply_patch_call", operation=operation, **ids)


def run_built_in(make_call, names):
    class BuiltIn(Scripted):
        async def get_response(self, *args, **kwargs):
            response = await super().get_response(*args, **kwargs)
            if (call := response.output[0]).type == "function_call":
                name = json.loads(call.arguments)["query"]
                response.output = [
                    make_call(name + j, id=call.call_id + j, call_id=call.call_id + j, status="completed")
                    for j in "ab"
                ]
            return response

    tools = [
        ShellTool(executor=lambda _: ""),
        LocalShellTool(executor=lambda _: ""),
        ApplyPatchTool(Editor()),
    ]
    agent, hooks = Agent(name="builder", model=BuiltIn(names), tools=tools), GovernorHooks()
    config = RunConfig(tracing_disabled=True, call_model_input_filter=hooks.add_warning)
    asyncio.run(Runner.run(agent, "Build it.", hooks=hooks, run_config=config, max_turns=100))
    return hooks.run


@pytest.mark.parametrize("make_call", [shell_call, local_shell_call, patch_call])
def test_built_in_tools_are_told_apart_by_their_arguments(make_call):
    run = run_built_in(make_call, map(str, range(30)))
    assert (run.step_count, run.cause) == (60, None)
    with pytest.raises(Halted):
        run_built_in(make_call, ["a"] * 30)
