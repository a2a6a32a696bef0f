"""A host's own settings file: read as it was saved, changed in one replace, and backed up first."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from pulse.base.errors import InputError
from pulse.base.validate import decode, lookup
from pulse.install.changes import Change, Plan, remove_file, write_file

Edit = Callable[[str], str]

# OpenClaw's own limit for a part of its configuration, and far above any real settings file.
MAX_BYTES = 2 * 1024 * 1024
_BACKUP = ".pulse-backup"


class SettingsFile:
    """`blank` stands in for a file that is missing or empty. Raises InputError."""

    def __init__(self, path: Path, blank: str) -> None:
        self.path, self._blank = path, blank
        with self.refusing():
            self._saved = _bytes_of(path)
            self.text = self._text_of(self._saved)

    @contextmanager
    def refusing(self) -> Iterator[None]:
        """Turns what a parser finds wrong into a refusal that names the file."""
        try:
            yield
        except ValueError as error:
            raise InputError(f"{self.path}: {error}; fix it and try again") from None
        except RecursionError:
            raise InputError(f"{self.path}: nested too deeply; fix it and try again") from None

    def install(self, text: str) -> Plan:
        if text == self.text:
            return
        if self._saved is not None and all(_bytes_of(old) != self._saved for old in self._backups()):
            names = (f"{self.path.name}{_BACKUP}{f'-{number}' if number > 1 else ''}" for number in count(1))
            backup = next(path for path in map(self.path.with_name, names) if not path.exists())
            keep = write_file(backup, self._saved).make
            yield Change(f"Kept a backup in {backup}", f"Would keep a backup in {backup}", keep)
        yield self._write(text)

    def uninstall(self, add: Edit, remove: Edit) -> Plan:
        """If nobody has touched the file since `add` did, it goes back to the very text it had."""
        with self.refusing():
            text = remove(self.text)
        if text == self.text:
            return
        backups = self._backups()
        for earlier in (*map(_bytes_of, backups), None):
            with suppress(ValueError, RecursionError):
                if add(before := self._text_of(earlier)) == self.text and remove(before) == before:
                    text = before
                    break
        if text == self._blank and not backups and not self.path.is_symlink():
            yield remove_file(self.path, ", which held nothing else")
        else:
            yield self._write(text)

    def _write(self, text: str) -> Change:
        line_end = "\r\n" if b"\r\n" in (self._saved or b"") else "\n"
        # Half of an emoji, which JSON can hold but UTF-8 cannot, goes back to being an escape.
        return write_file(self.path, text.replace("\n", line_end).encode(errors="backslashreplace"))

    def _backups(self) -> list[Path]:
        """The newest first."""
        beside = self.path.parent.iterdir() if self.path.parent.is_dir() else ()
        backups = [path for path in beside if path.name.startswith(f"{self.path.name}{_BACKUP}")]
        return sorted(backups, key=lambda path: path.stat().st_mtime, reverse=True)

    def _text_of(self, saved: bytes | None) -> str:
        if saved and len(saved) > MAX_BYTES:
            raise ValueError(f"larger than {MAX_BYTES >> 20} MiB")
        text = decode(saved or b"")
        return text if text.strip() else self._blank


def list_at(settings: Any, *path: str) -> list[Any]:
    """The list at `path`; empty if there is anything else."""
    items = lookup(settings, *path)
    return items if isinstance(items, list) else []


def _bytes_of(path: Path) -> bytes | None:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        return None
