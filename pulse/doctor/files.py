"""Whether Pulse can write its files, and whether others can read its secrets."""

import os
import re
import shlex
import shutil
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from pulse.base.errors import InputError
from pulse.base.finding import Finding
from pulse.config import Config
from pulse.config.schema import read_small_text

# Room to replace the largest files that Pulse keeps.
_LEAST_FREE_BYTES = 16 * 1024 * 1024
# For the group and for everyone else: the bit that reads a file, and the bit that enters its folder.
_OUTSIDERS = ((stat.S_IRGRP, stat.S_IXGRP), (stat.S_IROTH, stat.S_IXOTH))
# A key or token with a value other than a placeholder, in .env or in JSON.
_SECRET = re.compile(
    r"""(?:_key|token)(?:[ \t]*+=[ \t]*+["']?|"\s*+:\s*+")(?!your_)[^\s"'#]""", re.IGNORECASE
)


def settings(config: Config) -> Iterator[Finding]:
    source = " and ".join(map(str, config.files)) or f"the defaults, in {config.paths.workspace}"
    yield Finding("ok", "config", f"{source}; preset {config.personality.name}")

    paths = config.paths
    folders = {paths.workspace, paths.memory, *(file.parent for file in paths[1:])}
    for folder in sorted(set(map(_nearest_existing, folders))):
        if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
            yield Finding("broken", "files", f"{folder} is not a folder that you can write", "make it one")
        elif shutil.disk_usage(folder).free < _LEAST_FREE_BYTES:
            yield Finding("broken", "files", f"the disk that holds {folder} is full", "free some space")
            break
    if paths.log.exists() and not (paths.log.is_file() and os.access(paths.log, os.W_OK)):
        yield Finding("broken", "files", f"{paths.log} cannot be written", "make it yours, or delete it")


def secrets(workspace: Path, config_files: Sequence[Path] = ()) -> Iterator[Finding]:
    candidates = dict.fromkeys((workspace / ".env", workspace / "config.json", *config_files))
    held = list(filter(_holds_a_secret, candidates))
    loose = [path for path in held if path.stat().st_mode & 0o066]
    for path in loose:
        fix = f"run `chmod 600 {shlex.quote(str(path))}`"
        mode, folder_mode = path.stat().st_mode, path.resolve().parent.stat().st_mode
        if any(mode & read and folder_mode & enter for read, enter in _OUTSIDERS):
            yield Finding("broken", "secrets", f"other users can read {path}", fix)
        else:
            yield Finding("warning", "secrets", f"{path} has the loose mode {stat.S_IMODE(mode):o}", fix)
    if held and not loose:
        yield Finding("ok", "secrets", f"only you can read {' and '.join(map(str, held))}")


def _holds_a_secret(path: Path) -> bool:
    """Told from the text, so that a file too damaged to parse is still checked."""
    try:
        return _SECRET.search(read_small_text(path)) is not None
    except InputError:
        return False


def _nearest_existing(path: Path) -> Path:
    return next(folder for folder in (path, *path.parents) if os.path.exists(folder))
