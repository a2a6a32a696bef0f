"""Reads the `result.json` that Telegram Desktop saves, of one chat or of a whole account."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from pulse.base.validate import list_of, mapping, required, under

_DIRECT_CHATS = ("personal_chat", "bot_chat", "saved_messages")
# The keys under which a rich message keeps further blocks, each on a line of its own.
_NESTED_BLOCKS = ("blocks", "items")


def rows(export: Mapping[str, Any], skipped: Counter[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Raises ValueError."""
    if "messages" in export:
        yield from _rows_of(export, "", skipped)
        return
    for key in ("chats", "left_chats"):
        section = under(key, mapping, export.get(key, {}))
        for number, chat in enumerate(under(f"{key}.list", list_of(mapping), section.get("list", [])), 1):
            yield from _rows_of(chat, f"{key} {number}, ", skipped)


def _rows_of(
    chat: Mapping[str, Any], place: str, skipped: Counter[str]
) -> Iterator[tuple[str, dict[str, Any]]]:
    # A chat with a bot has the bot's id.
    bot_ids = (f"user{chat.get('id')}", chat.get("id")) if chat.get("type") == "bot_chat" else ()
    for number, message in enumerate(required(chat, "messages", list_of(mapping)), 1):
        if message.get("type") in ("service", "unsupported"):
            skipped["notice(s)"] += 1
            continue
        text = _text_of(message.get("text") or message.get("rich_message"))
        if text and "forwarded_from" in message:
            text = f"[Forwarded]\n{text}"  # So that the words are not taken for the sender's own.
        row = {
            "at": message.get("date_unixtime") or message.get("date"),
            "text": text,
            "author": message.get("from_id") or message.get("from"),
            "name": message.get("from"),
            "bot": message.get("from_id") in bot_ids,
            "channel": chat.get("id"),
            "private": chat.get("type") in _DIRECT_CHATS,
        }
        yield f"{place}message {number}", row


def _text_of(value: object) -> str:
    """Formatted text is a list of strings and of objects that hold more text."""
    if isinstance(value, list):
        return "".join(map(_text_of, value))
    if isinstance(value, dict):
        blocks = [block for key in _NESTED_BLOCKS if isinstance(value.get(key), list) for block in value[key]]
        text = "\n".join(filter(None, map(_text_of, (value.get("text"), *blocks))))
        # Quotations and code are marked as in Markdown, so that they are not taken for the sender's words.
        if "quote" in str(value.get("type")):
            return "".join(f"\n> {line}" for line in text.split("\n")) + "\n"
        return f"\n```\n{text}\n```\n" if value.get("type") == "pre" else text
    return "" if value is None else str(value)
