"""Ways to put a governor around a loop or a tool of your own."""

import functools
import inspect
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

from .emocore import EmoCoreAgent, Observation, StepResult, observe, result_of
from .inputs import check_count
from .run import Decision, Run

Tool = TypeVar("Tool", bound=Callable[..., Any])

# Tools may finish on several threads at once. Judging is brief, so one lock serves every run.
_judging = threading.Lock()
_UNREPORTED = object()
# What EmoCore takes a successful call to have changed, when its caller does not say.
_USUAL_DELTA = 0.1


class Halted(Exception):
    """Raised in place of running a tool after a halt."""

    def __init__(self, decision: Decision) -> None:
        super().__init__(decision)
        self.decision = decision

    def __str__(self) -> str:
        return self.decision.explanation


class LLMLoopAdapter:
    """Governs a generation loop. `token_limit` is for the whole run."""

    def __init__(self, agent: EmoCoreAgent, token_limit: int | None = None) -> None:
        self.agent = agent
        if token_limit is not None:
            agent.engine._max_tokens = check_count("token_limit", token_limit, 1)

    def start_step(self) -> bool:
        """Whether the step may run. No clock is started: a slow loop halts where a fast one does."""
        return not self.agent.engine.halted

    def end_step(
        self,
        action: str,
        result: str,
        env_delta: float = 0.0,
        agent_delta: float = 0.0,
        tokens_used: int = 0,
        error: str | None = None,
    ) -> StepResult:
        observation = Observation(action, result, env_delta, agent_delta, 0.0, tokens_used, error)
        with _judging:
            return observe(self.agent, observation)


class Monitor:
    """One tool call in progress. The first report of its outcome is the one that counts."""

    def __init__(self, run: Run, tool: str, arguments: object) -> None:
        self._run, self._tool, self._arguments = run, tool, arguments
        self.governance_result: StepResult | None = None

    def success(
        self, result: Any = _UNREPORTED, agent_delta: float | None = None, *, env_delta: float | None = None
    ) -> None:
        """Pass the result here or the arguments to `monitor`: with neither, a loop looks like work.

        Or say what changed, as with EmoCore: `success(env_delta=0.3)`, or `success(0.3, 0.1)`.
        """
        if env_delta is None and agent_delta is None:
            self._report(lambda: self._record(result, failed=False))
            return
        if env_delta is None:
            env_delta = _USUAL_DELTA if result is _UNREPORTED else result
        agent_delta = _USUAL_DELTA if agent_delta is None else agent_delta
        observation = Observation(self._tool, "success", env_delta, agent_delta, 0.0)
        self._report(lambda: self._run.observe(observation))

    def error(self, msg: object = "") -> None:
        self._report(lambda: self._record(msg, failed=True))

    def _report(self, judge: Callable[[], Decision]) -> None:
        with _judging:
            if self.governance_result is None:
                self.governance_result = result_of(self._run, judge())

    def _record(self, result: object, failed: bool) -> Decision:
        # What the caller leaves out gets the benefit of the doubt: the call is taken to be a new one,
        # and its result to be news unless the call is a repeat.
        arguments = self._run.step_count if self._arguments is None else self._arguments
        result = (self._tool, arguments) if result is _UNREPORTED else result
        return self._run.record(self._tool, arguments, result, failed)


class ToolCallingAgentAdapter:
    def __init__(self, agent: EmoCoreAgent) -> None:
        self.agent = agent

    @contextmanager
    def monitor(self, tool_name: str, arguments: object = None) -> Iterator[Monitor]:
        """Govern the call in the block. After a halt this raises `Halted`, and the block does not run."""
        _refuse_if_halted(self.agent.engine)
        call = Monitor(self.agent.engine, tool_name, arguments)
        try:
            yield call
        except Exception as error:
            call.error(error)
            raise
        call.success()


def governed(
    run: Run | EmoCoreAgent, *, name: str | None = None, on_warning: Callable[[str], object] | None = None
) -> Callable[[Tool], Tool]:
    """Decorate a sync or async tool. After a halt, a call raises `Halted` and the body does not run.

    What the agent should be told goes to `on_warning`. Without one it is appended to a result that is text,
    or added as a note to the tool's exception.
    """
    engine = run.engine if isinstance(run, EmoCoreAgent) else run
    if not isinstance(engine, Run):
        raise TypeError("governed takes the run to report to: write @governed(run)")

    def decorate(tool: Tool) -> Tool:
        if inspect.isgeneratorfunction(tool) or inspect.isasyncgenfunction(tool):
            raise TypeError("a generator has no result to judge: govern a function that returns one")
        tool_name = name or getattr(tool, "__name__", type(tool).__name__)
        signature = inspect.signature(tool)

        def judge(args: tuple[Any, ...], kwargs: dict[str, Any], outcome: Any, failed: bool) -> Any:
            arguments = _by_name(signature, args, kwargs)
            with _judging:
                message = engine.record(tool_name, arguments, outcome, failed or None).message
            if message and on_warning:
                on_warning(message)
            elif message and failed:
                outcome.add_note(message)
            elif message and isinstance(outcome, str):
                return f"{outcome}\n\n{message}"
            return outcome

        @functools.wraps(tool)
        def call(*args: Any, **kwargs: Any) -> Any:
            _refuse_if_halted(engine)
            try:
                result = tool(*args, **kwargs)
            except Exception as error:
                judge(args, kwargs, error, failed=True)
                raise
            return judge(args, kwargs, result, failed=False)

        @functools.wraps(tool)
        async def call_async(*args: Any, **kwargs: Any) -> Any:
            _refuse_if_halted(engine)
            try:
                result = await tool(*args, **kwargs)
            except Exception as error:
                judge(args, kwargs, error, failed=True)
                raise
            return judge(args, kwargs, result, failed=False)

        is_async = any(map(inspect.iscoroutinefunction, (tool, type(tool).__call__)))
        return cast(Tool, call_async if is_async else call)

    return decorate


def _refuse_if_halted(run: Run) -> None:
    with _judging:
        decision = run.check()
    if decision.halted:
        raise Halted(decision)


def _by_name(signature: inspect.Signature, args: tuple[Any, ...], kwargs: dict[str, Any]) -> object:
    """Arguments in one form, whether they were passed by position or by keyword."""
    try:
        bound = signature.bind(*args, **kwargs)
    except TypeError:  # an invalid call, which the tool has already refused
        return [args, kwargs]
    return {key: value for key, value in bound.arguments.items() if key not in ("self", "cls")}
