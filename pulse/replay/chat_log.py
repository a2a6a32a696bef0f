"""A saved chat, whatever its format: who said what and when, and which of them is the agent."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from pulse.base import validate
from pulse.base.clock import DAY, date_orders, parse_time, stamp
from pulse.base.errors import InputError, print_error
from pulse.base.message import MAX_ID, Message
from pulse.mood.people import display_name
from pulse.replay.chat_files import export_rows, json_lines, naming, read_text

# There is a beat for every five minutes of the log, so one wrong date could make millions of them.
LONGEST_DAYS = 3 * 365
# Enough accounts for the agent to be among them, and few enough for one line.
_ACCOUNTS_LISTED = 5
# Telegram makes every bot's username end so.
_BOT_MENTION = re.compile(r"(?i)(?<![\w.])(?:/\w+)?@(\w{2,29}bot)\b")


class Entry(NamedTuple):
    at: float
    message: Message
    bot: bool
    username: str | None
    """The account's name, where that is neither its id nor its display name."""

    @property
    def names(self) -> list[str]:
        return [name for name in (self.message.author, self.message.name, self.username) if name]


def read_chat(file: str, asked: Sequence[str], days: int | None) -> list[tuple[float, Message]]:
    """Each message with its time. `asked` are the names given for the agent. Raises InputError.

    Stderr says what was guessed, and what was left out.
    """
    with naming(file):
        text = read_text(file)
        export = export_rows(text)
        rows = list(export or json_lines(text))
        orders = date_orders(row.get("at") for _, row in rows if row)
        entries = []
        for place, row in rows:
            with naming(place):
                if row is not None and (entry := _entry(row, orders)):
                    entries.append(entry)
    if not entries:
        raise InputError(f"{file} holds no messages")

    agents = _agent_accounts(entries, asked)
    called = [name for name in asked if name.startswith("@")]
    if export and not called and (username := _guess_username(entries, agents)):
        print_error(f"taking @{username} for the agent; if that is wrong, add --agent @USERNAME")
        called = [username]
    chat = _as_heard(entries, agents, called)
    if not chat:
        raise InputError(f"{file} holds no messages but those of bots")
    first, last = min(at for at, _ in chat), max(at for at, _ in chat)
    if not days and last - first >= LONGEST_DAYS * DAY:
        raise InputError(
            f"{file} spans more than {LONGEST_DAYS} days, from {stamp(first)[:10]} to {stamp(last)[:10]};"
            " if those dates are right, take its end with --days N"
        )

    if export and not agents and (busiest := _busiest(entries)):
        print_error(f"no account is taken for the agent; if it is one of {busiest}, name it with --agent")
    notices = sum(row is None for _, row in rows)
    blank, from_bots = len(rows) - notices - len(entries), len(entries) - len(chat)
    counts = {"notice(s)": notices, "without text": blank, "from other bots": from_bots}
    if skipped := [f"{count} {kind}" for kind, count in counts.items() if count]:
        print_error(f"skipped {', '.join(skipped)}")
    return [(at, message) for at, message in chat if not days or last - at <= days * DAY]


def _entry(fields: Mapping[str, Any], orders: Collection[str]) -> Entry | None:
    """From a row of JSON Lines, which every export is turned into. One with no text is passed over."""
    at = validate.under("at", lambda value: parse_time(value, orders), fields.get("at"))
    text = validate.under("text", validate.text, fields.get("text"))
    if not text.strip():
        return None
    role = validate.field(fields, "role", validate.text, "user").strip().lower()
    author, channel, room = (validate.field(fields, key, str, None) for key in ("author", "channel", "room"))
    name, username = (validate.field(fields, key, _name, None) for key in ("name", "username"))
    private = validate.field(fields, "private", validate.flag, False)
    message = Message.new(
        role, text, now=at, author=author, channel=channel, private=private, room=room, name=name
    )
    return Entry(at, message, fields.get("bot") is True, username)


def _agent_accounts(entries: Sequence[Entry], asked: Sequence[str]) -> set[str]:
    """The ids of the accounts that were asked for or, if none was, of the only bot. Raises InputError.

    Beside an account, an @name that wrote nothing is only what the agent is called.
    """
    if asked:
        known = {_folded(name) for entry in entries for name in entry.names}
        accounts = [name for name in asked if not name.startswith("@") or _folded(name) in known]
        return {_account(entries, name) for name in accounts or asked}
    bots = {entry.message.author for entry in entries if entry.bot and entry.message.author}
    return bots if len(bots) == 1 and all(entry.message.role == "user" for entry in entries) else set()


def _guess_username(entries: Sequence[Entry], agents: Collection[str]) -> str | None:
    """Telegram saves no usernames. The agent is the @bot that it answers most, or the only one mentioned."""
    if not agents or any(entry.username for entry in entries):
        return None
    others = {_stem(entry.message.name or "") for entry in entries if entry.message.author not in agents}
    answers: Counter[str] = Counter()
    for entry, following in zip(entries, [*entries[1:], None], strict=True):
        for username in _BOT_MENTION.findall(entry.message.text):
            if _stem(username) not in others:
                answers[username.lower()] += following is not None and following.message.author in agents
    return next((name for name, count in answers.most_common(1) if count or len(answers) == 1), None)


def _as_heard(
    entries: Sequence[Entry], agents: Collection[str], called: Iterable[str]
) -> list[tuple[float, Message]]:
    """As a host would buffer them: the agent's messages are its own, and other bots' are left out."""

    def is_agent(entry: Entry) -> bool:
        return entry.message.role == "assistant" or entry.message.author in agents

    own_names = (name for entry in entries if is_agent(entry) for name in entry.names)
    names = tuple(dict.fromkeys((*own_names, *called)))
    return [
        (entry.at, entry.message._replace(role="assistant" if is_agent(entry) else "user", agent_names=names))
        for entry in entries
        if is_agent(entry) or not entry.bot
    ]


def _busiest(entries: Iterable[Entry]) -> str:
    """The accounts that wrote most, for the owner to choose from."""
    counts = Counter((entry.message.author, entry.message.name) for entry in entries)
    accounts = [(author, name) for (author, name), _ in counts.most_common() if author]
    return ", ".join(
        f"{display_name(author, name)} ({author})" if name and name != author else author
        for author, name in accounts[:_ACCOUNTS_LISTED]
    )


def _account(entries: Sequence[Entry], asked: str) -> str:
    """An id comes before a name, since anyone can take a name."""
    wanted = _folded(asked)
    authored = [entry for entry in entries if entry.message.author]
    # Telegram writes the id 123 as user123.
    by_id = [entry for entry in authored if _folded(entry.names[0]) in (wanted, f"user{wanted}")]
    found = by_id or [entry for entry in authored if wanted in map(_folded, entry.names)]
    accounts = {entry.names[0] for entry in found}
    if len(accounts) > 1:
        raise InputError(f"--agent {asked:.80} fits several accounts; give the id of one: {_busiest(found)}")
    if not accounts:
        choices = f"the busiest are {_busiest(entries)}" if authored else "no message has an author"
        raise InputError(f"--agent {asked:.80} wrote none of these messages; {choices}")
    return accounts.pop()


def _name(value: object) -> str | None:
    return validate.identifier(str(value)[:MAX_ID]) or None


def _stem(name: str) -> str:
    """The same for `Dice`, `Dice Bot` and `dice_bot`."""
    return "".join(filter(str.isalnum, name.casefold())).removesuffix("bot")


def _folded(name: str) -> str:
    return validate.identifier(name).removeprefix("@").casefold()
