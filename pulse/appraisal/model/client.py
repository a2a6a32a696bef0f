"""One chat completion through the openai SDK, within a deadline."""

import asyncio
import re
from collections.abc import Collection, Mapping, Sequence
from email.utils import mktime_tz, parsedate_tz
from typing import Any, NamedTuple

import httpx2
import openai

from pulse.appraisal.model.failure import ModelError, filtered_error, server_error
from pulse.appraisal.model.prompt import REPLY_SCHEMA
from pulse.base.clock import DAY
from pulse.base.validate import decode, parse_json
from pulse.config.credentials import Endpoint

# Thinking counts against the output cap, and a small cap gives an empty reply.
_MAX_TOKENS = 4_096
# About sixty times the size of that many tokens.
_MAX_REPLY_BYTES = 1024 * 1024
_OLLAMA_PORT = ":11434"
# The only headers that are sent.
_SENT_HEADERS = ("accept", "content-type", "user-agent", "authorization")


_NUMBER = r"\d{1,15}(?:\.\d{1,15})?"
# Gemini gives the wait in the error's body, as "retryDelay": "41s".
_RETRY_DELAY = re.compile(rf"""retryDelay['"]: ?['"]({_NUMBER})s""")


class Completion(NamedTuple):
    """A reply that cannot be used still costs tokens, so its `failure` is returned, not raised."""

    content: str
    tokens: int
    failure: ModelError | None = None


def complete(
    endpoint: Endpoint,
    messages: Sequence[Mapping[str, str]],
    refused: Collection[str],
    deadline: float,
    now: float,
) -> Completion:
    """`deadline` is in seconds. Raises ModelError, never chained: the SDK's exceptions can hold the key."""
    options = _options(endpoint, refused)
    try:
        # The SDK's timeout is for each read, which a trickling reply outlasts.
        headers, body = asyncio.run(asyncio.wait_for(_post(endpoint, messages, options), deadline))
    except TimeoutError:
        raise ModelError(f"no whole reply came within {deadline:g} s") from None
    except openai.APIStatusError as error:
        failure = server_error(error.status_code, error.body, tuple(options))
        failure.requested_wait = requested_wait(error.response.headers, error.body, now)
        raise failure from None
    except openai.APIConnectionError:
        raise ModelError(f"{endpoint.host} could not be reached") from None
    except ModelError:
        raise
    except Exception as error:  # The transport's own errors pass through while a body is being read.
        raise ModelError(f"the call broke off ({type(error).__name__})") from None
    reply = _parse(body)
    if reported := _reported_error(reply, tuple(options)):
        reported.requested_wait = requested_wait(headers, reply, now)
        raise reported
    return _completion(reply)


def _options(endpoint: Endpoint, refused: Collection[str]) -> dict[str, Any]:
    """The optional parameters, less those that this server has refused. Temperature is never sent."""
    cap = "max_completion_tokens" if "max_tokens" in refused else "max_tokens"
    options: dict[str, Any] = {cap: _MAX_TOKENS}
    if "minimax" in endpoint.model.lower():
        options["reasoning_effort"] = "low"  # Left alone it thinks at full effort, for a minute.
    elif endpoint.is_private or endpoint.host.endswith(_OLLAMA_PORT) or "ollama" in endpoint.host:
        # Ollama's thinking models would think until the timeout. Any local server may be an Ollama.
        options["reasoning_effort"] = "none"
    if "minimax" not in endpoint.host.lower():
        schema = {"name": "appraisal", "schema": REPLY_SCHEMA}
        options["response_format"] = {"type": "json_schema", "json_schema": schema}
    return {name: value for name, value in options.items() if name not in refused}


async def _post(
    endpoint: Endpoint, messages: Sequence[Any], options: Mapping[str, Any]
) -> tuple[Mapping[str, str], bytes]:
    # Given no key, the SDK would send OPENAI_API_KEY to whatever URL this is. Ollama wants a dummy.
    key = endpoint.key or "unset"
    # Given a transport, httpx2 ignores every proxy setting, and still trusts the owner's SSL_CERT_FILE.
    direct = httpx2.AsyncHTTPTransport() if endpoint.is_private else None
    client = openai.AsyncOpenAI(
        api_key=key,
        base_url=endpoint.base_url,
        max_retries=0,
        timeout=None,
        http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False, transport=direct),
    )
    # The SDK also takes headers from OPENAI_* variables, which were set for another server.
    inherited = {name: openai.omit for name in client.default_headers if name.lower() not in _SENT_HEADERS}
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
    return response.headers, bytes(body)


def _parse(body: bytes) -> Any:
    try:
        return parse_json(decode(body, errors="replace"))
    except ValueError:
        raise ModelError("the server's answer was not JSON; check that the URL ends in /v1") from None


def _reported_error(reply: Any, optional: tuple[str, ...]) -> ModelError | None:
    """MiniMax and OpenRouter send some errors with HTTP 200."""
    error = _value_at(reply, "error") or _value_at(reply, "choices", 0, "error")
    minimax_code = _value_at(reply, "base_resp", "status_code")
    if not error and not minimax_code:
        return None
    code = _value_at(error, "code") or minimax_code
    return server_error(code if isinstance(code, int) else 200, error or reply["base_resp"], optional)


def _completion(reply: Any) -> Completion:
    choice = _value_at(reply, "choices", 0)
    spent = _value_at(reply, "usage", "total_tokens")
    tokens = spent if isinstance(spent, int) and 0 <= spent < 10**9 else 0
    content, finish = _value_at(choice, "message", "content"), _value_at(choice, "finish_reason")
    if finish == "content_filter":
        return Completion("", tokens, filtered_error())
    if finish == "length":
        return Completion("", tokens, ModelError("the reply was cut off at the output cap"))
    if not isinstance(content, str) or not content.strip():
        return Completion("", tokens, ModelError("the reply was empty"))
    return Completion(content, tokens)


def _value_at(value: Any, *path: str | int) -> Any:
    """What lies at `path` in JSON of any shape, or None."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def requested_wait(headers: Mapping[str, str], body: object, now: float) -> float:
    """Seconds, or 0 if it asked for none. A day at most, so that a wrong value cannot turn the model off."""
    milliseconds, retry_after = (headers.get(name, "").strip() for name in ("retry-after-ms", "retry-after"))
    if re.fullmatch(_NUMBER, milliseconds):
        wait = float(milliseconds) / 1000
    elif re.fullmatch(_NUMBER, retry_after):
        wait = float(retry_after)
    elif (moment := _http_date(retry_after)) is not None:
        wait = moment - now
    else:
        wait = float(delay[1]) if (delay := _RETRY_DELAY.search(str(body))) else 0.0
    return min(max(wait, 0.0), DAY)


def _http_date(text: str) -> float | None:
    try:
        return mktime_tz(parts) if (parts := parsedate_tz(text)) else None
    except (ValueError, OverflowError):
        return None
