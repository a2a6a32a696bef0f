"""Finds the transcripts to replay, and which host wrote each."""

import os
from collections.abc import Iterator, Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple, cast

from pulse.base.errors import InputError, explain
from pulse.config.hosts import HOSTS, Host
from pulse.hosts.transcripts import TranscriptReader, is_named_like_a_transcript


class Source(NamedTuple):
    path: Path
    host: Host
    reader: TranscriptReader


class Search:
    """`problems` has a line for each file or folder that could not be opened.

    `skipped` has each file that is named like a transcript, and that no host recognises.
    """

    def __init__(self) -> None:
        self.problems: list[str] = []
        self.skipped: list[str] = []
        self._readers = [
            (host, cast(TranscriptReader, import_module(f"pulse.hosts.transcripts.{host.module}")))
            for host in HOSTS.values()
            if find_spec(f"pulse.hosts.transcripts.{host.module}")
        ]

    def usual_folders(self) -> list[Path]:
        return [folder for _, reader in self._readers for folder in reader.folders()]

    def find(self, paths: Sequence[Path]) -> list[Source]:
        """With no paths, those in each host's usual folders. Raises InputError for a path that holds none."""
        found: dict[Path, Source] = {}
        for path in paths or filter(Path.is_dir, self.usual_folders()):
            sources = list(self._under(path))
            if paths and not sources:
                raise InputError(self._why_none(path))
            found |= {source.path.resolve(): source for source in sources}
        return list(found.values())

    def _under(self, path: Path) -> Iterator[Source]:
        walk = os.walk(path, onerror=self._note) if path.is_dir() else [(str(path.parent), [], [path.name])]
        for file in sorted(Path(folder, name) for folder, _, names in walk for name in names):
            try:
                readers = self._readers if file.is_file() else ()
                if match := next(
                    ((host, reader) for host, reader in readers if reader.recognises(file)), None
                ):
                    yield Source(file, *match)
                elif is_named_like_a_transcript(file) and file.stat().st_size:
                    self.skipped.append(str(file))
            except OSError as error:
                self._note(error)

    def _note(self, error: OSError) -> None:
        self.problems.append(explain(error))

    def _why_none(self, path: Path) -> str:
        if not path.exists():
            return f"{path} does not exist"
        if problem := next((problem for problem in self.problems if problem.startswith(str(path))), None):
            return problem
        if path.is_file() and not path.stat().st_size:
            return f"{path} is empty"
        hosts = ", ".join(host.name for host, _ in self._readers)
        if path.is_dir():
            return f"{path} holds no transcript of a host that Pulse can read ({hosts})"
        return (
            f"{path} is not a transcript as a host saves it ({hosts}); for a chat log, use `pulse simulate`"
        )
