"""A real OpenClaw in a scratch home, with three agents and with Pulse installed."""

import json
import os
import shutil
import signal
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path

from real_hosts.rig import CACHE, Rig
from real_hosts.stand_ins import WAIT_SECONDS, until

# An owner to OpenClaw, an owner to Pulse alone, and someone whose agent has a workspace of its own.
OWNER, LISTED_OWNER, READER = 11, 12, 13
# Those who talk to the agent whose model uses Code Mode.
CODERS = range(20, 26)
# A group in which the agent answers only when it is mentioned.
QUIET_ROOM = -900

SETTINGS = """\
// Hand-written JSON5, and to be kept.
{
  update: { checkOnStart: false },
  telemetry: { enabled: false },
  discovery: { mdns: { mode: 'off' } },
  browser: { enabled: false },
  logging: { file: '%(state)s/openclaw.log' },
  gateway: { mode: 'local', bind: 'loopback', port: %(port)d, auth: { mode: 'token', token: 'scratch' } },
  models: {
    mode: 'replace',
    catalogRefresh: { enabled: false },
    providers: {
      scripted: {
        baseUrl: '%(model)s/v1', apiKey: 'unused', api: 'openai-completions',
        models: [
          { id: 'm1', name: 'm1', contextWindow: 200000, maxTokens: 1024 },
          // As with the leading models, this one gets Code Mode without being asked.
          { id: 'm2', name: 'm2', contextWindow: 200000, maxTokens: 1024, compat: { codeMode: 'preferred' } },
        ],
      },
    },
  },
  agents: {
    defaults: {
      workspace: '%(state)s/workspace', skipBootstrap: true,
      model: { primary: 'scripted/m1' }, heartbeat: { every: '0m' },
    },
    ownership: 'explicit',
    entries: {
      main: { identity: { name: 'Molty' } },
      coder: { workspace: '%(state)s/workspace-coder', model: 'scripted/m2' },
      poet: { workspace: '%(state)s/workspace-poet' },
    },
  },
  bindings: [
    %(bindings)s,
    { agentId: 'main', match: { channel: 'telegram' } },
    { agentId: 'main', match: { channel: 'discord' } },
  ],
  commands: { allowFrom: { '*': ['*'] }, ownerAllowFrom: ['telegram:%(owner)d', 'discord:%(owner)d'] },
  session: { dmScope: 'per-channel-peer' },
  plugins: {
    allow: ['telegram', 'discord'], // nothing else, for a quick start
    slots: { memory: 'none' },
  },
  channels: {
    telegram: {
      botToken: '7000:unused', apiRoot: '%(telegram)s', dmPolicy: 'open', allowFrom: ['*'],
      groupPolicy: 'open',
      groups: { '*': { requireMention: false }, '%(quiet_room)d': { requireMention: true, ingest: true } },
      streaming: { mode: 'off' }, // or a slow turn posts a draft before its answer
    },
    discord: { token: 'MTAwMDAwMDAwMDAwMDAwMDAx.unused.unused', groupPolicy: 'open' },
  },
}
"""
PULSE_SETTINGS = {
    "owners": [f"telegram:{LISTED_OWNER}"],
    "hosts": {"openclaw": {"queue_mode": True, "overhear": True}},
}


def _binding(agent, person):
    peer = {"kind": "direct", "id": str(person)}
    return json.dumps({"agentId": agent, "match": {"channel": "telegram", "peer": peer}})


class OpenClaw(Rig):
    def __init__(self, home, model, telegram, discord):
        switches = ("OPENCLAW_NO_AUTO_UPDATE", "OPENCLAW_DISABLE_BONJOUR", "OPENCLAW_NO_RESPAWN")
        super().__init__(
            home, PULSE_SETTINGS, DISCORD_API_URL=f"{discord.url}/api/v10", **dict.fromkeys(switches, "1")
        )
        self.model, self.telegram, self.discord = model, telegram, discord
        self.state = home / ".openclaw"
        shutil.copytree(CACHE / "discord", self.state, symlinks=True)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        blanks = {"state": self.state, "port": self.port, "model": model.url, "telegram": telegram.url}
        bindings = ", ".join([_binding("poet", READER), *(_binding("coder", person) for person in CODERS)])
        chats = {"owner": OWNER, "bindings": bindings, "quiet_room": QUIET_ROOM}
        (self.state / "openclaw.json").write_text(SETTINGS % (blanks | chats))
        self.poets_workspace = home / "verse"
        self.install("openclaw", self.state / "extensions/pulse")
        self.poets_pulse("install", "openclaw", "--agent", "poet")

    def poets_pulse(self, *words):
        return self.run(sys.executable, "-m", "pulse", *words, "--workspace", self.poets_workspace).stdout

    def resident_children(self, workspace=None):
        """The ids of the processes that serve a workspace of this scratch home."""
        ending = f"{workspace or self.workspace}\0--serve\0".encode()
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if (process / "cmdline").read_bytes().endswith(ending):
                    found.append(int(process.name))
        return found

    def kill_resident_child(self):
        for pid in self.resident_children():
            os.kill(pid, signal.SIGKILL)

    def kill_gateway(self):
        """OpenClaw's launcher may have started the gateway as a process of its own."""
        status = Path(f"/proc/{self.resident_children()[0]}/stat").read_text()
        os.kill(int(status.rpartition(")")[2].split()[1]), signal.SIGKILL)

    def begin_slow_turn(self, words, person):
        """Under the user's own choice of `followup`. The turn lasts until the returned event is set."""
        self.telegram.chat("/queue followup", person)
        release = threading.Event()
        self.model.scripts[words] = lambda _: release.wait(WAIT_SECONDS) and "At last."
        self.telegram.say(words, person)
        until(lambda: self.model.asked(words), "the slow turn to begin")
        return release
