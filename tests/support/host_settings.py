"""Each host's settings file as its owner might have written it, for the tests of the installers."""

from pathlib import Path
from typing import NamedTuple

import pytest

from pulse.config import load_config
from pulse.install import installer


class Host(NamedTuple):
    name: str
    variable: str
    file: str
    own: str

    @property
    def path(self):
        return Path.home() / self.file

    def save(self, text=None, encoding="utf-8"):
        self.path.parent.mkdir(exist_ok=True)
        self.path.write_bytes((self.own if text is None else text).encode(encoding))

    def findings(self, level):
        found = installer(self.name, load_config()).findings()
        return " ".join(f"{f.detail}; {f.fix}" for f in found if f.level == level)


OWN_HOOKS = """{
    "env": {"KEY": "sk-secret"},
    "hooks": {
        "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "check-pulse.sh"}]}],
        "Stop": []
    }
}
"""
OWN_JSON5 = """// mine
{
  gateway: { auth: { token: 'sk-secret' } },
  channels: { discord: { enabled: true } },
  plugins: {
    allow: ['discord'], // only these
    entries: {},
  },
}
"""
CLAUDE_CODE = Host("claude-code", "CLAUDE_CONFIG_DIR", ".claude/settings.json", OWN_HOOKS)
CODEX = Host("codex", "CODEX_HOME", ".codex/hooks.json", OWN_HOOKS)
OPENCLAW = Host("openclaw", "OPENCLAW_STATE_DIR", ".openclaw/openclaw.json", OWN_JSON5)
HERMES = Host("hermes", "HERMES_HOME", ".hermes/config.yaml", "# mine\nmodel:\n  api_key: sk-secret # ours\n")


def each(*hosts):
    return pytest.mark.parametrize("host", hosts, ids=lambda host: host.name)


def files():
    return {path: path.read_bytes() for path in Path.home().rglob("*") if path.is_file()}
