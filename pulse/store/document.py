"""A versioned JSON object in a file of its own."""

import json
import os
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Generic, TypeVar

from pulse.base import validate
from pulse.base.decoding import decode, parse_json
from pulse.base.errors import InputError, PulseError
from pulse.store.files import aside_name, replace_file
from pulse.store.locks import SHORT_WAIT, file_lock, lock_beside
from pulse.store.log import Log

T = TypeVar("T")

# Several times the largest file that Pulse can write.
MAX_BYTES = 8 * 1024 * 1024

_encode = json.JSONEncoder(ensure_ascii=False).encode


class DamagedError(PulseError):
    """A stored file is not what Pulse wrote."""


class NewerFormatError(InputError):
    """A stored file was written by a later release, and is left as it is."""


class Document(Generic[T]):
    """`parse` turns the stored fields into a checked value, and raises ValueError if they make none.

    An update is `with document.locked()`, then `load`, then `write`. A reader needs no lock.
    """

    def __init__(
        self,
        path: Path,
        parse: Callable[[dict[str, Any]], T],
        log: Log,
        *,
        version: int = 1,
        lock: Path | None = None,
    ) -> None:
        self.path = path
        self._parse, self._log, self._version = parse, log, version
        self._lock = lock or lock_beside(path)
        self.stored: dict[str, Any] = {}

    def locked(self, wait: float = SHORT_WAIT) -> AbstractContextManager[None]:
        return file_lock(self._lock, wait)

    def read(self) -> T | None:
        """The value, or None if there is no file. Raises DamagedError or NewerFormatError."""
        self.stored = {}
        try:
            with self.path.open("rb") as file:
                # Asking for MAX_BYTES outright would allocate that much for a tiny file.
                data = file.read(min(os.fstat(file.fileno()).st_size, MAX_BYTES) + 1)
        except FileNotFoundError:
            return None
        try:
            if len(data) > MAX_BYTES:
                raise ValueError(f"larger than {MAX_BYTES >> 20} MiB")
            fields = validate.mapping(parse_json(decode(data)))
            check_version(self.path, fields, self._version)
            value = self._parse(fields)
        except ValueError as error:
            raise DamagedError(f"{self.path} is damaged ({error})") from None
        self.stored = fields
        return value

    def peek(self) -> T | None:
        """As `read`, but a damaged file gives None. It stays where it is until the next `load`."""
        try:
            return self.read()
        except DamagedError:
            return None

    def load(self) -> T | None:
        """As `read`, but a damaged file is set aside and reported. The caller holds the lock."""
        try:
            return self.read()
        except DamagedError as damage:
            self.set_aside(damage)
            return None

    def set_aside(self, damage: DamagedError) -> None:
        aside = self.path.rename(aside_name(self.path))
        self._log.warn(f"{damage}; kept as {aside.name}")

    def write(self, fields: Mapping[str, Any], *, durable: bool = True) -> None:
        """Replace the file. Keys that the last read found, and that `fields` lacks, survive."""
        self.stored = {"version": self._version, **self.stored, **fields}
        self.stored["version"] = self._version
        members = ",\n".join(f"  {_encode(key)}: {_lay_out(value)}" for key, value in self.stored.items())
        replace_file(self.path, f"{{\n{members}\n}}\n".encode(errors="replace"), durable=durable)


def check_version(path: Path, fields: Mapping[str, Any], known: int) -> None:
    found = validate.field(fields, "version", validate.whole(), known)
    if found > known:
        raise NewerFormatError(
            f"{path} is format version {found}, and this Pulse reads {known}; upgrade Pulse"
        )


def _lay_out(value: Any) -> str:
    """A collection of objects takes a line for each, so that damage or a deletion costs only that line."""
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[\n    " + ",\n    ".join(map(_encode, value)) + "\n  ]"
    if isinstance(value, dict) and value and all(isinstance(item, dict) for item in value.values()):
        return "{\n    " + ",\n    ".join(f"{_encode(k)}: {_encode(v)}" for k, v in value.items()) + "\n  }"
    return _encode(value)
