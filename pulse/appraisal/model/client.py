"""One chat completion through the openai SDK, within a deadline."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import openai

from pulse.appraisal.model.failure import ModelError, filtered, server_error
from pulse.appraisal.model.prompt import REPLY_SCHEMA
from pulse.base.decoding import decode, parse_json
from pulse.config.credentials import Endpoint

# Thinking counts against the output cap, and a small cap gives an empty reply.
_MAX_TOKENS = 4_096
# Some sixty times what that many tokens make.
_MAX_REPLY_BYTES = 1024 * 1024


class Completion(NamedTuple):
    """A reply that cannot be used still costs tokens, so its `failure` is returned, not raised."""

    content: str
    tokens: int
    failure: ModelError | None = None


def complete(
    endpoint: Endpoint, messages: Sequence[Mapping[str, str]], refused: Collection[str], deadline: float
) -> Completion:
    """Raises ModelError, never chained: the SDK's own exceptions can hold the key."""
    options = _options(endpoint, refused)
    try:
        # The SDK's timeout is for each read, which a trickling reply outlasts.
        body = asyncio.run(asyncio.wait_for(_post(endpoint, messages, options), deadline))
    except TimeoutError:
        raise ModelError(f"no whole reply came within {deadline:g} s") from None
    except openai.APIStatusError as error:
        raise server_error(error.status_code, error.body, tuple(options)) from None
    except openai.APIConnectionError:
        raise ModelError(f"{endpoint.host} could not be reached") from None
    except ModelError:
        raise
    except Exception as error:  # The transport's own errors pass through while a body is being read.
        raise ModelError(f"the call broke off ({type(error).__name__})") from None
    return _completion(body, tuple(options))


def _options(endpoint: Endpoint, refused: Collection[str]) -> dict[str, Any]:
    """The optional parameters, less those that this server has refused. Temperature is never sent."""
    cap = "max_completion_tokens" if "max_tokens" in refused else "max_tokens"
    options: dict[str, Any] = {cap: _MAX_TOKENS}
    if "minimax" in endpoint.model.lower():
        options["reasoning_effort"] = "low"  # Left alone it thinks at full effort, for a minute.
    if "minimax" not in endpoint.host:
        schema = {"name": "appraisal", "schema": REPLY_SCHEMA}
        options["response_format"] = {"type": "json_schema", "json_schema": schema}
    return {name: value for name, value in options.items() if name not in refused}


async def _post(endpoint: Endpoint, messages: Sequence[Any], options: Mapping[str, Any]) -> bytes:
    # Given no key, the SDK would send OPENAI_API_KEY to whatever URL this is. Ollama wants a dummy.
    key = endpoint.key or "unset"
    client = openai.AsyncOpenAI(
        api_key=key,
        base_url=endpoint.base_url,
        max_retries=0,
        timeout=None,
        http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False),
    )
    # The SDK also takes headers from OPENAI_* variables, which were set for another server.
    inherited = {name: openai.omit for name in client.default_headers if not _is_plain(name)}
    request = client.chat.completions.with_streaming_response.create(
        model=endpoint.model,
        messages=messages,
        extra_body=options,
        extra_headers={**inherited, "Authorization": f"Bearer {key}"},
    )
    body = bytearray()
    async with client, request as response:
        async for chunk in response.iter_bytes():
            body += chunk
            if len(body) > _MAX_REPLY_BYTES:
                raise ModelError(f"the reply was larger than {_MAX_REPLY_BYTES >> 20} MiB")
    return bytes(body)


def _is_plain(header: str) -> bool:
    return header.lower() in ("accept", "content-type", "user-agent", "authorization")


def _completion(body: bytes, parameters: tuple[str, ...]) -> Completion:
    try:
        reply = parse_json(decode(body, errors="replace"))
    except ValueError:
        raise ModelError("the server's answer was not JSON; check that the URL ends in /v1") from None
    choice = _dig(reply, "choices", 0)
    error = _dig(reply, "error") or _dig(choice, "error")
    if error or _dig(reply, "base_resp", "status_code"):
        code = _dig(error, "code") or _dig(reply, "base_resp", "status_code")
        raise server_error(code if isinstance(code, int) else 200, error, parameters)

    spent = _dig(reply, "usage", "total_tokens")
    tokens = spent if isinstance(spent, int) and 0 <= spent < 10**9 else 0
    content, finish = _dig(choice, "message", "content"), _dig(choice, "finish_reason")
    if finish == "content_filter":
        return Completion("", tokens, filtered())
    if finish == "length":
        return Completion("", tokens, ModelError("the reply was cut off at the output cap"))
    if not isinstance(content, str) or not content.strip():
        return Completion("", tokens, ModelError("the reply was empty"))
    return Completion(content, tokens)


def _dig(value: Any, *path: str | int) -> Any:
    """What lies at `path` in JSON of any shape, or None."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value
