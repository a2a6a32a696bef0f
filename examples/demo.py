"""Runs the real pipeline on a short conversation, in a scratch workspace and with no key."""

import subprocess
import sys
import tempfile
from pathlib import Path

CONVERSATION = (
    ("user", "The nightly build is red again, can you take a look?"),
    ("assistant", "A test depended on the time zone. I pinned it, and the build is green."),
    ("user", "holy shit you nailed it"),
    ("user", "Thank you so much, that saved my evening!"),
    ("assistant", "My pleasure. Go and enjoy it."),
    ("user", "haha you're the best, I love working with you"),
    ("user", "Seriously, brilliant work. You're amazing."),
)


def pulse(workspace: str, *words: str) -> None:
    # An environment of its own keeps your keys and your workspace out of it.
    environment = {"PULSE_WORKSPACE": workspace, "PYTHONUTF8": "1"}
    subprocess.run([sys.executable, "-m", "pulse", *words], env=environment, check=True)


def heading(title: str) -> None:
    print(f"\n=== {title}", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as workspace:
        heading("Before")
        pulse(workspace, "beat")
        pulse(workspace, "status")

        heading("The conversation")
        for role, text in CONVERSATION:
            print(f"{role:>9}: {text}", flush=True)
            pulse(workspace, "buffer", role, text)

        heading("After one beat")
        pulse(workspace, "beat")
        pulse(workspace, "status")

        heading("Why")
        pulse(workspace, "why")

        heading("mood_injection.md, which goes into the agent's prompt")
        print(Path(workspace, "mood_injection.md").read_text(encoding="utf-8"), end="")


if __name__ == "__main__":
    main()
