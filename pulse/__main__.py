import os
import sys

from pulse.cli import main

code = main()
if sys.argv[1:2] in (["hook"], ["beat"]):
    # These run all day, and have saved and flushed everything. Python's teardown would add a twentieth.
    os._exit(code)
sys.exit(code)
