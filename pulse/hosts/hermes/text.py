"""Takes apart the text of a Hermes turn, in which the host puts other things before the speaker's words."""

import re

# On Discord, other people's recent messages come first, and end at this line.
_NEW_MESSAGE = "\n\n[New message]\n"
# Each note stands before the words, and a blank line follows it. A quotation may hold "]" and blank lines.
_NOTES = (
    r'(?s)(?:\[Replying to[^"\n]{0,40}".{0,500}?"\]\n\n'
    r"|\[(?:System note:|Triggering message id:|Note: model was just switched).{0,2000}?\]\n\n)*+"
)
# In a session that several people share, as a thread is, the words follow the speaker's name.
_ANY_LABEL = r"\[(?!Forward|Fwd)[^\[\]\n:]{1,64}\] "
# In a Telegram group that Hermes observes, the text alone says who is speaking.
_OBSERVED_SENDER = r"\[(.{1,200})\|(\d{1,20})\]\n"

_GOAL_TURNS = ("[Continuing toward ",)
# Notices of background work, and the expansion of a skill.
_HOST_TURNS = ("[IMPORTANT: ", "[SYSTEM: ", "[ASYNC DELEGATION ", "[Session was just handed off")

_SILENCE = r"[\W_]*(?:NO[_\s]+REPLY|SILENT)[\W_]*"
# Hermes takes no longer reply for one of its markers of silence.
_LONGEST_SILENCE = 64


def without_context(text: str) -> str:
    """Without other people's messages and the host's notes."""
    return re.sub(_NOTES, "", text.rpartition(_NEW_MESSAGE)[2], count=1)


def without_label(text: str, name: str | None) -> str:
    """Without the speaker's `[name] `. If the name is not known, any label that could be one goes."""
    label = re.escape(f"[{' '.join(name.split())}] ") if name else _ANY_LABEL
    return re.sub(rf"\A{label}", "", text)


def observed_sender(text: str) -> tuple[str, str, str] | None:
    """The sender's name, their id and their words."""
    match = re.match(_OBSERVED_SENDER, text)
    return (match[1], match[2], text[match.end() :]) if match else None


def continues_goal(text: str) -> bool:
    return text.startswith(_GOAL_TURNS)


def is_from_host(text: str) -> bool:
    return text.startswith(_HOST_TURNS)


def is_silence(reply: str) -> bool:
    """Whether the agent chose to say nothing, so that the gateway sends nothing."""
    reply = reply.strip()
    return len(reply) <= _LONGEST_SILENCE and bool(re.fullmatch(_SILENCE, reply, re.IGNORECASE))
