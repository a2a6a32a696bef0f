"""Runs a copy of our OpenClaw plugin under Node, with the real Pulse and without OpenClaw."""

import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from real_hosts.rig import CACHE


def node():
    """The Node that OpenClaw runs on. A distribution's is usually too old."""
    if not (CACHE / "bin/node").exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Node 24: run `make test-hosts` once")
    return CACHE / "bin/node"


@contextmanager
def loaded(folder, session_api="2026"):
    """Yields a function that calls a hook, and returns its result."""
    sdk = folder / "node_modules/openclaw"
    sdk.mkdir(parents=True, exist_ok=True)
    (sdk / "package.json").write_text('{"exports": {"./plugin-sdk/agent-harness-runtime": "./abort.mjs"}}')
    (sdk / "abort.mjs").write_text("export const abortAgentHarnessRun = () => true;")
    command = [node(), Path(__file__).with_name("openclaw_api.mjs"), folder, session_api]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def call(hook, event, ctx=None):
            print(json.dumps([hook, event, ctx]), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield call


def call_until_blocked(call, turn):
    """Repeats a fruitless tool call. Returns each result as the model would read it."""
    results = []
    while not call("before_tool_call", {"toolName": "read"}, turn) and len(results) < 30:
        result = {"content": [{"type": "text", "text": "the same"}]}
        event = {
            "toolCallId": f"c{len(results)}",
            "toolName": "read",
            "args": {"path": "a"},
            "result": result,
        }
        changed = call("tool_result", event, turn) or event
        results.append(" ".join(part["text"] for part in changed["result"]["content"]))
    return results
