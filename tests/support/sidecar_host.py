"""Plays a host around Hermes's sidecar: an event a line in, `[text, answer]` a line out."""

import json
import os
import runpy
import sys
import threading
from pathlib import Path

plugin = runpy.run_path(str(Path(__file__).parents[2] / "deploy/hermes/sidecar.py"))
command, limits = json.loads(sys.argv[1])
sidecar = plugin["Sidecar"](command, plugin["LIMITS"] | limits)


def ask(event):
    os.write(1, f"{json.dumps([event['text'], sidecar.ask(**event)])}\n".encode())


print(json.dumps(plugin["LIMITS"]), flush=True)
for line in sys.stdin:
    threading.Thread(target=ask, args=[json.loads(line)]).start()
os._exit(0)  # As Hermes's gateway does, so no exit handler runs.
