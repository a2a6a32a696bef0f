"""Loopback stand-ins for a model, Telegram and Discord, each recording what a real host sends it."""

import asyncio
import itertools
import json
import threading
import time

from aiohttp import WSMsgType, web

# A busy machine can make a host very slow; a passing test never waits this long.
WAIT_SECONDS = 300
# A loop that nothing stops ends by itself here, so that a failing test fails and does not hang.
LOOP_LENGTH = 60
# What `Model` reports for each chat completion.
TOKENS = 15

_APIS = {"completions": "chat_completions", "messages": "anthropic_messages", "responses": "codex_responses"}
_TELEGRAM_BOT = {"id": 7000, "is_bot": True, "first_name": "Agent", "username": "agent_bot"}
_DISCORD_BOT = {"id": "100000000000000001", "username": "agent", "discriminator": "0", "avatar": None}
_DISCORD_APPLICATION = {
    **dict.fromkeys(("name", "description", "verify_key"), "agent"),
    **dict.fromkeys(("icon", "bot_public", "bot_require_code_grant")),
    "owner": _DISCORD_BOT,
    "flags": 1 << 19,  # It may read messages.
}


def until(found, what, seconds=WAIT_SECONDS):
    """Poll another process until `found()` gives something, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := found()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return result


class Server:
    """An aiohttp application on a free loopback port, in a thread of its own."""

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        app = web.Application(client_max_size=2**25)
        app.router.add_route("*", "/{path:.*}", self.serve)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1)
        self._loop.run_until_complete(self._runner.setup())
        self._loop.run_until_complete(web.TCPSite(self._runner, "127.0.0.1", 0).start())
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


def text_of(content):
    if isinstance(content, list):
        return "\n".join(text_of(part.get("text") or part.get("content")) for part in content)
    return content or ""


class Request:
    """One request to the model, in any of three APIs."""

    def __init__(self, api, body):
        self.api, self.body = api, body
        messages = body.get("messages") or [
            {"role": "tool", "content": item["output"]} if "output" in item else {"role": "assistant", **item}
            for item in body["input"]
        ]
        self.system = text_of(body.get("system") or body.get("instructions")) + "".join(
            text_of(m["content"]) for m in messages if m["role"] in ("system", "developer")
        )
        self.conversation = "\n".join(text_of(m.get("content")) for m in messages if m["role"] != "system")
        start = max(i for i, message in enumerate(messages) if _is_turn(message))
        self.turn = text_of(messages[start]["content"])
        self.results = [text_of(m["content"]) for m in messages[start:] if _is_result(m)]


def _is_result(message):
    content = message.get("content")
    return message["role"] == "tool" or (
        isinstance(content, list) and any(part.get("type") == "tool_result" for part in content)
    )


def _is_turn(message):
    # OpenClaw ends each request with a block of its own, in the user's role.
    own = text_of(message.get("content")).startswith("<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>")
    return message["role"] == "user" and not own and not _is_result(message)


class Model(Server):
    """A scripted model. `scripts` maps words in the user's turn to a function of the number of tool results.

    It returns a reply, one `(tool, arguments)`, or a list of those to ask for together.
    """

    def __init__(self):
        self.scripts = {}
        self.to_side_jobs = "Noted."
        self.requests = []
        self._ids = itertools.count()

    def asked(self, words):
        """The agent's requests for the turn that holds these words. A host's side jobs offer no tools."""
        return [r for r in self.requests if words in r.turn and r.body.get("tools")]

    async def serve(self, http):
        api = _APIS.get(http.path.rpartition("/")[2])
        if api is None:
            raise web.HTTPNotFound
        request = Request(api, await http.json())
        self.requests.append(request)
        move = "Noted." if request.body.get("tools") else self.to_side_jobs
        for words, script in self.scripts.items():
            if words in request.turn and request.body.get("tools"):
                move = await asyncio.to_thread(script, len(request.results))
        call_id = f"call{next(self._ids)}"
        if api != "chat_completions":
            stream = _anthropic(move, call_id) if api == "anthropic_messages" else _responses(move, call_id)
            events = [f"event: {event['type']}\ndata: {json.dumps(event)}" for event in stream]
        elif request.body.get("stream"):
            events = [f"data: {json.dumps(_completion(move, call_id, 'delta'))}", "data: [DONE]"]
        else:
            return web.json_response(_completion(move, call_id, "message"))
        return web.Response(text="".join(f"{e}\n\n" for e in events), content_type="text/event-stream")


def _calls(move, call_id):
    """The id, tool and JSON arguments of each call that a move asks for."""
    calls = move if isinstance(move, list) else [move]
    return [(f"{call_id}n{i}", tool, json.dumps(arguments)) for i, (tool, arguments) in enumerate(calls)]


def _completion(move, call_id, key):
    if isinstance(move, str):
        message, finish = {"content": move}, "stop"
    else:
        calls = [
            {"index": i, "id": id, "type": "function", "function": {"name": tool, "arguments": arguments}}
            for i, (id, tool, arguments) in enumerate(_calls(move, call_id))
        ]
        message, finish = {"tool_calls": calls}, "tool_calls"
    return {
        "id": call_id,
        "model": "m1",
        "choices": [{"index": 0, key: {"role": "assistant", **message}, "finish_reason": finish}],
        "usage": {"prompt_tokens": TOKENS - 5, "completion_tokens": 5, "total_tokens": TOKENS},
    }


def _anthropic(move, call_id):
    if isinstance(move, str):
        blocks, stop = [({"type": "text", "text": ""}, {"type": "text_delta", "text": move})], "end_turn"
    else:
        stop = "tool_use"
        blocks = [
            (
                {"type": "tool_use", "id": id, "name": tool, "input": {}},
                {"type": "input_json_delta", "partial_json": arguments},
            )
            for id, tool, arguments in _calls(move, call_id)
        ]
    usage = {"input_tokens": 10, "output_tokens": 5}
    message = {"id": call_id, "type": "message", "role": "assistant", "model": "m1", "content": []}
    yield {"type": "message_start", "message": {**message, "usage": usage}}
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}
    yield {"type": "message_stop"}


def _responses(move, call_id):
    if isinstance(move, str):
        items = [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": move}]}]
    else:
        items = [
            {"type": "function_call", "call_id": id, "name": tool, "arguments": arguments}
            for id, tool, arguments in _calls(move, call_id)
        ]
    items = [{**item, "status": "completed"} for item in items]
    for index, item in enumerate(items):
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": "response.completed", "response": {"id": call_id, "status": "completed", "output": items}}


def fruitless(shell):
    """A script that repeats one search, which succeeds and finds nothing. Neither host stops it."""
    search = (shell, {"command": "grep -c needle /dev/null || true"})
    return lambda step: search if step < LOOP_LENGTH else "Gave up."


class Telegram(Server):
    """The Bot API, as far as one bot needs it to hear and answer."""

    def __init__(self):
        self.polls = 0
        self._sent = []
        self._updates = []
        self._ids = itertools.count(1)

    def say(self, text, sender, group=None, bot=False):
        chat = {"id": group, "type": "group", "title": "Room"} if group else {"id": sender, "type": "private"}
        number = next(self._ids)
        person = {"id": sender, "is_bot": bot, "first_name": f"User{sender}"}
        message = {"message_id": number, "date": int(time.time()), "chat": chat, "from": person, "text": text}
        self._updates.append({"update_id": number, "message": message})

    def chat(self, text, sender, group=None, holding=""):
        """Say something, and return the first answer that holds the given words."""
        chat = group or sender
        earlier = len(self.heard(chat))
        self.say(text, sender, group)

        def answers():
            return [answer for answer in self.heard(chat)[earlier:] if holding in answer]

        return until(answers, f"an answer to {text!r}")[0]

    def heard(self, chat):
        return [text for to, text in self._sent if to == chat]

    async def serve(self, http):
        method = http.path.rpartition("/")[2]
        given = await http.json() if http.content_type == "application/json" else await http.post()
        result = True
        if method == "getMe":
            result = _TELEGRAM_BOT
        elif method == "getWebhookInfo":
            result = {"url": "", "has_custom_certificate": False, "pending_update_count": 0}
        elif method == "getUpdates":
            self.polls += 1
            await asyncio.sleep(0.2)
            result = [u for u in self._updates if u["update_id"] >= int(given.get("offset", 0))]
        elif method in ("sendMessage", "editMessageText"):
            self._sent.append((int(given["chat_id"]), given["text"]))
            chat = {"id": int(given["chat_id"]), "type": "private"}
            result = {"message_id": next(self._ids), "date": int(time.time()), "chat": chat}
        return web.json_response({"ok": True, "result": result})


class Discord(Server):
    """Discord's REST API and gateway, as far as a login, a presence and a message need them."""

    def __init__(self):
        self.logins = self.connections = 0
        self.presences = []
        self.sent = []
        self._ids = itertools.count(2)

    def say(self, text, sender, **fields):
        author = {"id": str(sender), "username": "u", "discriminator": "0", "avatar": None}
        message = self._message(text, author) | fields
        self._dispatch("MESSAGE_CREATE", message)

    def join(self, guild):
        """A guild's one channel has the next id."""
        channel = {"id": str(guild + 1), "type": 0, "name": "general", "position": 0}
        self._dispatch("GUILD_CREATE", {"id": str(guild), "name": "Guild", "channels": [channel]})

    def _dispatch(self, kind, data):
        frame = {"op": 0, "t": kind, "s": next(self._ids), "d": data}
        asyncio.run_coroutine_threadsafe(self._socket.send_json(frame), self._loop).result()

    def say_in_guild(self, text, sender, guild=7):
        """`{agent}` and `{max}` in the text are mentions."""
        users = {"agent": _DISCORD_BOT, "max": {**_DISCORD_BOT, "id": "55", "username": "Max"}}
        mentions = [user for name, user in users.items() if f"{{{name}}}" in text]
        text = text.format(**{name: f"<@{user['id']}>" for name, user in users.items()})
        self.say(text, sender, mentions=mentions, guild_id=str(guild), channel_id=str(guild + 1))

    async def serve(self, http):
        gateway = self.url.replace("http", "ws")
        if http.headers.get("Upgrade", "").lower() == "websocket":
            self.connections += 1
            try:
                return await self._session(http, gateway)
            finally:
                self.connections -= 1
        answer = []
        if "/gateway" in http.path:
            limit = {"total": 1000, "remaining": 1000, "reset_after": 0, "max_concurrency": 1}
            answer = {"url": gateway, "shards": 1, "session_start_limit": limit}
        elif http.path.endswith("@me"):
            answer = {**_DISCORD_BOT, **_DISCORD_APPLICATION}
        elif http.path.endswith("/channels/8"):
            answer = {"id": "8", "guild_id": "7", "type": 0, "name": "general"}
        elif http.path.endswith("/messages") and http.method == "POST":
            self.sent.append((await http.json())["content"])
            answer = self._message(self.sent[-1], _DISCORD_BOT)
        # discord.py takes the body for text if its type has a charset.
        return web.Response(body=json.dumps(answer).encode(), content_type="application/json")

    def _message(self, text, author):
        return {
            **{key: [] for key in ("attachments", "embeds", "mentions", "mention_roles")},
            **dict.fromkeys(("edited_timestamp", "pinned", "mention_everyone", "tts")),
            "id": str(next(self._ids)),
            "channel_id": "9",
            "type": 0,
            "content": text,
            "author": author,
        }

    async def _session(self, http, gateway):
        socket = self._socket = web.WebSocketResponse()
        await socket.prepare(http)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": 41250}})
        async for message in socket:
            frame = message.json() if message.type is WSMsgType.TEXT else {"op": None}
            if frame["op"] == 1:
                await socket.send_json({"op": 11})
            elif frame["op"] == 2:
                self.logins += 1
                ready = {"user": _DISCORD_BOT, "guilds": [], "session_id": "s", "resume_gateway_url": gateway}
                await socket.send_json({"op": 0, "t": "READY", "s": 1, "d": ready})
            elif frame["op"] == 3:
                self.presences.append({**frame["d"], "at": time.monotonic()})
        return socket
