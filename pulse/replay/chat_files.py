"""Reads the file that `simulate` or `appraise` is given, as rows of JSON Lines.

An export is recognised by its content: DiscordChatExporter's JSON or CSV, or Telegram Desktop's `result.json`
of one chat or a whole account. Bad content raises ValueError, which `refusing` turns into one line.
"""

import csv
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any, BinaryIO, TypeVar

from pulse.base import validate
from pulse.base.clock import DAY
from pulse.base.errors import InputError
from pulse.base.validate import decode, field, list_of, mapping, parse_json, parse_typed_json, required, under

T = TypeVar("T")
Rows = Iterator[tuple[str, dict[str, Any]]]

# Years of a busy channel.
MAX_BYTES = 256 * 1024 * 1024
# `read(n)` reserves n bytes whatever the file holds, so a file is read a piece at a time.
_PIECE_BYTES = 1024 * 1024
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


def read_lines(source: str, parse: Callable[[dict[str, Any]], T]) -> list[T]:
    """Each object of a file, or of stdin for `-`, through `parse`. A bad one is refused by its number."""
    with refusing(source):
        return parse_each(json_lines(read_text(source)), parse)


@contextmanager
def refusing(source: str) -> Iterator[None]:
    """Turns whatever goes wrong in reading `source` into one line that names it."""
    name = "stdin" if source == "-" else source
    try:
        yield
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
    except _RowError as error:
        raise InputError(f"{name}, {error}") from None
    except ValueError as error:
        raise InputError(f"{name}: {error}") from None
    except MemoryError:
        raise InputError(f"{name}: too large for the memory at hand; give a part of it") from None


def read_text(source: str) -> str:
    if source != "-":
        _check_size(os.stat(source).st_size)
    with nullcontext(sys.stdin.buffer) if source == "-" else open(source, "rb") as file:
        return decode(_read_all(file))


def _read_all(file: BinaryIO) -> bytes:
    pieces, size = [], 0
    while piece := file.read(_PIECE_BYTES):
        _check_size(size := size + len(piece))
        pieces.append(piece)
    return b"".join(pieces)


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"larger than {MAX_BYTES >> 20} MiB; give a part of it")


def json_lines(text: str) -> Iterator[tuple[str, Any]]:
    """Each value of JSON Lines, or of one JSON array, with its place."""
    if text.lstrip().startswith("["):
        yield from ((f"item {number}", item) for number, item in enumerate(parse_json(text), 1))
        return
    for number, line in enumerate(text.split("\n"), 1):
        line = line.lstrip("\ufeff").strip().removesuffix(",")
        if line and not line.startswith(("#", "//")):
            with _at(place := f"line {number}"):
                value = parse_typed_json(line)
            yield place, value


def parse_each(rows: Iterable[tuple[str, Any]], parse: Callable[[dict[str, Any]], T]) -> list[T]:
    parsed = []
    for place, row in rows:
        with _at(place):
            parsed.append(parse({key.strip().lower(): value for key, value in mapping(row).items()}))
    return parsed


class _RowError(ValueError):
    """Its text begins with the row's place."""


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, InputError) as error:
        raise _RowError(f"{place}: {error}") from None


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
