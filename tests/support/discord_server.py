"""Discord's REST API and gateway on loopback, as much of them as the real discord.py client needs."""

import asyncio
import json
import socket
import threading
from collections import deque

from aiohttp import web

_USER = {"id": "1", "username": "pulsebot", "discriminator": "0", "avatar": None}
_APPLICATION = {
    **dict.fromkeys(("id", "name", "description", "verify_key"), "1"),
    "icon": None,
    "bot_public": False,
    "bot_require_code_grant": False,
    "owner": _USER,
}
# Only a failing test waits this long.
_PATIENCE = 30


class DiscordServer:
    """Its port is reserved at once, and refuses connections until `open`.

    `on_identify` and `on_resume` script the next answers: a close code, or "invalid" for an invalid session.
    `closes` has the code of each socket that the client closed.
    """

    token = "test.discord.token"

    def __init__(self):
        self._socket = socket.socket()
        self._socket.bind(("127.0.0.1", 0))
        self.port = self._socket.getsockname()[1]
        self.api, self.gateway = f"http://127.0.0.1:{self.port}/api/v10", f"ws://127.0.0.1:{self.port}/"
        self.resume_gateway = f"{self.gateway}resume"
        self.identifies, self.resumes, self.presences, self.closes, self.dialled = [], [], [], [], []
        self.on_identify, self.on_resume, self.gateway_faults = deque(), deque(), 0
        self._live, self._runner = None, None
        self._changed = threading.Condition()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def open(self):
        self._call(self._serve())
        return self

    def until(self, condition):
        with self._changed:
            assert self._changed.wait_for(condition, _PATIENCE), f"gave up, showing {self.shown[-5:]}"

    def until_showing(self, text):
        self.until(lambda: self.presences and self.presences[-1]["activities"][0]["state"] == text)

    @property
    def shown(self):
        return [(update["status"], update["activities"][0]["state"]) for update in self.presences]

    def interrupt(self, how):
        """End the live socket with a close code, "invalid", or "reconnect"."""
        self._call(self._end(self._live, how))

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *exc_info):
        if self._runner:
            self._call(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._socket.close()

    def _call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(_PATIENCE)

    def _note(self, events, event):
        with self._changed:
            events.append(event)
            self._changed.notify_all()

    async def _serve(self):
        app = web.Application()
        app.router.add_get("/api/v10/users/@me", self._rest(_USER))
        app.router.add_get("/api/v10/oauth2/applications/@me", self._rest(_APPLICATION))
        app.router.add_get("/{path:(resume)?}", self._gateway)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.SockSite(self._runner, self._socket).start()

    def _rest(self, body):
        async def answer(request):
            known = request.headers["Authorization"] == f"Bot {self.token}"
            status, data = (200, body) if known else (401, {"message": "401: Unauthorized", "code": 0})
            # discord.py takes the body for text if the type has a charset.
            return web.Response(
                status=status, body=json.dumps(data).encode(), content_type="application/json"
            )

        return answer

    async def _gateway(self, request):
        self._note(self.dialled, request.path)
        if self.gateway_faults:
            self.gateway_faults -= 1
            return web.Response(status=503)
        self._live = live = web.WebSocketResponse()
        await live.prepare(request)
        await live.send_json({"op": 10, "d": {"heartbeat_interval": 41_250}})
        while (message := await live.receive()).type is web.WSMsgType.TEXT:
            await self._answer(live, **message.json())
        if message.type is web.WSMsgType.CLOSE:
            self._note(self.closes, message.data)
        return live

    async def _answer(self, live, op, d):
        if op == 1:
            await live.send_json({"op": 11})
        elif op == 2:
            self._note(self.identifies, d)
            session = {"session_id": f"s{len(self.identifies)}", "resume_gateway_url": self.resume_gateway}
            await self._greet(live, self.on_identify, "READY", {"user": _USER, "guilds": [], **session})
        elif op == 3:
            self._note(self.presences, d)
        elif op == 6:
            self._note(self.resumes, d)
            await self._greet(live, self.on_resume, "RESUMED", {})

    async def _greet(self, live, script, event, data):
        if script:
            await self._end(live, script.popleft())
        else:
            await live.send_json({"op": 0, "t": event, "s": 1 + len(self.resumes), "d": data})

    async def _end(self, live, how):
        if isinstance(how, int):
            await live.close(code=how)
        else:
            await live.send_json({"op": {"reconnect": 7, "invalid": 9}[how], "d": False})
