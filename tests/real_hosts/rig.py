"""A scratch home in which Pulse and a real host run, with nothing else in their environment."""

import json
import os
import shlex
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from real_hosts.stand_ins import LOOP_LENGTH, WAIT_SECONDS, until

_CACHES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHE = Path(os.environ.get("PULSE_HOSTS_CACHE") or _CACHES / "pulse-hosts")

LIMIT = "Fix the import, and do not touch the migrations."
LIMIT_NOTE = "They may have set a limit"
AFRESH = "next message starts afresh"


class Rig:
    def __init__(self, home, settings, **environment):
        assert (CACHE / "bin").is_dir(), "the hosts are not installed: run `make test-hosts`"
        self.home, self.workspace = home, home / "the workspace"
        self.workspace.mkdir()
        (self.workspace / "config.json").write_text(json.dumps(settings))
        (home / "tmp").mkdir()
        self.env = {
            "HOME": str(home),
            "PATH": f"{CACHE / 'bin'}:/usr/bin:/bin",
            "TMPDIR": str(home / "tmp"),
            "DO_NOT_TRACK": "1",
            **environment,
        }

    def run(self, *command, check=True):
        done = subprocess.run(
            [str(word) for word in command],
            env=self.env,
            cwd=self.home,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=2 * WAIT_SECONDS,  # The command may have to start a whole host.
        )
        assert not (check and done.returncode), done.stdout + done.stderr
        return done

    @contextmanager
    def serving(self, is_ready, *command):
        """Runs a gateway until the block ends."""
        log = self.home / "gateway.log"
        with log.open("w") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            process = subprocess.Popen(command, env=self.env, cwd=self.home, **streams)
        try:
            until(lambda: is_ready() or process.poll() is not None, "the gateway", 2 * WAIT_SECONDS)
            assert process.poll() is None, log.read_text()
            yield self
        finally:
            process.terminate()
            try:
                process.wait(WAIT_SECONDS)
            finally:
                process.kill()

    def pulse(self, *words):
        return self.run(sys.executable, "-m", "pulse", *words, "--workspace", self.workspace).stdout

    @contextmanager
    def limited(self, **limits):
        """For a while the config has these keys under `governor`."""
        file = self.workspace / "config.json"
        usual = file.read_text()
        file.write_text(json.dumps({**json.loads(usual), "governor": limits}))
        try:
            yield
        finally:
            file.write_text(usual)

    def tokens_today(self):
        return json.loads(self.pulse("status", "--json"))["tokens_today"]["total"]

    def set_mood(self, *dims):
        """Returns the mood's text."""
        self.pulse("mood", "set", *dims)
        return (self.workspace / "mood_injection.md").read_text().strip()

    def buffered(self, words=""):
        path = self.workspace / "memory/heartbeat-buffer.json"
        messages = json.loads(path.read_text())["messages"] if path.exists() else []
        return [message for message in messages if words in message["text"]]

    def incidents(self):
        path = self.workspace / "memory/incidents.jsonl"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    def halts(self):
        return [incident for incident in self.incidents() if incident["action"] == "halt"]

    @contextmanager
    def with_interpreter(self, script):
        """For a while the plugin's interpreter is this shell script, or is gone if it is None."""
        working = self.interpreter.read_text()
        self.interpreter.unlink()
        if script:
            self._write_interpreter(f"#!/bin/sh\n{script}\n")
        try:
            yield
        finally:
            self._write_interpreter(working)

    @contextmanager
    def tapped(self):
        """Yields a function that lists the events of one kind which a Pulse started meanwhile was sent."""
        tap = self.home / "events.jsonl"
        tap.write_text("")
        copying = shlex.quote(f'exec "{sys.executable}" "$@" < <(tee -a "{tap}")')
        with self.with_interpreter(f'exec bash -c {copying} bash "$@"'):
            yield lambda kind: [
                e for e in map(json.loads, tap.read_text().splitlines()) if e["event"] == kind
            ]

    def install(self, host, plugin):
        """Runs `pulse install`, then puts a script of ours before the interpreter, for a test to break."""
        self.pulse("install", host)
        receipt = json.loads((plugin / "pulse.json").read_text())
        self._write_interpreter(f'#!/bin/sh\nexec "{receipt["command"][0]}" "$@"\n')
        receipt["command"][0] = str(self.interpreter)
        (plugin / "pulse.json").write_text(json.dumps(receipt))

    @property
    def interpreter(self):
        return self.home / "python"

    def _write_interpreter(self, script):
        self.interpreter.write_text(script)
        self.interpreter.chmod(0o700)


def counting(shell, file, tag="step"):
    """A script of honest work, which leaves a line in `file` for each call that ran."""
    return lambda step: (
        (shell, {"command": f"echo {tag} {step} | tee -a '{file}'"}) if step < LOOP_LENGTH else "Gave up."
    )


def lines_in(file):
    return file.read_text().count("\n") if file.exists() else 0


def assert_warned_then_ended(requests):
    assert 3 <= len(requests) < LOOP_LENGTH / 2
    first, *later = requests[-1].results
    assert "[Pulse]" not in first
    assert any("[Pulse] Warning" in result for result in later)
