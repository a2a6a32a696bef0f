"""Makes the commands that a report suggests act on the workspace that it is about."""

import re
import shlex

from pulse.config import Config, default_workspace

_COMMAND = re.compile(r"`(pulse (?![^`]*--workspace)[^`]+)`")


def with_workspace(sentence: str, config: Config, *, elsewhere: bool = False) -> str:
    """The flags are left out if this shell needs none, unless the command will be typed `elsewhere`."""
    if not elsewhere and config.flags == ["--workspace", str(default_workspace())]:
        return sentence
    return _COMMAND.sub(lambda command: f"`{command[1]} {shlex.join(config.flags)}`", sentence)
