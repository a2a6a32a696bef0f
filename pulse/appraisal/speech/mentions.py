"""Reads from its @mentions whom a message is for."""

import re
from collections.abc import Iterable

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


def is_to_agent(text: str, names: Iterable[str]) -> bool:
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


def without_mentions(text: str) -> str:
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
