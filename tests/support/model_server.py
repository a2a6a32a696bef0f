"""An OpenAI-compatible server on loopback that answers from a script and keeps what it was sent.

It answers whatever path is asked for, so it also serves as a recording HTTP proxy.
"""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# The time of the first beat in a test of the model.
NOW = 1_800_000_000


def completion(content, finish_reason="stop"):
    text = content if isinstance(content, str | None) else json.dumps(content)
    choice = {"index": 0, "finish_reason": finish_reason, "message": {"role": "assistant", "content": text}}
    return answer(
        200, {"id": "1", "object": "chat.completion", "choices": [choice], "usage": {"total_tokens": 321}}
    )


def verdict(deltas=None, nastiness=0, themes=(), **more):
    """One verdict for the whole batch."""
    return completion({"deltas": deltas or {}, "nastiness": nastiness, "emotional_themes": themes, **more})


def answer(status, body, **headers):
    data = (body if isinstance(body, str) else json.dumps(body)).encode()

    def send(handler):
        handler.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(data),
            **headers,
        }.items():
            handler.send_header(name, str(value))
        handler.end_headers()
        handler.wfile.write(data)

    return send


def hang(handler):
    handler.server.closing.wait()


def trickle(handler):
    handler.send_response(200)
    handler.end_headers()
    while not handler.server.closing.wait(0.05):
        handler.wfile.write(b" ")


def hang_up(handler):
    handler.send_response(200)
    handler.send_header("Content-Length", "1000")
    handler.end_headers()
    handler.wfile.write(b'{"choices": [')


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server = self.server
        server.requests.append(self.body)
        server.headers.append(self.headers)
        step = server.steps.pop(0) if len(server.steps) > 1 else server.steps[0]
        with contextlib.suppress(ConnectionError):
            step(self)

    def log_message(self, *args):
        pass


class ModelServer(ThreadingHTTPServer):
    key = "sk-test-0123456789abcdef"

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.steps, self.requests, self.headers = [verdict()], [], []
        self.closing = threading.Event()

    def script(self, *steps):
        """Each step answers one request, and the last answers all the rest."""
        self.steps = list(steps)

    def situation(self, index=-1):
        return json.loads(self.requests[index]["messages"][-1]["content"])

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exc_info):
        self.closing.set()
        self.shutdown()
        self.server_close()
