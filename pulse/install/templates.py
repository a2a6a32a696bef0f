"""Finds the files of `deploy/` and `systemd/`: inside the package in a wheel, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]


def template(name: str) -> Path:
    """The file or folder that a checkout has at `name`, such as `deploy/crontab`."""
    packaged = _PACKAGE / "_templates" / name
    return packaged if packaged.exists() else _PACKAGE.parent / name
