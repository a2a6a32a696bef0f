"""Reads the file that `simulate` or `appraise` is given, as rows of JSON Lines.

An export is recognised by its content: DiscordChatExporter's JSON or CSV, or Telegram Desktop's `result.json`
of one chat or a whole account.
"""

import csv
import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from itertools import chain
from typing import Any

from pulse.base import validate
from pulse.base.clock import DAY
from pulse.base.errors import InputError
from pulse.base.validate import decode, field, list_of, mapping, parse_json, parse_typed_json, required, under

Row = dict[str, Any]
ExportRows = Iterator[tuple[str, Row | None]]
"""Each message with its place in the file. A notice, such as "Pinned a message.", is None."""

# Years of a busy channel.
MAX_BYTES = 256 * 1024 * 1024
_FORMATS = "JSON Lines, DiscordChatExporter's JSON or CSV, or Telegram's result.json"
# One that is neither blank nor a comment.
_LINE_WITH_DATA = re.compile(r"(?m)^[^\S\n]*+(?!#|//)\S.*")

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


@contextmanager
def naming(place: str) -> Iterator[None]:
    """Turns what goes wrong in reading a file or a row into an InputError that names it. `-` is stdin."""
    place = "stdin" if place == "-" else place
    try:
        yield
    except OSError as error:
        raise InputError(f"{place}: {error.strerror}") from None
    except (ValueError, InputError) as error:
        raise InputError(f"{place}: {error}") from None
    except RecursionError:
        raise InputError(f"{place}: nested too deep") from None
    except MemoryError:
        raise InputError(f"{place}: too large for the memory at hand; give a part of it") from None


def read_text(source: str) -> str:
    """Of a file, or of stdin for `-`."""
    size = 0 if source == "-" else os.path.getsize(source)
    data = bytearray()
    with nullcontext(sys.stdin.buffer) if source == "-" else open(source, "rb") as file:
        # `read(n)` reserves n bytes whatever the file holds, and a pipe may have no end.
        while max(size, len(data)) <= MAX_BYTES:
            if not (piece := file.read(1 << 20)):
                return decode(bytes(data))
            data += piece
    raise ValueError(f"larger than {MAX_BYTES >> 20} MiB; give a part of it")


def json_lines(text: str) -> Iterator[tuple[str, Row]]:
    """Each object of JSON Lines, or of one JSON array, with its place, and with its keys in lower case."""
    if text.lstrip().startswith("["):
        for number, item in enumerate(parse_json(text), 1):
            with naming(place := f"item {number}"):
                yield place, _row(item)
        return
    for number, line in enumerate(text.split("\n"), 1):
        line = line.lstrip("\ufeff").strip().removesuffix(",")
        if line and not line.startswith(("#", "//")):
            with naming(place := f"line {number}"):
                yield place, _row(parse_typed_json(line))


def _row(value: object) -> Row:
    return {key.strip().lower(): item for key, item in mapping(value).items()}


def export_rows(text: str) -> ExportRows | None:
    """None if the text is JSON Lines. Raises ValueError."""
    first_line = found[0].strip() if (found := _LINE_WITH_DATA.search(text)) else ""
    if not first_line or first_line.startswith("["):
        return None
    if not first_line.startswith("{"):
        if header := re.search(r"(?im)^.*\bAuthor[ _]?ID\b.*", text[:_HEADER_WITHIN]):
            return _discord_csv_rows(text, header)
        raise ValueError(f"it begins with {first_line[:12]!r}, and so is not {_FORMATS}")
    is_whole_row = first_line.rstrip(",").endswith("}") and not re.search(r'"messages"\s*:\s*\[', first_line)
    if is_whole_row or re.search(r'(?i)"\s*at\s*"\s*:', first_line):
        return None
    export = parse_typed_json(text)
    if "guild" in export or "channel" in export:
        return _discord_json_rows(export)
    if "messages" in export:
        return _telegram_chat_rows(export, "")
    if "chats" in export or "left_chats" in export:
        return _telegram_account_rows(export)
    raise ValueError(f"this JSON has no list of messages; Pulse reads {_FORMATS}")


def _discord_json_rows(export: Mapping[str, Any]) -> ExportRows:
    channel = under("channel", mapping, export.get("channel") or {})
    for number, message in enumerate(required(export, "messages", list_of(mapping)), 1):
        place, row = f"message {number}", None
        if str(message.get("type", "Default")).strip().lower() in _DISCORD_SPOKEN:
            author = under(f"{place}: author", mapping, message.get("author"))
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
        yield place, row


def _discord_csv_rows(text: str, header: re.Match[str]) -> ExportRows:
    number = first = text.count("\n", 0, header.start()) + 1
    lines = (line[0] for line in re.compile(r".*\n?").finditer(text, header.start()))
    delimiter = max(",;\t|", key=header[0].count)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        names = next(reader)
        columns, number = _columns(names), first + reader.line_num
        for cells in reader:
            # The header comes again where the parts of an export were joined.
            if any(map(str.strip, cells)) and cells != names:
                if len(cells) <= max(columns) or any(map(str.strip, cells[len(names) :])):
                    raise csv.Error(f"{len(cells)} cell(s), where the header has {len(names)}")
                yield f"line {number}", _discord_csv_row(*(cells[column].strip() for column in columns))
            number = first + reader.line_num
    except csv.Error as error:
        raise ValueError(f"the row at line {number} is not valid CSV ({error})") from None


def _discord_csv_row(author: str, name: str, date: str, content: str) -> Row | None:
    if _DISCORD_NOTICE.fullmatch(content):
        return None
    # A spreadsheet may have turned a date into its count of days, which is no Unix time.
    days = re.fullmatch(r"\d{5}(?:[.,]\d+)?", date)
    author = author.removesuffix(".0")
    return {
        "at": round((float(date.replace(",", ".")) - _EPOCH_DAY) * DAY) if days else date,
        "text": content,
        # A spreadsheet rounds an id to 1.23E+17, which many people then share.
        "author": author if author.isdecimal() else name,
        # A bot is listed as Name#1234, and mentioned as @Name.
        "name": re.sub(r"#\d{4}$", "", name),
        "username": name,
    }


def _columns(names: list[str]) -> list[int]:
    found = [re.sub(r"[\W_]", "", name).lower() for name in names]
    if missing := [name for name in _COLUMNS if found.count(name.lower()) != 1]:
        raise ValueError(f"the header needs exactly one column called {missing[0]}")
    return [found.index(name.lower()) for name in _COLUMNS]


def _telegram_account_rows(export: Mapping[str, Any]) -> ExportRows:
    for key in ("chats", "left_chats"):
        section = under(key, mapping, export.get(key, {}))
        for number, chat in enumerate(under(f"{key}.list", list_of(mapping), section.get("list", [])), 1):
            yield from _telegram_chat_rows(chat, f"{key} {number}, ")


def _telegram_chat_rows(chat: Mapping[str, Any], place: str) -> ExportRows:
    # A chat with a bot has the bot's id.
    bot_ids = (f"user{chat.get('id')}", chat.get("id")) if chat.get("type") == "bot_chat" else ()
    for number, message in enumerate(required(chat, "messages", list_of(mapping)), 1):
        if message.get("type") in ("service", "unsupported"):
            yield f"{place}message {number}", None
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
        # A rich message has further blocks, each on a line of its own.
        nested = (value[key] for key in ("blocks", "items") if isinstance(value.get(key), list))
        text = "\n".join(filter(None, map(_telegram_text, chain([value.get("text")], *nested))))
        # Quotations and code are marked as in Markdown, so that they are not taken for the sender's words.
        if "quote" in str(value.get("type")):
            return "".join(f"\n> {line}" for line in text.split("\n")) + "\n"
        return f"\n```\n{text}\n```\n" if value.get("type") == "pre" else text
    return "" if value is None else str(value)
