"""The shapes of a model request and a model's answer, in each API that Hermes speaks."""

from types import SimpleNamespace
from typing import Any

Request = dict[str, Any]

# What a piece of text looks like in a list of parts. Any other API is chat completions, or like it.
_TEXT_PART = {"bedrock_converse": {}, "codex_responses": {"type": "input_text"}}


def add_to_system(request: Request, api: str, text: str) -> None:
    if api == "codex_responses":
        request["instructions"] = _extended(request.get("instructions"), api, text)
    elif api in ("anthropic_messages", "bedrock_converse"):
        request["system"] = _extended(request.get("system") or [], api, text)
    elif (first := request["messages"][0]).get("role") in ("system", "developer"):
        first["content"] = _extended(first["content"], api, text)
    else:
        request["messages"].insert(0, {"role": "system", "content": text})


def add_to_turn(request: Request, api: str, text: str) -> None:
    """Put `text` after the person's latest words."""
    for message in reversed(request["input" if api == "codex_responses" else "messages"]):
        if message.get("role") == "user" and not _holds_tool_result(message["content"]):
            message["content"] = _extended(message["content"], api, text)
            return


def final_answer(api: str, model: str, text: str) -> SimpleNamespace:
    """A response in which the model says `text` and ends its turn."""
    response = SimpleNamespace(id="pulse", model=model, usage=None)
    if api == "anthropic_messages":
        response.content, response.stop_reason = [SimpleNamespace(type="text", text=text)], "end_turn"
    elif api == "codex_responses":
        parts = [SimpleNamespace(type="output_text", text=text)]
        response.output = [
            SimpleNamespace(type="message", role="assistant", status="completed", content=parts)
        ]
        response.status = "completed"
    else:
        message = SimpleNamespace(role="assistant", content=text, tool_calls=None)
        response.choices = [SimpleNamespace(index=0, message=message, finish_reason="stop")]
    return response


def _extended(content: str | list[Any] | None, api: str, text: str) -> str | list[Any]:
    if isinstance(content, list):
        return [*content, {**_TEXT_PART.get(api, {"type": "text"}), "text": text}]
    return f"{content}\n\n{text}" if content else text


def _holds_tool_result(content: object) -> bool:
    """Anthropic and Bedrock send a tool's result in the user's role."""
    parts = content if isinstance(content, list) else []
    return any(part.get("type") == "tool_result" or "toolResult" in part for part in parts)
