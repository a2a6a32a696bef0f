"""The damaged files that were kept aside."""

import json
import re
from pathlib import Path

from pulse.base.decoding import decode
from pulse.config import Paths
from pulse.store.files import ASIDE_MARK, replace_file


def set_aside_files(paths: Paths) -> list[Path]:
    """Those of the mood's own files. A shelf prunes its own."""
    folders = {paths.memory, paths.pulse_state.parent, paths.heartbeat_buffer.parent}
    return sorted(path for folder in folders for path in folder.glob(f"[!.]*{ASIDE_MARK}*"))


def scrub_set_aside(paths: Paths, author: str) -> int:
    """Delete every line that names `author`, with the agent's replies, and return how many files had one.

    Pulse writes a message or a person on one line. In a file that is laid out some other way their words
    cannot be told from anyone else's, so the whole file goes.
    """
    name = "|".join(re.escape(json.dumps(author, ensure_ascii=escaped)) for escaped in (True, False))
    # As a message's author or channel, or as a key: of a relationship, or of a regard in a record.
    names_them = re.compile(rf'"(?:author|channel)": *(?:{name})|(?:{name}): *(?:[-{{]|\d\.|$)')
    scrubbed = 0
    for path in set_aside_files(paths):
        lines = decode(path.read_bytes(), errors="replace").split("\n")
        theirs = {line for line in lines if names_them.search(line)}
        if not theirs:
            continue
        scrubbed += 1
        if all("{" in line and not line.rstrip().endswith("{") for line in theirs):
            kept = (line for line in lines if line not in theirs and '"role": "assistant"' not in line)
            replace_file(path, "\n".join(kept).encode())
        else:
            path.unlink()
    return scrubbed
