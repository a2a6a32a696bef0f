"""The governor for the OpenAI Agents SDK. Needs the `openai-agents` extra."""

from typing import Any

from agents import (
    AgentsException,
    ApplyPatchTool,
    ComputerTool,
    LocalShellTool,
    ModelResponse,
    RunHooks,
    ShellTool,
    Tool,
)
from agents.run import CallModelData, ModelInputData

from .adapters import Halted
from .run import Run

__all__ = ["AgentHalted", "GovernorHooks"]

# The SDK gives a hook no arguments for these tools. They are in the model's response, in items of this type,
# and the calls of each type run one at a time, in order. Last comes the kind of call that the tool makes.
_BUILT_IN = (
    (ShellTool, "shell_call", "shell"),
    (LocalShellTool, "local_shell_call", "shell"),
    (ApplyPatchTool, "apply_patch_call", "write"),
    (ComputerTool, "computer_call", None),
)


class AgentHalted(Halted, AgentsException):
    """Ends `Runner.run`. As one of the SDK's exceptions, it passes through unwrapped, with `run_data`."""


class GovernorHooks(RunHooks[Any]):
    """Governs one run. Pass it as `hooks`, and its `add_warning` as the run's `call_model_input_filter`."""

    def __init__(self, run: Run | None = None) -> None:
        self.run = run or Run()
        self._tokens = 0  # spent by the model since the last tool call
        self._warning = ""
        self._round = 0
        self._requested: list[dict[str, Any]] = []  # items of the latest response that no result has claimed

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
        self._round = self.run.step_count
        self._requested = [item if isinstance(item, dict) else item.model_dump() for item in response.output]

    async def on_tool_start(self, context: Any, agent: Any, tool: Tool) -> None:
        self._stop_if_halted()

    async def on_tool_end(self, context: Any, agent: Any, tool: Tool, result: object) -> None:
        tokens, self._tokens = self._tokens, 0
        arguments, kind = self._call_of(context, tool)
        decision = self.run.record(tool.name, arguments, result, tokens=tokens, round=self._round, kind=kind)
        self._warning = decision.message or self._warning

    def _call_of(self, context: Any, tool: Tool) -> tuple[object, str | None]:
        """The arguments of the call that has just ended, and its kind where the tool's type tells it."""
        for tool_type, item_type, kind in _BUILT_IN:
            if isinstance(tool, tool_type):
                return self._claim(item_type, kind == "shell"), kind
        return getattr(context, "tool_arguments", None), None

    def _claim(self, item_type: str, is_shell: bool) -> object:
        item = next((item for item in self._requested if item.get("type") == item_type), None)
        if item is None:  # the run was resumed with new hooks, so take the call for a new one
            return {"step": self.run.step_count}
        self._requested.remove(item)
        if is_shell:
            return item["action"]
        return {key: item[key] for key in ("action", "actions", "operation", "operations") if item.get(key)}

    def _stop_if_halted(self) -> None:
        if self.run.halted:
            raise AgentHalted(self.run.check())
