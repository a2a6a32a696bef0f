"""Recognises a chat export by its content, and turns it into the rows that JSON Lines would hold."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from pulse.base.validate import parse_typed_json
from pulse.replay import discord_export, telegram_export

Rows = Iterator[tuple[str, dict[str, Any]]]

_FORMATS = "JSON Lines, DiscordChatExporter's JSON or CSV, or Telegram's result.json"


def export_rows(text: str, skipped: Counter[str]) -> Rows | None:
    """Each message with its place in the file, or None if the text is JSON Lines. Raises ValueError.

    Rows that are not messages are counted in `skipped`.
    """
    first_line = next((line[0].strip() for line in re.finditer(r"(?m)^[^\S\n]*+(?!#|//)\S.*", text)), "")
    if not first_line or first_line.startswith("["):
        return None
    if not first_line.startswith("{"):
        if header := discord_export.csv_header(text):
            return discord_export.csv_rows(text, header, skipped)
        raise ValueError(f"it begins with {first_line[:12]!r}, and so is not {_FORMATS}")
    if first_line.rstrip(",").endswith("}") and not _is_whole_export(first_line):
        return None
    if re.search(r'(?i)"\s*at\s*"\s*:', first_line):
        return None
    return _json_rows(parse_typed_json(text), skipped)


def _is_whole_export(line: str) -> bool:
    return bool(re.search(r'"messages"\s*:\s*\[', line))


def _json_rows(document: dict[str, Any], skipped: Counter[str]) -> Rows:
    if "guild" in document or "channel" in document:
        return discord_export.json_rows(document, skipped)
    if not document.keys().isdisjoint(("messages", "chats", "left_chats")):
        return telegram_export.rows(document, skipped)
    raise ValueError(f"this JSON has no list of messages; Pulse reads {_FORMATS}")
