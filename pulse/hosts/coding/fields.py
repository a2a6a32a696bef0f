"""Fields that have the same form in both clients' hook events and transcripts."""

import os
from collections.abc import Mapping
from typing import Any

from pulse.base import validate


def object_at(fields: Mapping[str, Any], key: str) -> dict[str, Any]:
    """Empty if it is absent. Raises ValidationError."""
    return validate.field(fields, key, validate.mapping, {})


def title_of(folder: object) -> str | None:
    """A session is known by the project that it works in."""
    return (os.path.basename(folder.rstrip("/")) or None) if isinstance(folder, str) else None


def has_failed(exit_code: object) -> bool | None:
    """Not known for 1, which is also how `grep` says "no match" and `diff` says "they differ"."""
    return None if exit_code == 1 else bool(exit_code)


def text_of(content: object) -> str:
    """The text of a message or a result, which is given either whole or as a list of blocks."""
    if isinstance(content, list):
        return "\n".join(text_of(block.get("text")) for block in content if isinstance(block, dict))
    return content if isinstance(content, str) else ""
