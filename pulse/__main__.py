import os
import sys

from pulse.cli import main

code = main()
if sys.argv[1:2] == ["hook"]:
    # A host waits for this process, which has saved and flushed everything. Python's teardown takes 2 ms.
    os._exit(code)
sys.exit(code)
