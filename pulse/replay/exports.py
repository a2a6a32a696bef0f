"""Recognises a chat export by its content, and turns it into the rows that JSON Lines would hold.

It reads DiscordChatExporter's JSON and CSV, and Telegram Desktop's `result.json` of one chat or a whole
account. Each function raises ValueError.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from pulse.base import validate
from pulse.base.clock import DAY
from pulse.base.validate import field, list_of, mapping, parse_typed_json, required, under

Rows = Iterator[tuple[str, dict[str, Any]]]
_FORMATS = "JSON Lines, DiscordChatExporter's JSON or CSV, or Telegram's result.json"
# A message, a reply, the answer to a slash command, a thread's opening and the answer to a menu command.
# The exporter writes a type's number where it has no name for it. Every other type is a notice.
_DISCORD_SPOKEN = (
    *("default", "reply", "chatinputcommand", "threadstartermessage", "contextmenucommand"),
    *("0", "19", "20", "21", "23"),
)
# The CSV has no types, so there a notice is known only by its text.
_DISCORD_NOTICE = re.compile(
    r"(?:Pinned a message|Joined the server|Started a thread|Left the group|Changed the channel icon"
    r"|Started a call that lasted [\d,]+ minutes|Added .{1,80} to the group|Removed .{1,80} from the group)\."
    r"|Changed the channel name: .{1,100}"
)
_COLUMNS = ("AuthorID", "Author", "Date", "Content")
# A spreadsheet may have put a title or a `sep=` line above the header.
_HEADER_WITHIN = 4_096
# 1 January 1970, in a spreadsheet's count of days.
_EPOCH_DAY = 25_569
_TELEGRAM_DIRECT_CHATS = ("personal_chat", "bot_chat", "saved_messages")
# The keys under which a rich message keeps further blocks, each on a line of its own.
_NESTED_BLOCKS = ("blocks", "items")


def export_rows(text: str, skipped: Counter[str]) -> Rows | None:
    """Each message with its place in the file, or None if the text is JSON Lines. Raises ValueError.

    Rows that are not messages are counted in `skipped`.
    """
    first_line = next((line[0].strip() for line in re.finditer(r"(?m)^[^\S\n]*+(?!#|//)\S.*", text)), "")
    if not first_line or first_line.startswith("["):
        return None
    if not first_line.startswith("{"):
        if header := _discord_csv_header(text):
            return _discord_csv_rows(text, header, skipped)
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
        return _discord_json_rows(document, skipped)
    if not document.keys().isdisjoint(("messages", "chats", "left_chats")):
        return _telegram_rows(document, skipped)
    raise ValueError(f"this JSON has no list of messages; Pulse reads {_FORMATS}")


def _discord_json_rows(export: Mapping[str, Any], skipped: Counter[str]) -> Rows:
    channel = under("channel", mapping, export.get("channel") or {})
    for number, message in enumerate(required(export, "messages", list_of(mapping)), 1):
        kind = str(message.get("type", "Default")).strip().lower()
        if kind not in _DISCORD_SPOKEN:
            skipped["notice(s)"] += 1
        else:
            author = under(f"message {number}: author", mapping, message.get("author"))
            row = {
                "at": message.get("timestamp"),
                "text": message.get("content") or "",
                "author": author.get("id") or author.get("name"),
                "name": author.get("nickname") or author.get("name"),
                "username": author.get("name"),
                "bot": field(author, "isBot", validate.flag, False),
                "channel": channel.get("id"),
                "private": channel.get("type") == "DirectTextChat",
            }
            yield f"message {number}", row


def _discord_csv_header(text: str) -> re.Match[str] | None:
    return re.search(r"(?im)^.*\bAuthor[ _]?ID\b.*", text[:_HEADER_WITHIN])


def _discord_csv_rows(text: str, header: re.Match[str], skipped: Counter[str]) -> Rows:
    lines_above = text.count("\n", 0, header.start())
    delimiter = max(",;\t|", key=header[0].count)
    lines = (line[0] for line in re.compile(r".*\n?").finditer(text, header.start()))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    place = f"line {lines_above + 1}"
    try:
        names = next(reader)
        columns = _columns(names)
        while True:
            place = f"line {lines_above + reader.line_num + 1}"
            if (cells := next(reader, None)) is None:
                return
            # The header comes again where the parts of an export were joined.
            if not any(map(str.strip, cells)) or cells == names:
                continue
            if len(cells) <= max(columns) or any(map(str.strip, cells[len(names) :])):
                raise csv.Error(f"{len(cells)} cell(s), where the header has {len(names)}")
            author, name, at, content = (cells[column].strip() for column in columns)
            author = author.removesuffix(".0")
            if _DISCORD_NOTICE.fullmatch(content):
                skipped["notice(s)"] += 1
                continue
            row = {
                "at": _time_in(at),
                "text": content,
                # A spreadsheet rounds an id to 1.23E+17, which many people then share.
                "author": author if author.isdecimal() else name,
                # A bot is listed as Name#1234, and mentioned as @Name.
                "name": re.sub(r"#\d{4}$", "", name),
                "username": name,
            }
            yield place, row
    except csv.Error as error:
        raise ValueError(f"the row at {place} is not valid CSV ({error})") from None


def _time_in(cell: str) -> str | int:
    """A spreadsheet may have turned a date into its count of days, which is no Unix time."""
    is_count = re.fullmatch(r"\d{5}(?:[.,]\d+)?", cell)
    return round((float(cell.replace(",", ".")) - _EPOCH_DAY) * DAY) if is_count else cell


def _columns(names: list[str]) -> list[int]:
    found = [re.sub(r"[\W_]", "", name).lower() for name in names]
    if missing := [name for name in _COLUMNS if found.count(name.lower()) != 1]:
        raise ValueError(f"the header needs exactly one column called {missing[0]}")
    return [found.index(name.lower()) for name in _COLUMNS]


def _telegram_rows(export: Mapping[str, Any], skipped: Counter[str]) -> Rows:
    if "messages" in export:
        yield from _telegram_chat_rows(export, "", skipped)
        return
    for key in ("chats", "left_chats"):
        section = under(key, mapping, export.get(key, {}))
        for number, chat in enumerate(under(f"{key}.list", list_of(mapping), section.get("list", [])), 1):
            yield from _telegram_chat_rows(chat, f"{key} {number}, ", skipped)


def _telegram_chat_rows(chat: Mapping[str, Any], place: str, skipped: Counter[str]) -> Rows:
    # A chat with a bot has the bot's id.
    bot_ids = (f"user{chat.get('id')}", chat.get("id")) if chat.get("type") == "bot_chat" else ()
    for number, message in enumerate(required(chat, "messages", list_of(mapping)), 1):
        if message.get("type") in ("service", "unsupported"):
            skipped["notice(s)"] += 1
            continue
        text = _telegram_text(message.get("text") or message.get("rich_message"))
        if text and "forwarded_from" in message:
            text = f"[Forwarded]\n{text}"  # So that the words are not taken for the sender's own.
        row = {
            "at": message.get("date_unixtime") or message.get("date"),
            "text": text,
            "author": message.get("from_id") or message.get("from"),
            "name": message.get("from"),
            "bot": message.get("from_id") in bot_ids,
            "channel": chat.get("id"),
            "private": chat.get("type") in _TELEGRAM_DIRECT_CHATS,
        }
        yield f"{place}message {number}", row


def _telegram_text(value: object) -> str:
    """Formatted text is a list of strings and of objects that hold more text."""
    if isinstance(value, list):
        return "".join(map(_telegram_text, value))
    if isinstance(value, dict):
        blocks = [block for key in _NESTED_BLOCKS if isinstance(value.get(key), list) for block in value[key]]
        text = "\n".join(filter(None, map(_telegram_text, (value.get("text"), *blocks))))
        # Quotations and code are marked as in Markdown, so that they are not taken for the sender's words.
        if "quote" in str(value.get("type")):
            return "".join(f"\n> {line}" for line in text.split("\n")) + "\n"
        return f"\n```\n{text}\n```\n" if value.get("type") == "pre" else text
    return "" if value is None else str(value)
