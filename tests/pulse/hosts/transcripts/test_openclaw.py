"""Reading OpenClaw's database. tests/real_hosts/ reads one that OpenClaw itself wrote."""

import json
import sqlite3
from contextlib import closing

import pytest

from pulse.base.errors import InputError
from pulse.hosts.transcripts import Damaged, Usage, zstd
from pulse.hosts.transcripts import openclaw as transcripts
from pulse.turn.events import AfterTool, Incoming, Reply

KEY = "agent:main:main"
SCHEMA = """
    PRAGMA journal_mode = WAL;
    CREATE TABLE session_windows (session_id, session_key, display_name, spawned_by, created_at);
    CREATE TABLE transcript_events (session_id, seq, event_json, created_at, event_zstd);
    CREATE TABLE auth_profile_store (store_json);
"""
ARCHIVES = """
    CREATE TABLE session_transcript_archives (session_id, session_key, archive_name, encoding, archive_blob);
    CREATE TABLE session_transcript_cold_archives (session_id, archive_name, archive_blob);
"""


@pytest.fixture
def path(scratch_home):
    folder = scratch_home / ".openclaw/agents/main/agent"
    folder.mkdir(parents=True)
    return folder / "openclaw-agent.sqlite"


def save(path, *rows, key=KEY, name=None):
    """Returns the open database. A row is a message, or the text or compressed bytes of an entry."""
    database = sqlite3.connect(path, isolation_level=None)
    database.executescript(SCHEMA)
    database.execute("INSERT INTO session_windows VALUES ('s', ?, ?, NULL, 0)", (key, name))
    for seq, row in enumerate(rows):
        row = entry(row, seq) if isinstance(row, dict) else row
        text, blob = (None, row) if isinstance(row, bytes) else (row, None)
        database.execute("INSERT INTO transcript_events VALUES ('s', ?, ?, 5000, ?)", (seq, text, blob))
    return closing(database)


def entry(message, seq=0):
    return json.dumps({"type": "message", "id": f"e{seq}", "message": message})


def events(path):
    return [entry.event for conversation in transcripts.read(path) for entry in conversation.entries]


def asks(*calls):
    parts = [{"type": "toolCall", "id": tool, "name": tool, "arguments": args} for tool, args in calls]
    return {"role": "assistant", "content": parts, "usage": {"totalTokens": 15}}


def result(tool, *texts, **details):
    content = [{"type": "text", "text": text} for text in texts]
    return {
        "role": "toolResult",
        "toolCallId": tool,
        "toolName": tool,
        "content": content,
        "details": details,
    }


def nested(parent, tool, text):
    call = {
        "parentToolCallId": parent,
        "toolName": tool,
        "input": {},
        "result": {"content": [{"text": text}]},
    }
    return {"role": "custom", "customType": "openclaw.nested-tool.v1", "details": call}


def test_a_turn_becomes_the_events_that_the_plugin_would_have_sent(path):
    sender = {"senderId": "7", "transport": {"channel": "telegram"}, "senderIdentity": {"senderKind": "bot"}}
    with save(
        path,
        {"role": "user", "content": "Go.", "__openclaw": sender},
        asks(("exec", {"command": "false"}), ("tool_call", {"id": "openclaw:core:agents_list", "args": {}})),
        zstd.compress(entry(result("exec", "no", "[Pulse] Warning", exitCode=1, durationMs=500)).encode()),
        nested("tool_call", "agents_list", "main"),
        result("tool_call", "wrapped", result={"content": [{"text": "main"}]}),
        {"role": "assistant", "content": [{"type": "text", "text": "Done."}]},
        {"role": "assistant", "content": "Done.", "provider": "openclaw"},
    ):
        assert events(path) == [
            Incoming(KEY, "Go.", author="telegram:7", bot=True),
            Usage(15),
            AfterTool(KEY, "exec", {"command": "false"}, "no", error=True, round="e1", seconds=0.5),
            AfterTool(KEY, "agents_list", {}, "main", error=False, round="e1"),
            Usage(0),
            Reply(KEY, "Done."),
        ]


def test_a_scripts_calls_count_unless_openclaw_left_out_what_they_said(path):
    omitted = "[Nested tool output omitted: exceeds display limit]"
    with save(path, asks(("exec", {"code": ""})), nested("exec", "ls", "a"), nested("exec", "read", omitted)):
        assert [event.tool for event in events(path)[1:]] == ["ls"]


@pytest.mark.parametrize(
    "row", ["{", "[]", b"not zstd", {"role": "toolResult"}, {"role": "user", "content": 1}]
)
def test_a_damaged_row_is_counted_and_the_rest_are_read(path, row):
    with save(path, row, {"role": "user", "content": "Hi."}):
        assert events(path) == [Damaged(), Incoming(KEY, "Hi.")]


@pytest.mark.parametrize(("key", "title"), [("agent:main:cron:1", "The name"), (KEY, "main:main")])
def test_only_a_cron_jobs_name_is_shown(path, key, title):
    with save(path, {"role": "user", "content": "Hi."}, key=key, name="The name"):
        assert [conversation.title for conversation in transcripts.read(path)] == [title]
        assert events(path)[0].scheduled == (key != KEY)


def test_it_is_found_and_read_with_nothing_written(path):
    with save(path, {"role": "user", "content": "Hi."}):
        pass
    before = path.read_bytes()

    assert (transcripts.folders(), transcripts.recognises(path), len(events(path))) == (
        [path.parent],
        True,
        1,
    )
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)


def test_the_table_of_keys_is_not_read_even_through_a_view(path):
    with save(path, "{}") as database:
        database.executescript("""
            DROP TABLE session_windows;
            CREATE VIEW session_windows (session_id, session_key, display_name, spawned_by, created_at)
                AS SELECT 's', store_json, NULL, NULL, 0 FROM auth_profile_store;
        """)
    with pytest.raises(InputError, match="prohibited"):
        events(path)


def test_a_file_that_is_no_database_is_refused_by_name(path):
    path.write_text("x" * 200)
    assert transcripts.recognises(path)
    assert not transcripts.recognises(path.rename(path.with_name("other.sqlite")))
    with pytest.raises(InputError, match=r"other\.sqlite"):
        events(path.with_name("other.sqlite"))


def test_calls_that_openclaw_skipped_count_for_nothing_as_they_do_live(path, pulse):
    skipped = asks(("exec", {"command": "ls"})), result("exec", "Skipped due to a message.", status="skipped")
    with save(path, *skipped * 30):
        summary = pulse("govern", "replay", path, "--json").json()
    assert (summary["calls"], summary["halts"], summary["warnings"]) == (30, [], [])


def saved_run(session, *more, minute=0):
    """The lines of a conversation with one call and 15 tokens, and then `more`."""
    messages = [{"role": "user", "content": "Go."}, asks(("ls", {})), result("ls", "a"), *more]
    at = f"2026-12-01T10:{minute:02}:00Z"
    entries = [{**json.loads(entry(m, f"{session}{n}")), "timestamp": at} for n, m in enumerate(messages)]
    return "\n".join(map(json.dumps, [{"type": "session", "id": session}, *entries])).encode()


def archive(database, session, key, blob, encoding="identity"):
    row = (session, key, f"{session}.jsonl.deleted.1", encoding, blob)
    database.execute("INSERT INTO session_transcript_archives VALUES (?, ?, ?, ?, ?)", row)


def test_archived_runs_count_once_under_their_jobs_name(path, pulse):
    job, packed = "agent:main:cron:7", zstd.compress(saved_run("a"))
    with save(path, key=job, name="Cron: digest") as database:
        database.executescript(ARCHIVES)
        archive(database, "a", f"{job}:run:a", packed, "zstd")
        archive(database, "b", f"{job}:run:b", saved_run("b"))
        archive(database, "c", f"{job}:run:c", b"not zstd", "zstd")
    (sessions := path.parent.with_name("sessions")).mkdir()
    (sessions / "a.jsonl.deleted.1.zst").write_bytes(packed)
    (sessions / "older.jsonl").write_bytes(saved_run("older"))
    found = pulse("govern", "replay", "--json").json()
    assert (found["conversations"], found["calls"], found["damaged_lines"], found["skipped"]) == (4, 3, 1, [])
    assert "Cron: digest  (openclaw): 2 calls and 30 tokens in 2 turns." in pulse("govern", "replay").out


def test_an_archived_sub_agent_counts_with_the_turn_that_began_it(path, pulse):
    child = "agent:main:subagent:1"
    with save(path) as database:
        database.executescript(ARCHIVES)
        archive(database, "child", child, saved_run("child", minute=1))
        archive(database, "parent", KEY, saved_run("parent", result("sessions_spawn", childSessionKey=child)))
    (turn,) = pulse("govern", "replay", "--json").json()["costliest_turns"]
    assert (turn["session"], turn["sub_agents"], turn["tokens"]) == ("parent", 1, 30)


@pytest.mark.parametrize("stored", ["in the database", "in a file", "lost"])
def test_cold_storage_is_read_or_named(path, pulse, stored):
    records = [{"kind": "event", "row": {"event_json": line}} for line in saved_run("s").decode().split("\n")]
    blob = zstd.compress(
        "\n".join(map(json.dumps, [{"kind": "header", "sessionId": "s"}, *records])).encode()
    )
    with save(path) as database:
        database.executescript(ARCHIVES)
        kept = blob if stored == "in the database" else None
        database.execute(
            "INSERT INTO session_transcript_cold_archives VALUES ('s', 'f.jsonl.zst', ?)", (kept,)
        )
    if stored == "in a file":
        (cold := path.parent.with_name("sessions") / "cold").mkdir(parents=True)
        (cold / "f.jsonl.zst").write_bytes(blob)
    found = pulse("govern", "replay", "--json").json()
    assert (found["calls"], len(found["unreadable"])) == ((0, 1) if stored == "lost" else (1, 0))
