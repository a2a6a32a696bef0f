"""Our `router` and `governor`, loaded under names that no app has.

Many bots have a `router.py` or a `governor.py` of their own, and a plain `import router` would run that
file. This package's search path is the folder that Pulse is installed in, so `pulse.libraries.router` is
always the `router` beside Pulse. The stubs here tell a type checker so, and list what Pulse uses of each.
"""

import os

__path__ = [os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__))))]
