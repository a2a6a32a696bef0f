"""A scratch `crontab` and `systemctl`, so that no test touches the real ones."""

import os
import shutil

import pytest

_CRONTAB = """#!/bin/sh
here=${0%/*}
if [ -f "$here/crontab.fails$1" ]; then cat "$here/crontab.fails$1" >&2; exit 1; fi
case $1 in
  -l) cat "$here/table" 2>/dev/null || { echo "no crontab for tester" >&2; exit 1; } ;;
  -) cat > "$here/table" ;;
  *) exit 64 ;;
esac
"""
_SYSTEMCTL = """#!/bin/sh
here=${0%/*} units=${XDG_CONFIG_HOME:-$HOME/.config}/systemd/user
[ "$1" = --user ] || exit 64
if [ -f "$here/no-bus" ]; then echo "Failed to connect to bus: No medium found" >&2; exit 1; fi
shift; echo "$*" >> "$here/calls"; verb=$1; shift
for unit; do
  [ "$unit" = --now ] && continue
  case $verb in
    enable) wants=$units/$(sed -n 's/^WantedBy=//p' "$units/$unit").wants
            mkdir -p "$wants" && ln -sf "$units/$unit" "$wants/" && echo active > "$here/$unit" || exit 1 ;;
    disable) rm -f "$units"/*.wants/"$unit" "$here/$unit" ;;
    is-active) cat "$here/$unit" 2>/dev/null || echo inactive; grep -qsx active "$here/$unit" || exit 3 ;;
  esac
done
"""


class Schedulers:
    """Puts both first on the PATH. Each keeps what it knows in files in `folder`."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.table = folder, folder / "table"
        folder.mkdir()
        for name, script in (("crontab", _CRONTAB), ("systemctl", _SYSTEMCTL)):
            (folder / name).write_text(script)
            (folder / name).chmod(0o755)
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def calls(self):
        """What systemctl was told to change since this was last asked."""
        file = self.folder / "calls"
        lines = file.read_text().splitlines() if file.exists() else []
        file.unlink(missing_ok=True)
        return [line for line in lines if not line.startswith("is-active")]


def real(program):
    """The path of an installed program. Only outside CI may a test be skipped for want of it."""
    if not (path := shutil.which(program, path="/usr/bin:/bin")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    return path
