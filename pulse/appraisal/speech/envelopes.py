"""Removes what a host or a chat platform adds to a message."""

import re

# Hermes and OpenClaw put the channel's recent messages first, and then one of these lines.
_CURRENT_MESSAGE_MARKS = ("[New message]\n", "[Current message - respond to this]\n")

_HISTORY_HEADER = r"(?im)^\[[^\]\n]{0,40}(?:messages|context|history)[^\]\n]{0,120}\]$"
# A host puts what it quotes at the start, so a long message need not be searched to its end.
_CONTEXT_REACH = 16_000

# Each is a mark that is cheap to look for, and the pattern to remove when it is there.
_QUOTED_BY_HOST = (
    ("[/", r"(?s)\[(Replying|Quoting)\b[^\]\n]{0,300}\].{0,4000}?\[/\1\]"),
    ("[Replying to", r'(?s)\[Replying to[^"\]\n]{0,100}".{0,4000}?"\](?=\s|$)'),
    ("```json", r"(?m)^[^\n]{0,80}(?:\(untrusted[^\n]{0,40}\)|⟧):?[^\n]{0,20}\n```json\n[^`]{0,8000}```"),
)
_HOST_NOTES = (
    *_QUOTED_BY_HOST,
    ("[/Forwarded]", r"(?s)\[Forwarded\b[^\]\n]{0,300}\].{0,4000}?\[/Forwarded\]"),
    ("[The user sent", r"(?s)\[The user sent .{0,4000}?\](?=\n|$)"),
    ("```json", r"(?m)^[^\n]{0,80}info:?[^\n]{0,20}\n```json\n[^`]{0,8000}```"),
    ("System: [", r"(?m)^System: \[.*"),
    (
        "[",
        r"(?i)\[(?:message_id|(?:triggering )?message id|media attached|from|replying to)\b[^\]\n]{0,300}\]",
    ),
    ("<media:", r"<media:\w{1,20}>"),
    ("<<<EXTERNAL", r"(?s)<<<EXTERNAL_UNTRUSTED_CONTENT.*?(?:<<<END_EXTERNAL[^>]{0,80}>>>|\Z)"),
)
_VOICE_TRANSCRIPT = r'(?s)\[The user sent a voice message[^"]{0,80}"(.{0,4000}?)"\]'
# A sender's name, a channel or a time, as in "[Ada] " and "[Ada [bot]] ". A Markdown link is not one.
_LEADING_LABELS = r"(?:\[(?:[^\[\]\n]|\[\w{1,12}\]){1,200}\](?::?\s+|(?=[^\x00-\x7f])))+(?=\S)"

# Nothing marks the end of a forwarded message, so all that follows its header is someone else's.
_FORWARD_HEADER = (
    r"(?im)(?:\[|^[-> *_]{0,20})(?:forwarded "
    r"(?:from|message)|begin forwarded message|original message ?-|fwd?:"
    r"|reenviado de|mensaje reenviado|encaminhad[ao] de|mensagem encaminhada|переслано от"
    r"|пересланное сообщение"
    r"|转发自|轉發自|轉寄自|転送元|転送されたメッセージ)|\[forwarded\]|^on [^\n]{6,120} wrote:$"
)
_FORWARD_MARKS = (
    "forward",
    "original m",
    "fw",
    "wrote:",
    "reenvi",
    "encaminh",
    "пересла",
    "转发",
    "轉",
    "転送",
)

# Slack sends emoji by name. These are put back; any other name may be a server's own, and is dropped.
_COMMON_EMOJI = {
    "+1": "👍",
    "thumbsup": "👍",
    "heart": "❤",
    "tada": "🎉",
    "pray": "🙏",
    "cry": "😢",
    "sob": "😭",
    "smile": "😄",
    "smiley": "😃",
    "joy": "😂",
    "laughing": "😆",
    "wink": "😉",
    "disappointed": "😞",
}
_FORMATTING_TAG = r"</?(?:p|b|i|u|s|em|strong|span|div|br|a|ul|ol|li|h[1-6])(?:\s[^<>]{0,300})?/?>"
_BOLD = r"(?<![A-Za-z0-9*])(\*{2,3})(?=[^\s*])([^*\n]{1,400})(?<=\S)\1(?![A-Za-z0-9*])"
_MARKUP = (
    ("<", _FORMATTING_TAG),
    # What is left in a pair of tags is code, a quotation or a host's note, such as <system-reminder>.
    ("</", r"(?s)<([a-z][\w-]{0,40})(?:\s[^<>]{0,200})?>(?:(?!<\1).){0,8000}?</\1>"),
    # Discord's and Slack's custom emoji, channels, roles, times and links.
    ("<", r"<(?:a?:\w{1,64}:\d{1,24}|(?:#|@&|!|t:|https?:)[^<>\s]{1,300})>"),
    (":", r"(?<![\w:])(?::[a-z][a-z0-9_+-]{1,40}:)+(?![\w:])"),
    ("://", r"https?://[!-~]+"),
)


def without_history(text: str) -> str:
    for mark in _CURRENT_MESSAGE_MARKS:
        text = text.rpartition(mark)[2]
    return text


def without_context(text: str) -> str:
    """All that the person sent, without the earlier messages that a host added. In doubt, text is kept."""
    for mark in _CURRENT_MESSAGE_MARKS:
        before, found, current = text.partition(mark)
        if found and (header := re.search(_HISTORY_HEADER, before)):
            text = before[: header.start()] + current
    return _without(_QUOTED_BY_HOST, text[:_CONTEXT_REACH]) + text[_CONTEXT_REACH:]


def without_envelope(text: str) -> str:
    """Without the host's notes, the sender's label and anything forwarded."""
    if "[The user sent a voice" in text:
        text = re.sub(_VOICE_TRANSCRIPT, r"\1", text)
    text = _without(_HOST_NOTES, text)
    lower = text.lower()
    if any(mark in lower for mark in _FORWARD_MARKS) and (header := re.search(_FORWARD_HEADER, text)):
        text = text[: header.start()] + "\n"
        return re.sub(r"\A\s*(?:\[[^\]\n]{1,200}\]\s*)+", "", text)
    text = text.strip()
    if text.startswith("[") and (labels := re.match(_LEADING_LABELS, text)):
        return text[labels.end() :]
    return text


def without_markup(text: str) -> str:
    """Without HTML, the marks of bold text, custom emoji and links."""
    for name, emoji in _COMMON_EMOJI.items():
        if f":{name}:" in text:
            text = re.sub(rf"(?<!<)(?<!<a):{re.escape(name)}:", emoji, text)
    text = _without(_MARKUP, text)
    if "**" in text:
        text = re.sub(_BOLD, r"\2", text)
    if "&" in text and ";" in text:
        import html

        return html.unescape(text)
    return text


def _without(patterns: tuple[tuple[str, str], ...], text: str) -> str:
    for mark, pattern in patterns:
        if mark in text:
            text = re.sub(pattern, " ", text)
    return text
