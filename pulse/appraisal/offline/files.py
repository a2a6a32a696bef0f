"""The encoder's files, and the checksums that show they are whole."""

import json
import zlib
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
        damaged = [name for name in (WEIGHTS, TOKENIZER) if checksum_of(folder / name) != expected[name]]
    except OSError as error:
        raise EncoderError(f"the encoder cannot load: {error.filename}: {error.strerror}") from error
    except (ValueError, LookupError, TypeError):
        damaged = [CHECKSUMS]
    if damaged:
        raise EncoderError(f"the encoder cannot load: {folder / damaged[0]} is damaged")


def checksum_of(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(1 << 18):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
