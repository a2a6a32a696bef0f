"""Run one heartbeat, as `pulse beat` does; with `--daemon`, keep running them, as `pulse run` does."""

import os
import sys

if __name__ == "__main__":
    if not __package__:
        # Run by path: put the folder that holds this package on the import path.
        sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.realpath(__file__))))
    from pulse.entry_scripts import run

    command = "run" if "--daemon" in sys.argv else "beat"
    sys.exit(run(command, [word for word in sys.argv[1:] if word != "--daemon"]))
