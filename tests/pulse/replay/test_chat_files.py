"""`pulse simulate` on chats as their exporters save them."""

import csv
import io
import json
import os
import sys
import tracemalloc
from datetime import UTC, datetime, timedelta, timezone

import pytest

from pulse.replay import chat_files

START = datetime(2026, 3, 1, 9, tzinfo=UTC)
NAMES = {"11": "Ada", "22": "Zoë", "99": "Ann"}
AGENT = "99"
CHAT = [
    (0, "11", "thank you so much, that was lovely!"),
    (1, AGENT, "You useless idiot, says the error. Glad to help!"),
    (7, "22", '@Ann you are a useless idiot,\nand "stupid" too'),
    (12, "11", "@Zoë you are a useless idiot"),
]


def at(minute, hours_east=0):
    return (START + timedelta(minutes=minute)).astimezone(timezone(timedelta(hours=hours_east)))


def json_lines(prefix=""):
    return "\n".join(
        json.dumps(
            {
                "at": at(minute).isoformat(),
                "role": "assistant" if author == AGENT else "user",
                "author": prefix + author,
                "name": NAMES[author],
                "text": text,
            }
        )
        for minute, author, text in CHAT
    )


def discord_message(minute, author, text, kind="Default"):
    name = NAMES.get(author, "Dice")
    account = {"id": author, "name": f"{name.lower()}_0", "nickname": name, "isBot": int(author) > 90}
    return {
        "id": "1",
        "type": kind,
        "timestamp": at(minute, 2).isoformat(),
        "content": text,
        "author": account,
    }


def discord_json(*more, indent=2):
    messages = [discord_message(*message) for message in (*CHAT, *more)]
    messages += [
        discord_message(3, "22", "Pinned a message.", "ChannelPinnedMessage"),
        discord_message(4, "22", ""),
    ]
    channel = {"id": "5", "type": "GuildTextChat", "name": "general"}
    return json.dumps({"guild": {"id": "4"}, "channel": channel, "messages": messages}, indent=indent)


def discord_csv(delimiter=","):
    output = io.StringIO()
    output.write(
        delimiter.join(("AuthorID", "Author", "Date", "Content", "Attachments", "Reactions")) + "\r\n"
    )
    csv.writer(output, delimiter=delimiter, quoting=csv.QUOTE_ALL).writerows(
        (author, NAMES[author], f"{at(minute, 2):%Y-%m-%dT%H:%M:%S}.0000000+02:00", text, "", "")
        for minute, author, text in (*CHAT, (3, "22", "Pinned a message."), (4, "22", ""))
    )
    return output.getvalue()


def telegram_chat(**fields):
    messages = [
        {
            "type": "message",
            "date": f"{at(minute, 2):%Y-%m-%dT%H:%M:%S}",
            "date_unixtime": str(int(at(minute).timestamp())),
            "from": NAMES[author],
            "from_id": f"user{author}",
            "text": [text[:4], {"type": "bold", "text": text[4:]}],
        }
        for minute, author, text in CHAT
    ]
    messages[0]["rich_message"] = {"blocks": [{"type": "paragraph", "text": messages[0].pop("text")}]}
    messages += [{"type": "service", "action": "pin_message", "text": ""}, {"id": 9, "type": "unsupported"}]
    return {"name": "Room", "type": "private_group", "id": 5, "messages": messages, **fields}


@pytest.fixture
def simulate(pulse):
    def run(text, *flags):
        result = pulse("simulate", "-", "--json", *flags, stdin=text)
        assert result.code == 0
        assert all("skipped" in line or "taking @" in line for line in result.err.splitlines())
        return result.lines()

    return run


def test_only_an_insult_to_the_agents_account_is_felt(simulate):
    beats = simulate(json_lines())
    assert [beat["nastiness"] > 0 for beat in beats] == [False, True, False]
    assert beats[0]["movers"]["11"]["name"] == "Ada"


@pytest.mark.parametrize(
    ("export", "flags"),
    [
        (discord_json(), ()),
        (discord_json(indent=None), ()),
        (discord_json().encode("utf-16"), ()),
        (discord_json((5, "98", "you rolled a 1, idiot")), ("--agent", "ann_0")),
        (discord_csv(), ("--agent", "@ann")),
        (discord_csv().replace('"11"', "11.0"), ("--agent", "Ann")),
        (discord_csv().replace("2026-03-01T11:00:00.0000000+02:00", "46082.375"), ("--agent", "Ann")),
        (f"\ufeffsep=;\r\n{discord_csv(';')};;;;;\r\n", ("--agent", AGENT)),
    ],
    ids=[
        "json",
        "one line",
        "utf-16",
        "another bot",
        "csv",
        "ids as numbers",
        "date as a number",
        "csv from a spreadsheet",
    ],
)
def test_a_discord_export_gives_what_json_lines_give(simulate, export, flags):
    assert simulate(export, *flags) == simulate(json_lines())


@pytest.mark.parametrize(
    ("export", "flags"),
    [
        (telegram_chat(), ("--agent", AGENT)),
        (telegram_chat(type="bot_chat", id=int(AGENT)), ()),
        ({"about": "", "chats": {"list": []}, "left_chats": {"list": [telegram_chat()]}}, ("--agent", "Ann")),
    ],
    ids=["one chat", "with a bot", "whole account"],
)
def test_a_telegram_export_gives_what_json_lines_give(simulate, export, flags):
    assert simulate(json.dumps(export, indent=1), *flags) == simulate(json_lines("user"))


def test_a_forwarded_insult_is_not_the_senders(simulate):
    export = telegram_chat()
    export["messages"][2]["forwarded_from"] = "Sam"
    assert not any(beat["nastiness"] for beat in simulate(json.dumps(export), "--agent", "Ann"))


def test_an_export_with_no_agent_says_how_to_name_one(pulse):
    result = pulse("simulate", "-", stdin=discord_csv())
    assert result.code == 0
    assert "Ada (11), Ann (99), Zoë (22), name it with --agent" in result.err


@pytest.mark.parametrize(
    ("text", "flags", "cause"),
    [
        (discord_csv(), ("--agent", "Bob"), "wrote none of these messages; the busiest are Ada (11)"),
        (discord_csv().replace('"Zoë"', '"Ann"'), ("--agent", "Ann"), "fits several accounts"),
        (discord_csv().replace("Content", "Text"), (), "one column called Content"),
        (discord_csv().replace("2026-03-01T11:12", "01/03/2026 11:12"), (), "line 6: at '01/03/2026"),
        (discord_csv() + '"11","Ada","2026', (), "the row at line 9 is not valid CSV"),
        (discord_json()[:400], (), "not valid JSON at line"),
        ('{\n"name": "Room"\n}', (), "no list of messages"),
        ("", ("--agent", "Ann"), "holds no messages"),
        ("<!DOCTYPE html>", (), "DiscordChatExporter's JSON or CSV"),
    ],
    ids=["no agent", "two agents", "column", "date", "cut csv", "cut json", "other json", "empty", "html"],
)
def test_a_file_that_cannot_be_followed_is_refused_with_the_cause(pulse, text, flags, cause):
    assert pulse("simulate", "-", *flags, stdin=text).refused(cause)


def test_the_end_of_a_very_long_history_can_be_taken(pulse, simulate):
    export = discord_json((-5 * 365 * 24 * 60, "11", "first!"))
    assert pulse("simulate", "-", stdin=export).refused("from 2021-03-02 to 2026-03-01", "--days")
    assert simulate(export, "--days", 30) == simulate(json_lines())


def test_the_last_record_holds_what_the_agent_would_be_told(pulse, simulate):
    told = simulate(json_lines())[-1]["injection"]
    assert told.split() == pulse("simulate", "-", stdin=json_lines()).out.partition("be told:")[2].split()


def test_the_dashboard_is_written_for_that_history(pulse, tmp_path, workspace):
    page = tmp_path / "room.html"
    assert pulse("simulate", "-", "--preset", "stoic", "--output", page, stdin=discord_json()).code == 0
    assert ("stoic" in page.read_text(), "Ada" in page.read_text()) == (True, True)
    assert page.stat().st_mode & 0o777 == 0o600
    assert not workspace.exists()


def test_a_terminal_shows_progress(pulse, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    assert "4/4" in pulse("simulate", "-", stdin=json_lines()).err


def test_a_tiny_file_takes_little_memory(tmp_path):
    (file := tmp_path / "chat.jsonl").write_text(json_lines())
    tracemalloc.start()
    try:
        chat_files.read_text(str(file))
        assert tracemalloc.get_traced_memory()[1] < 4 << 20
    finally:
        tracemalloc.stop()


def test_a_file_above_the_limit_is_refused_unread(pulse, tmp_path, monkeypatch):
    with (file := tmp_path / "huge.json").open("wb") as huge:
        huge.truncate(chat_files.MAX_BYTES + 1)
    assert pulse("simulate", file).refused("larger than 256 MiB")
    monkeypatch.setattr(chat_files, "MAX_BYTES", 1 << 20)
    assert pulse("simulate", "-", stdin=b" " * (2 << 20)).refused("stdin: larger than 1 MiB")


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_the_output_never_replaces_the_chat(pulse, tmp_path, link):
    (chat := tmp_path / "chat.json").write_text(discord_json())
    if link:
        link(chat, tmp_path / "page.html")
    assert pulse("simulate", chat, "--output", tmp_path / "page.html" if link else chat).refused("being read")
    assert chat.read_text() == discord_json()


def test_a_page_never_replaces_another_file_through_a_hard_link(pulse, tmp_path):
    (config := tmp_path / "config.json").write_text("{}")
    os.link(config, page := tmp_path / "page.html")
    assert pulse("dashboard", "--config", config, "--output", page).refused("hard link")
    assert config.read_text() == "{}"


def test_every_discord_row_is_read_or_counted(pulse):
    answers = [(13, AGENT, "Here you are.", kind) for kind in ("20", 21, "23", "ChatInputCommand")]
    export = discord_json(*answers, (13, "11", "a poll ended", "46"), (13, "98", "you rolled a 1", "20"))
    result = pulse("simulate", "-", "--agent", "Ann", stdin=export)
    assert " 8 messages" in result.out
    assert "skipped 2 notice(s), 1 without text, 1 from other bots" in result.err


@pytest.mark.parametrize("agent", ["Ann", "Ann#1234", AGENT])
def test_a_bot_is_mentioned_without_its_discriminator(simulate, agent):
    assert simulate(discord_csv().replace('"Ann"', '"Ann#1234"'), "--agent", agent) == simulate(json_lines())


def test_one_row_shows_the_order_of_every_date(simulate):
    export = (
        discord_csv().replace("2026-03-01T", "03/01/2026 ") + '"11","Ada","01/20/2026 12:00 AM","hi","",""'
    )
    assert simulate(export, "--agent", "Ann", "--days", 1) == simulate(json_lines())


@pytest.mark.parametrize(
    ("opening", "insulted", "flags", "felt"),
    [
        ("hello", "@helper_bot", (), True),
        ("@helper_bot hello", "@Helper_bot", (), True),
        ("@helper_bot hello", "@dice_bot", (), False),
        ("hello", "@ada_bot", (), False),
        ("hello", "@dice_bot", ("--agent", "@helper_bot"), False),
        ("@dice_bot hello", "@helper_bot", ("--agent", "@helper_bot"), True),
    ],
)
def test_a_telegram_bot_is_known_by_its_username(simulate, opening, insulted, flags, felt):
    export = telegram_chat()
    export["messages"][0]["text"] = opening
    export["messages"][2]["text"] = [{"type": "mention", "text": insulted}, " you are a useless idiot"]
    assert any(beat["nastiness"] for beat in simulate(json.dumps(export), "--agent", "Ann", *flags)) == felt


@pytest.mark.parametrize(("kind", "felt"), [("blockquote", False), ("pre", False), ("italic", True)])
def test_what_is_quoted_on_telegram_is_not_the_senders(simulate, kind, felt):
    export = telegram_chat()
    export["messages"][2]["text"] = [
        {"type": kind, "text": "shut up\nyou are a useless idiot"},
        "who wrote it?",
    ]
    assert any(beat["nastiness"] for beat in simulate(json.dumps(export), "--agent", "Ann")) == felt


def test_text_that_is_nested_too_deep_is_refused_in_one_line(pulse):
    text = '{"text": ' * 1_500 + '"hi"' + "}" * 1_500
    export = '{"messages": [{"date_unixtime": "1600000000", "text": ' + text + "}]}"
    assert pulse("simulate", "-", stdin=export).refused("nested too deep")


def test_an_export_that_names_no_account_offers_none_as_the_agent(pulse):
    export = '{"messages": [{"date_unixtime": "1600000000", "text": "hi"}]}'
    result = pulse("simulate", "-", stdin=export)
    assert result.code == 0
    assert "--agent" not in result.err
