"""One chat completion through the openai SDK, within a deadline."""

import asyncio
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

import httpx2
import openai

from pulse.appraisal.model.failure import FILTERED, ModelError, server_error
from pulse.appraisal.model.prompt import REPLY_SCHEMA
from pulse.base.clock import DAY, parse_time
from pulse.base.validate import decode, lookup, parse_json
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


def complete(
    endpoint: Endpoint, messages: Sequence[Any], refused: Collection[str], seconds: float, now: float
) -> Any:
    """The server's JSON. Raises ModelError, never chained: the SDK's exceptions can hold the key."""
    options = _options(endpoint, refused)
    try:
        # The SDK's timeout is for each read, which a trickling reply outlasts.
        headers, response = asyncio.run(asyncio.wait_for(_post(endpoint, messages, options), seconds))
    except openai.APIStatusError as error:
        headers, response = error.response.headers, error.body
        failure = server_error(error.status_code, response, options)
    except TimeoutError:
        raise ModelError(f"no whole reply came within {seconds:g} s") from None
    except openai.APIConnectionError:
        raise ModelError(f"{endpoint.host} could not be reached") from None
    except ModelError:
        raise
    except Exception as error:  # The transport's own errors pass through while a body is being read.
        raise ModelError(f"the call broke off ({type(error).__name__})") from None
    else:
        # MiniMax and OpenRouter send some errors with HTTP 200.
        reported = lookup(response, "error") or lookup(_choice(response), "error")
        code = lookup(reported, "code") or lookup(response, "base_resp", "status_code")
        if not (reported or code):
            return response
        status = code if isinstance(code, int) else 200
        failure = server_error(status, reported or response["base_resp"], options)
    # A day at most, so that a wrong value cannot turn the model off.
    failure.requested_wait = min(_requested_wait(headers, response, now), DAY)
    raise failure


def tokens_of(response: Any) -> int:
    spent = lookup(response, "usage", "total_tokens")
    return spent if isinstance(spent, int) and 0 <= spent < 10**9 else 0


def content_of(response: Any) -> str:
    """Raises ModelError."""
    match _choice(response):
        case {"finish_reason": "content_filter"}:
            raise ModelError(*FILTERED)
        case {"finish_reason": "length"}:
            raise ModelError("the reply was cut off at the output cap")
        case {"message": {"content": str(content)}} if content.strip():
            return content
    raise ModelError("the reply was empty")


def _choice(response: Any) -> Any:
    choices = lookup(response, "choices")
    return choices[0] if choices and isinstance(choices, list) else None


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


async def _post(endpoint: Endpoint, messages: Sequence[Any], options: Mapping[str, Any]) -> tuple[Any, Any]:
    """The headers and the JSON of the response."""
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
    try:
        return response.headers, parse_json(decode(bytes(body), errors="replace"))
    except ValueError:
        raise ModelError("the server's answer was not JSON; check that the URL ends in /v1") from None


def _requested_wait(headers: Mapping[str, str], body: object, now: float) -> float:
    """In seconds. It is zero or less if the server asked for none."""
    milliseconds, retry_after = (headers.get(name, "").strip() for name in ("retry-after-ms", "retry-after"))
    if re.fullmatch(_NUMBER, milliseconds):
        return float(milliseconds) / 1000
    if re.fullmatch(_NUMBER, retry_after):
        return float(retry_after)
    with suppress(ValueError):
        return parse_time(retry_after) - now
    return float(delay[1]) if (delay := _RETRY_DELAY.search(str(body))) else 0.0
