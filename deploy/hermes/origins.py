"""Works out where a turn came from, as fields of Pulse's `message` event. Hermes's hook says little of it."""

import os
import re
import threading
from contextlib import suppress
from operator import attrgetter
from typing import Any

Fields = dict[str, Any]

_SHARED_CHATS = ("group", "channel", "thread", "forum")
# Where the adapters of Telegram, Discord and Slack keep the agent's own account.
_ACCOUNT_ATTRIBUTES = (
    *("_bot.id", "_bot.username", "_bot.first_name"),
    *("_client.user.id", "_client.user.name", "_client.user.display_name"),
    "_bot_user_id",
)
# Far more people, and chats, than are heard between a message's arrival and its turn.
_KEPT = 5_000


class Chats:
    """Remembers what the gateway showed of each sender and each chat, by their ids.

    Hermes's session variables cannot be trusted for that: in a queued turn they still name the sender before.
    """

    def __init__(self) -> None:
        self._senders: dict[tuple[str, str], Fields] = {}
        self._rooms: dict[tuple[str, str], Fields] = {}
        self._agent_names: dict[tuple[str, str], list[str]] = {}

    def note(self, event: Any, gateway: Any) -> None:
        source, platform = event.source, event.source.platform.value
        sender = {"name": source.user_name, "bot": bool(source.is_bot)}
        _keep(self._senders, (platform, str(source.user_id)), sender)
        _keep(self._rooms, (platform, str(source.chat_id)), {"room": place(event)["room"]})
        self._agent_names[platform, source.profile or ""] = _agent_names(source, gateway)

    def origin(self, platform: str, sender_id: str) -> Fields:
        """The gateway's key is `agent:PROFILE:PLATFORM:KIND:CHAT...`. A turn without one is private."""
        from gateway.session_context import get_session_env

        kind, _, chat = ":".join(get_session_env("HERMES_SESSION_KEY").split(":")[3:5]).partition(":")
        chat = chat and (get_session_env("HERMES_SESSION_CHAT_ID") or chat)  # A Matrix id has colons in it.
        chat_name = get_session_env("HERMES_SESSION_CHAT_NAME")
        return {
            "platform": platform,
            "channel": f"{platform}:{chat}" if chat else platform,
            "private": kind not in _SHARED_CHATS,
            "title": f"{chat_name} on {platform}" if chat_name else None,
            "author": sender_id,
            "agent_names": self._agent_names.get((platform, get_session_env("HERMES_SESSION_PROFILE")), []),
            **self._senders.get((platform, str(sender_id)), {}),
            **self._rooms.get((platform, chat), {}),
        }


def place(event: Any) -> Fields:
    """Where the gateway's message was written. Its room is a guild or a workspace, or else its own group."""
    source, platform = event.source, event.source.platform.value
    # A command from Discord's menu has its guild only in the raw interaction.
    community = source.scope_id or getattr(event.raw_message, "guild_id", None)
    if platform == "matrix":
        community = None  # Hermes gives the homeserver, which unrelated rooms share.
    is_private = source.chat_type == "dm"
    return {
        "channel": f"{platform}:{source.chat_id}",
        "room": None if is_private else f"{platform}:{community or source.parent_chat_id or source.chat_id}",
        "private": is_private,
    }


def _keep(recent: dict[tuple[str, str], Fields], key: tuple[str, str], fields: Fields) -> None:
    recent.pop(key, None)
    recent[key] = fields
    if len(recent) > _KEPT:
        del recent[next(iter(recent))]


def scheduled_job(session_id: str, platform: str) -> tuple[str, str] | None:
    """The session and title of a turn that no person waits for. All runs of one job share a session."""
    # A background review borrows the person's session and platform; only its thread gives it away.
    if threading.current_thread().name == "bg-review":
        return "review", "the background review of memory and skills"
    if platform == "curator":
        return "curator", "the skill curator"
    if platform == "cron":
        job = re.sub(r"^cron_|_\d{8}_\d{6}$", "", session_id)
        return f"cron:{job}", f"{_cron_job_name(job) or job} (cron job)"
    if task := os.environ.get("HERMES_KANBAN_TASK"):
        return f"kanban:{task}", f"kanban task {task}"
    return None


def _cron_job_name(job: str) -> str | None:
    """A name is only a courtesy, so no fault in finding it may keep the job from being governed."""
    with suppress(Exception):
        from cron.jobs import get_job

        return str(get_job(job)["name"])
    return None


def _agent_names(source: Any, gateway: Any) -> list[str]:
    """These attributes are private to Hermes, so any of them may be missing."""
    names = []
    for attribute in _ACCOUNT_ATTRIBUTES:
        with suppress(AttributeError, RuntimeError):
            names.append(attrgetter(attribute)(gateway._adapter_for_source(source)))
    return [str(name) for name in dict.fromkeys(names) if name]
