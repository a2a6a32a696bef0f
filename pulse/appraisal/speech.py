"""Finds what the speaker of a message said themselves, and whether they said it to the agent.

What a host adds, and what someone forwards, quotes or pastes, is not the speaker talking.
This module needs only the standard library. A pattern is compiled when a message first holds its mark, so a
plain message pays for few.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

# People put their own words before or after a paste, so a longer message is read from both ends.
MAX_CHARACTERS = 8_000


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


_FENCES = ("```", "~~~\n")
_CODE_LINE_STARTS = ("$ ", "+++ ", "--- a/", "@@ ", "diff --git", "Traceback (", 'File "', "npm ERR", "// ")
_CODE_LINE_ENDS = ("{", "}", ");", "};", "],", '",')
_LOG_LINE = (
    r"\W{0,3}(?:\d{4}[-/]\d\d[-/]\d\d[ T]\d\d:\d\d:|\d\d:\d\d:\d\d|at \S+ \(\S+:\d|Caused by:"
    r"|(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|CRITICAL|FAILED|error|fatal|panic)(?:[:\[\]]| \S*[:/])"
    r"|[\w.]{0,80}(?:Error|Exception): )"
)


_QUOTATIONS = (
    ('"', r'"([^"]{1,600})"'),
    ("“", r"“([^“”]{1,600})”"),
    ("«", r"«([^«»]{1,600})»"),
    ("「", r"「([^「」]{1,600})」"),
    ("『", r"『([^『』]{1,600})』"),
    (" '", r"(?<!\w)'((?:[^'\n]|(?<=\w)'(?=\w)){1,200})'(?!\w)"),
    ("‘", r"‘((?:[^’\n]|(?<=\w)’(?=\w)){1,200})’(?!\w)"),
)
# After these words, a quotation is the speaker's own thought.
_OWN_THOUGHT = (
    r"(?i)(?:\bI (?:\w+ ){0,2}(?:think|thought|feel|felt)\w*(?: like)?|myself|my head|我.{0,4}想)[,:：，]? ?$"
)
# A line that starts with ">" is a quotation, unless it is a face such as ">_<" or ">:(".
_QUOTED_LINE = r"(?ms)^>>> .*|^[ \t]*>(?![_.:<])[^\n]*"


# <@123> is Discord's and Slack's markup. "@src/app.py" and an e-mail address are not mentions.
_MENTION = r"(?:<@!?\w{1,32}(?:\|[^<>]{0,80})?>|(?<![A-Za-z0-9_.])@\w[\w-]{0,31}+(?![\w/(-]|\.\w))"
_AND = r"(?:(?:and|&) (?=<?@))?"
_OPENING = rf"(?i)\A((?:hey|hi|yo|oi|ok|no|lol|and|hola)\W{{1,3}})?((?:{_MENTION}[\s,:，：]*{_AND})+)"
# "@sam said it is broken" is about Sam, and not to Sam.
_THIRD_PERSON = r"(?i)(?:said|says|told|asked|wants|thinks|keeps|called|just \w+ed|and (?:i|me)|'s)\b"
# "you idiot @sam" and "nice one, @sam" are to Sam. "send it to @sam" is not.
_CLOSING = (
    r"(?is)(?:\A(?:you|u|ur|fuck|screw|shut|stfu|thanks|thank)\b.*(?<! to)(?<! with)(?<! for)(?<! than)"
    r"(?<! like)|[,.!?，。！])"
    rf" ?({_MENTION})[\s.!?]*\Z"
)
_ALWAYS_THE_AGENT = frozenset({"bot", "assistant", "agent", "ai", "everyone", "here", "all", "channel"})


class Speech(NamedTuple):
    """`text` may be empty. `to_agent` is False only when it is plainly addressed to someone else."""

    text: str
    to_agent: bool
    has_code_block: bool = False


def own_words(text: str, names: Iterable[str] = (), *, overheard: bool = False) -> Speech:
    """`names` are the agent's own names and ids. What was `overheard` is never to the agent."""
    text = text.replace("\r\n", "\n").replace("\ufeff", "").replace("\u200b", "")
    for mark in _CURRENT_MESSAGE_MARKS:
        text = text.rpartition(mark)[2]
    typed = _without_envelope(_both_ends(text))
    text = _without_quotes(_without_markup(_without_pastes(typed))).strip()
    lines = (" ".join(line.split()) for line in _without_mentions(text).split("\n"))
    to_agent = not overheard and _is_to_agent(text, names)
    return Speech("\n".join(filter(None, lines)), to_agent, has_code_block=typed.count("```") > 1)


def _both_ends(text: str) -> str:
    if len(text) <= MAX_CHARACTERS:
        return text
    half = MAX_CHARACTERS // 2
    # A cut through a code block must not turn the code into words and the words into code.
    closing = "\n```" * (text.count("```", 0, half) % 2)
    opening = "```\n" * (text.count("```", 0, -half) % 2)
    return f"{text[:half]}{closing}\n{opening}{text[-half:]}"


def without_context(text: str) -> str:
    """All that the person sent, without the earlier messages that a host added. In doubt, text is kept."""
    for mark in _CURRENT_MESSAGE_MARKS:
        before, found, current = text.partition(mark)
        if found and (header := re.search(_HISTORY_HEADER, before)):
            text = before[: header.start()] + current
    return _without(_QUOTED_BY_HOST, text[:_CONTEXT_REACH]) + text[_CONTEXT_REACH:]


def _without_envelope(text: str) -> str:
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


def _without_markup(text: str) -> str:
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


def _without_pastes(text: str) -> str:
    for fence in _FENCES:
        if text.startswith(fence) or f"\n{fence}" in text or text.count(fence) > 1:
            text = "\n".join(text.split(fence)[::2])
    lines = text.split("\n")
    text = "\n".join(line for line in lines if not _is_pasted(line, alone=len(lines) == 1))
    # The sentence around inline code needs a word in its place.
    return re.sub(r"`[^`\n]{1,400}`", "`code`", text) if "`" in text else text


def _is_pasted(line: str, *, alone: bool) -> bool:
    bare = line.strip()
    if not alone:
        is_indented_code = line.startswith(("    ", "\t")) and any(mark in bare for mark in "=(_:;")
        if is_indented_code or bare.startswith(_CODE_LINE_STARTS) or bare.endswith(_CODE_LINE_ENDS):
            return True
    return (":" in bare or "]" in bare) and re.match(_LOG_LINE, bare) is not None


def _without_quotes(text: str) -> str:
    if ">" in text:
        text = re.sub(_QUOTED_LINE, "", text)
    text = text.strip()
    for mark, pattern in _QUOTATIONS:
        if mark in text:
            text = re.sub(pattern, _replace_quotation, text)
    return text


def _replace_quotation(quotation: re.Match[str]) -> str:
    words, before = quotation[1], quotation.string[max(quotation.start() - 40, 0) : quotation.start()]
    # Marks around the whole message come from a shell or a host.
    if quotation[0] == quotation.string or re.search(_OWN_THOUGHT, before):
        return words
    # One word in marks is a name or irony, and the sentence needs it.
    is_one_word = " " not in words and (words.isascii() or len(words) <= 2)
    return quotation[0] if is_one_word else '"…"'


def _is_to_agent(text: str, names: Iterable[str]) -> bool:
    if "@" not in text:
        return True
    mentions = re.findall(_MENTION, text)
    if (opening := re.match(_OPENING, text)) and not re.match(_THIRD_PERSON, text[opening.end() :]):
        # "@max shut up, leave @agent alone" is to Max, whoever is mentioned later.
        addressed = candidates = re.findall(_MENTION, opening[2])
    elif closing := re.search(_CLOSING, text[-300:]):
        addressed, candidates = [closing[1]], mentions
    else:
        return True
    known = {_plain(part) for name in names for part in (name, *name.split()[:1])} - {""}
    # Until the agent's own id is known, any id may be it, so all of them must be addressed.
    unknown_ids = {mention for mention in mentions if _is_unknown_id(mention, known)}
    return any(_is_agent(mention, known) for mention in candidates) or (
        bool(unknown_ids) and unknown_ids.issubset(addressed)
    )


def _without_mentions(text: str) -> str:
    """A mention that opens the message goes. A later one is part of a sentence, and becomes a plain word."""
    if "@" not in text:
        return text
    text = re.sub(_OPENING, r"\1", text)
    return re.sub(_MENTION, lambda mention: "" if mention[0][0] == "<" else mention[0][1:], text)


def _is_agent(mention: str, known: set[str]) -> bool:
    name = _plain(mention)
    if name in _ALWAYS_THE_AGENT or name in known or name.removesuffix("bot") in known:
        return True
    return name.endswith("bot") and not known


def _is_unknown_id(mention: str, known: set[str]) -> bool:
    return mention.startswith("<") and not any(
        re.fullmatch(r"\d+|[uw](?=.*\d)\w{6,}", name) for name in known
    )


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.partition("|")[0].casefold()))
