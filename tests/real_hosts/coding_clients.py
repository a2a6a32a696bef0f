"""The real Claude Code and Codex in a scratch home, talking to a scripted model."""

import itertools
import json
import subprocess
from contextlib import contextmanager

from aiohttp import web

from real_hosts.rig import CACHE, Rig
from real_hosts.stand_ins import Server

TOKENS_PER_REQUEST = 1000


class ScriptedModel(Server):
    """Plays the script whose words a user said last. A move is a reply, or a list of (tool, arguments)."""

    def __init__(self):
        self.requests = []
        self.input_tokens = {}  # By the number of a request, to fill the context window.
        self._scripts, self._ids = {}, itertools.count()

    def script(self, words, moves):
        self._scripts[words] = iter(moves)

    def asked(self, words):
        """The requests of the turn that began with these words, each as JSON text."""
        return [body for script, body in self.requests if script == words]

    async def serve(self, http):
        body = await http.json()
        said = "\n".join(_user_texts(body.get("messages") or body["input"]))
        words = max((words for words in self._scripts if words in said), key=said.rfind, default=None)
        tokens = self.input_tokens.get(len(self.requests), TOKENS_PER_REQUEST - 10)
        self.requests.append((words, json.dumps(body)))
        move = next(self._scripts[words], "Done.") if words else "Done."
        events = (_anthropic if "messages" in body else _responses)(move, self._ids, tokens)
        stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        return web.Response(text=stream, content_type="text/event-stream")


def _user_texts(messages):
    for message in messages:
        if message.get("recipient", "/root") != "/root":  # Codex hands a sub-agent its task.
            yield json.dumps(message["content"])
        elif message.get("role") == "user":
            content = message["content"]
            yield from [content] if isinstance(content, str) else (part.get("text", "") for part in content)


def _anthropic(move, ids, tokens):
    message = {"id": f"msg_{next(ids)}", "type": "message", "role": "assistant", "model": "m", "content": []}
    yield {
        "type": "message_start",
        "message": {**message, "usage": {"input_tokens": tokens, "output_tokens": 1}},
    }
    for index, part in enumerate([move] if isinstance(move, str) else move):
        if isinstance(part, str):
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": part}
        else:
            block = {"type": "tool_use", "id": f"toolu_{next(ids)}", "name": part[0], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(part[1])}
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = "end_turn" if isinstance(move, str) else "tool_use"
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 10}}
    yield {"type": "message_stop"}


def _responses(move, ids, tokens):
    for part in [move] if isinstance(move, str) else move:
        if isinstance(part, str):
            item = {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "output_text", "text": part}],
            }
        else:
            namespace, _, name = part[0].rpartition(".")
            item = {
                "call_id": f"call_{next(ids)}",
                "name": name,
                **({"namespace": namespace} if namespace else {}),
            }
            if isinstance(part[1], str):
                item |= {"type": "custom_tool_call", "input": part[1]}
            else:
                item |= {"type": "function_call", "arguments": json.dumps(part[1])}
        yield {"type": "response.output_item.done", "item": item}
    usage = {"input_tokens": tokens, "output_tokens": 10, "total_tokens": tokens + 10}
    yield {"type": "response.completed", "response": {"id": f"resp_{next(ids)}", "usage": usage}}


class ClaudeCode(Rig):
    host = "claude-code"

    def __init__(self, home, model):
        super().__init__(
            home,
            {},
            ANTHROPIC_BASE_URL=model.url,
            ANTHROPIC_API_KEY="made-up-key",
            CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
        )
        self.model, self.settings = model, home / ".claude/settings.json"

    def say(self, text, moves=(), *, again=False, flags=()):
        self.model.script(text, moves)
        tools = "Bash,Read,Edit,Write,Agent,CronCreate"
        return self.run(
            CACHE / "bin/claude", "-p", text, *["--continue"] * again, *flags, "--allowedTools", tools
        )

    def shell(self, command):
        return "Bash", {"command": command}

    def delegate(self, task):
        """The moves that give a sub-agent a task, and wait for it."""
        return [[("Agent", {"description": "work", "prompt": task, "run_in_background": False})]]

    def edit(self, old, new):
        return "Edit", {"file_path": str(self.home / "a.txt"), "old_string": old, "new_string": new}


class Codex(Rig):
    """In code mode, which is that of its default model, each call is made by a script."""

    host = "codex"

    def __init__(self, home, model, *, code_mode=False):
        super().__init__(home, {}, MADE_UP_KEY="made-up-key")
        self.model, self.settings, self._code_mode = model, home / ".codex/hooks.json", code_mode
        self._config = home / ".codex/config.toml"
        self._config.parent.mkdir()
        self._config.write_text(
            f"""model = "{"gpt-6.3-astra" if code_mode else "gpt-5.5"}"
model_provider = "scripted"
approval_policy = "never"
sandbox_mode = "workspace-write"
analytics.enabled = false
[model_providers.scripted]
name = "scripted"
base_url = "{model.url}/v1"
wire_api = "responses"
env_key = "MADE_UP_KEY"
"""
        )

    def say(self, text, moves=(), *, again=False):
        self.model.script(text, moves)
        resume = ["resume", "--last"] * again
        flags = ("--skip-git-repo-check", "--dangerously-bypass-hook-trust")
        return self.run(CACHE / "bin/codex", "exec", *flags, *resume, text)

    def shell(self, command):
        return self._call("exec_command", {"cmd": command})

    def edit(self, old, new):
        return self._call(
            "apply_patch", f"*** Begin Patch\n*** Update File: a.txt\n@@\n-{old}\n+{new}\n*** End Patch\n"
        )

    def delegate(self, task):
        spawn = {
            "task_name": task.lower().replace(" ", "_").strip("."),
            "message": task,
            "fork_turns": "none",
        }
        return [
            [("collaboration.spawn_agent", spawn)],
            [("collaboration.wait_agent", {"timeout_ms": 120_000})],
        ]

    def block_goal(self):
        return self._call(
            "goals__update_goal" if self._code_mode else "goals.update_goal", {"status": "blocked"}
        )

    def _call(self, tool, arguments):
        if self._code_mode:
            return "exec", f"text(await tools.{tool}({json.dumps(arguments)}))"
        return tool, arguments

    @contextmanager
    def app_server(self):
        """Codex as its apps run it, with the hooks trusted as `/hooks` would. Only here does a goal go on."""
        with self._connected() as server:
            hooks = server.ask("hooks/list", cwds=[str(self.home)])["data"][0]["hooks"]
        with self._config.open("a") as config:
            for hook in hooks:
                config.write(f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')
        with self._connected() as server:
            yield server

    @contextmanager
    def _connected(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        command = [CACHE / "bin/codex", "app-server"]
        with subprocess.Popen(command, env=self.env, cwd=self.home, text=True, **pipes) as process:
            try:
                server = AppServer(process)
                server.ask("initialize", clientInfo={"name": "tests", "version": "1"})
                server.send(method="initialized")
                yield server
            finally:
                process.terminate()


class AppServer:
    def __init__(self, process):
        self.heard = []
        self._process, self._ids = process, itertools.count()

    def send(self, **message):
        print(json.dumps(message), file=self._process.stdin, flush=True)

    def ask(self, method, **params):
        number = next(self._ids)
        self.send(id=number, method=method, params=params)
        return self.wait_for(lambda message: message.get("id") == number)["result"]

    def wait_for(self, is_wanted):
        for line in self._process.stdout:
            self.heard.append(json.loads(line))
            if is_wanted(self.heard[-1]):
                return self.heard[-1]
        raise AssertionError("Codex ended")
