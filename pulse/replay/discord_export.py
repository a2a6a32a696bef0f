"""Reads what DiscordChatExporter saves as JSON or CSV. Each function raises ValueError."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from pulse.base import validate
from pulse.base.clock import DAY
from pulse.base.validate import field, mapping, required

# A message, a reply, the answer to a slash command, a thread's opening and the answer to a menu command.
# The exporter writes a type's number where it has no name for it. Every other type is a notice.
_SPOKEN = (
    *("default", "reply", "chatinputcommand", "threadstartermessage", "contextmenucommand"),
    *("0", "19", "20", "21", "23"),
)
# The CSV has no types, so there a notice is known only by that text.
_NOTICE = re.compile(
    r"(?:Pinned a message|Joined the server|Started a thread|Left the group|Changed the channel icon"
    r"|Started a call that lasted [\d,]+ minutes|Added .{1,80} to the group|Removed .{1,80} from the group)\."
    r"|Changed the channel name: .{1,100}"
)
_COLUMNS = ("AuthorID", "Author", "Date", "Content")
# A spreadsheet may have put a title or a `sep=` line above the header.
_HEADER_WITHIN = 4_096
# 1 January 1970, in a spreadsheet's count of days.
_EPOCH_DAY = 25_569


def json_rows(export: Mapping[str, Any], skipped: Counter[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    channel = validate.under("channel", mapping, export.get("channel") or {})
    for number, message in enumerate(required(export, "messages", validate.list_of(mapping)), 1):
        kind = str(message.get("type", "Default")).strip().lower()
        if kind not in _SPOKEN:
            skipped["notice(s)"] += 1
        else:
            author = validate.under(f"message {number}: author", mapping, message.get("author"))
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


def csv_header(text: str) -> re.Match[str] | None:
    return re.search(r"(?im)^.*\bAuthor[ _]?ID\b.*", text[:_HEADER_WITHIN])


def csv_rows(text: str, header: re.Match[str], skipped: Counter[str]) -> Iterator[tuple[str, dict[str, Any]]]:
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
            if _NOTICE.fullmatch(content):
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
