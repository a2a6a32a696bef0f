"""Sessions of Claude Code and Codex, with the hook events and transcript rows that the real clients give.

tests/real_hosts/ holds these shapes to the real thing. With no `hook`, a session only writes its transcript.
"""

import itertools
import json

import pytest

from pulse.base.clock import stamp

TOKENS = 1000


class Session:
    def __init__(self, transcript, hook=None, project="shop"):
        self.transcript, self.answers = transcript, []
        self._hook, self._ids, self._cwd = hook, itertools.count(), f"/home/ann/{project}"
        self._clock, self._turn = itertools.count(1_790_000_000), "turn0"
        transcript.parent.mkdir(parents=True, exist_ok=True)

    def send(self, name, **fields):
        event = {"session_id": "abc123", "transcript_path": str(self.transcript), "cwd": self._cwd}
        event |= {"hook_event_name": name, self.turn_key: self._turn, **fields}
        self.answers.append(self._hook(self.host, **event) if self._hook else {})
        return self.answers[-1]

    def before(self, tool="Bash", **fields):
        return self.send("PreToolUse", tool_name=tool, tool_input={"command": "ls"}, **fields)

    def fail(self, **fields):
        return self.command("make", "libfoo is version 1, and 2 is needed", code=2, **fields)

    def loop(self, step=None, **fields):
        """The answers to a call that is made again and again, up to the one that tells of a halt."""
        answers = []
        for number in range(60):
            answers.append(step(number) if step else self.fail(**fields))
            if "Pulse stopped" in json.dumps(answers[-1]):
                return answers
        pytest.fail("the loop was never halted")

    def write(self, **row):
        with self.transcript.open("a", encoding="utf-8") as file:
            print(json.dumps({"timestamp": stamp(next(self._clock)), **row}, ensure_ascii=False), file=file)

    def _new(self, kind):
        return f"{kind}_{next(self._ids)}"


class ClaudeCodeSession(Session):
    host, turn_key = "claude-code", "prompt_id"

    def prompt(self, text, row=(), **fields):
        self._turn = self._new("turn")
        self._say("user", {"content": text}, **dict(row))
        return self.send("UserPromptSubmit", prompt=text, **fields)

    def stop(self, text="Done.", **fields):
        self._answer(self._new("msg"), {"type": "text", "text": text}, "end_turn")
        return self.send("Stop", last_assistant_message=text, **fields)

    def command(self, command, output, code=0, times=1, **fields):
        result = f"Exit code {code}\n{output}" if code else output
        return self.round([("Bash", {"command": command}, result)] * times, **fields)

    def refused_edit(self, old="absent"):
        result = f"<tool_use_error>String to replace not found in file.\nString: {old}</tool_use_error>"
        return self.round([("Edit", {"file_path": "a.py", "old_string": old, "new_string": "new"}, result)])

    def round(self, calls, **fields):
        message, ids = self._new("msg"), [self._new("toolu") for _ in calls]
        listed = []
        for id, (tool, args, result) in zip(ids, calls, strict=True):
            self._answer(message, {"type": "tool_use", "id": id, "name": tool, "input": args}, "tool_use")
            listed.append({"tool_name": tool, "tool_input": args, "tool_use_id": id, "tool_response": result})
        for id, (_, _, result) in zip(ids, calls, strict=True):
            self._say("user", {"content": [{"type": "tool_result", "tool_use_id": id, "content": result}]})
        return self.send("PostToolBatch", tool_calls=listed, **fields)

    def _answer(self, id, block, stop):
        usage = {"input_tokens": 90, "cache_read_input_tokens": TOKENS - 100, "output_tokens": 10}
        self._say("assistant", {"id": id, "content": [block], "usage": usage, "stop_reason": stop})

    def _say(self, role, message, **row):
        self.write(type=role, sessionId="abc123", cwd=self._cwd, message={"role": role, **message}, **row)


class CodexSession(Session):
    host, turn_key = "codex", "turn_id"

    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self._turn_tokens = 0
        self.write(type="session_meta", payload={"id": "abc123", "cwd": self._cwd, "source": "cli"})

    def prompt(self, text, **fields):
        self.begin_turn(None)
        self.event(
            "item_completed", item={"type": "UserMessage", "content": [{"type": "text", "text": text}]}
        )
        return self.send("UserPromptSubmit", prompt=text, **fields)

    def begin_turn(self, trigger):
        self._turn, self._turn_tokens = self._new("turn"), 0
        self.event("task_started", turn_attribution={"turn_trigger": trigger})
        if trigger == "goal":
            self.item("function_call_output", name="goal_objective", output="Make the build pass.")

    def stop(self, text="Done.", **fields):
        self._record_usage()
        self._count_tokens()
        self.event("task_complete")
        return self.send("Stop", last_assistant_message=text, **fields)

    def command(self, command, output, code=0, times=1, **fields):
        ids, answers = [self._new("call") for _ in range(times)], []
        for id in ids:
            self.item(
                "function_call", call_id=id, name="exec_command", arguments=json.dumps({"cmd": command})
            )
        self._record_usage()
        for id in ids:
            ran = {"id": id, "command": ["/bin/bash", "-lc", command], "aggregated_output": output}
            self.event("item_completed", item={"type": "CommandExecution", "exit_code": code, **ran})
            call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": id}
            answers.append(self.send("PostToolUse", tool_response=output, **call, **fields))
        for id in ids:
            self.item(
                "function_call_output",
                call_id=id,
                output=f"Process exited with code {code}\nOutput:\n{output}",
            )
        self._count_tokens()
        return next(filter(None, reversed(answers)), {})

    def refused_edit(self, old="absent"):
        id, patch = (
            self._new("call"),
            f"*** Begin Patch\n*** Update File: a.py\n@@\n-{old}\n+new\n*** End Patch\n",
        )
        self.item("custom_tool_call", call_id=id, name="apply_patch", input=patch)
        answer = self.before("apply_patch", tool_use_id=id)
        refusal = f"apply_patch verification failed: Failed to find expected lines in a.py:\n{old}"
        self.item("custom_tool_call_output", call_id=id, output=refusal)
        self._count_tokens()
        return answer

    def item(self, kind, **payload):
        self.write(type="response_item", payload={"type": kind, **payload})

    def event(self, kind, **payload):
        self.write(type="event_msg", payload={"type": kind, **payload})

    def _record_usage(self):
        self._turn_tokens += TOKENS
        self.write(
            type="token_usage_record", payload={"turn_token_usage": {"total_tokens": self._turn_tokens}}
        )

    def _count_tokens(self):
        info = {"last_token_usage": {"total_tokens": TOKENS}, "total_token_usage": self._new("total")}
        self.event("token_count", info=info)


both = pytest.mark.parametrize(
    "session_type", [ClaudeCodeSession, CodexSession], ids=["claude-code", "codex"]
)


def context(answer):
    return answer.get("hookSpecificOutput", {}).get("additionalContext", "")


def is_denied(answer):
    return answer.get("hookSpecificOutput", {}).get("permissionDecision") == "deny"
