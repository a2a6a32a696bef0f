"""The encoder's files, and the checksums that show they are whole."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path

from pulse.base.errors import PulseError

FOLDER = Path(__file__).with_name("weights")
WEIGHTS = "encoder.onnx"
TOKENIZER = "tokenizer.model"
CHECKSUMS = "checksums.json"


class EncoderError(PulseError):
    """The encoder cannot load or run."""


def verify(folder: Path) -> None:
    """Raises EncoderError. Damaged weights often load without complaint, and then misread every message."""
    try:
        expected = json.loads((folder / CHECKSUMS).read_bytes())
        damaged = [name for name in (WEIGHTS, TOKENIZER) if _checksum(folder / name) != expected[name]]
    except OSError as error:
        raise EncoderError(f"the encoder cannot load: {error.filename}: {error.strerror}") from error
    except (ValueError, LookupError, TypeError):
        damaged = [CHECKSUMS]
    if damaged:
        raise EncoderError(f"the encoder cannot load: {folder / damaged[0]} is damaged")


def write(folder: Path, contents: Mapping[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    checksums = {name: _checksum(folder / name) for name in contents}
    (folder / CHECKSUMS).write_text(json.dumps(checksums) + "\n", encoding="utf-8")


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(1 << 18):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
