"""Add a chat message for the next beat: `buffer_message.py user "text"`. The same as `pulse buffer`."""

import os
import sys

if __name__ == "__main__":
    if not __package__:
        # Run by path: put the folder that holds this package on the import path.
        sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.realpath(__file__))))
    from pulse.entry_scripts import run

    sys.exit(run("buffer", sys.argv[1:]))
