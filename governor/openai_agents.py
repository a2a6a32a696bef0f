"""The governor for the OpenAI Agents SDK. Needs the `openai-agents` extra."""

from typing import Any

from agents import AgentsException, ModelResponse, RunHooks, Tool
from agents.run import CallModelData, ModelInputData

from .adapters import Halted
from .run import Run

__all__ = ["AgentHalted", "GovernorHooks"]


class AgentHalted(Halted, AgentsException):
    """Ends `Runner.run`. As one of the SDK's exceptions, it passes through unwrapped, with `run_data`."""


class GovernorHooks(RunHooks[Any]):
    """Governs one run. Pass it as `hooks`, and its `add_warning` as the run's `call_model_input_filter`."""

    def __init__(self, run: Run | None = None) -> None:
        self.run = run or Run()
        self._tokens = 0  # spent by the model since the last tool call
        self._warning = ""

    def add_warning(self, call: CallModelData[Any]) -> ModelInputData:
        """Put a pending warning after the tool results, for this request only."""
        warning, self._warning = self._warning, ""
        if not warning:
            return call.model_data
        items = [*call.model_data.input, {"role": "user", "content": warning}]
        return ModelInputData(items, call.model_data.instructions)  # type: ignore[arg-type]

    async def on_llm_start(self, context: Any, agent: Any, system_prompt: Any, input_items: Any) -> None:
        self._stop_if_halted()

    async def on_llm_end(self, context: Any, agent: Any, response: ModelResponse) -> None:
        self._tokens += response.usage.total_tokens
        self.run._begin_round()

    async def on_tool_start(self, context: Any, agent: Any, tool: Tool) -> None:
        self._stop_if_halted()

    async def on_tool_end(self, context: Any, agent: Any, tool: Tool, result: object) -> None:
        tokens, self._tokens = self._tokens, 0
        decision = self.run.record(tool.name, getattr(context, "tool_arguments", None), result, tokens=tokens)
        self._warning = decision.message or self._warning

    def _stop_if_halted(self) -> None:
        if self.run.halted:
            raise AgentHalted(self.run.check())
