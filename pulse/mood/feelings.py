"""The closed lists of feelings and of their causes, and the sentence that joins the two."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from pulse.mood.state import Mood

# Each tag, in words that follow "you are".
FEELINGS = {
    "neutral": "calm and steady",
    "frosty": "feeling cool and distant",
    "guarded": "a little guarded",
    "sleepy": "low on energy",
    "affectionate": "feeling warm and affectionate",
    "playful": "in a playful mood",
    "excited": "excited",
    "cheerful": "in good spirits",
    "focused": "focused",
    "curious": "feeling curious",
    "mellow": "feeling mellow",
    "scattered": "a little scattered",
    "thoughtful": "in a thoughtful mood",
    "tender": "feeling tender",
}
UPBEAT = frozenset({"affectionate", "cheerful", "excited", "playful"})
COLD = frozenset({"guarded", "frosty"})

# Each cause, in words that follow "because". They must suit one person as well as a room. Anyone may be told
# them, so they never say that a person is hurting: that may have been said in private.
CAUSES = {
    # Of an emotion.
    "gratitude": "someone has thanked {me}",
    "praise": "someone has said nice things to {me}",
    "kindness": "the talk has been friendly",
    "apology": "someone has said sorry",
    "affection": "someone has shown {me} affection",
    "playfulness": "there has been some joking",
    "excitement": "there has been something to be glad about",
    "liveliness": "the chat has been lively",
    "curiosity": "interesting questions have come up",
    "collaboration": "there has been work to get on with",
    "hurting": "the talk has touched on hard things",
    "tiredness": "the talk has been sleepy",
    "confusion": "some things have needed untangling",
    "frustration": "there has been some grumbling",
    "criticism": "{my} work has drawn some criticism",
    "abuse": "someone has been rude to {me}",
    # Of the slow mood, once the emotions have passed.
    "earlier_harshness": "some of the earlier talk was harsh",
    "earlier_kindness": "the last while has been full of kindness",
    "earlier_joking": "there was a lot of joking earlier",
    "earlier_energy": "the chat was full of energy earlier",
    "earlier_work": "there has been a long stretch of work",
    "earlier_questions": "there has been a lot to think about",
    "earlier_weariness": "the earlier talk was low and slow",
    "earlier_wandering": "the talk has wandered all over",
    "earlier_seriousness": "the earlier talk was serious",
    # Of neither.
    "quiet": "nothing much has stirred {me} lately",
    "nature": "that is {my} nature",
    "owner": "{my} owner set {my} mood",
    "unknown": "of how the chat has gone",
}

Subject = Literal["You", "I", "The agent"]


class _Grammar(NamedTuple):
    verb: str
    me: str
    my: str


_GRAMMAR: Mapping[Subject, _Grammar] = {
    "You": _Grammar("are", "you", "your"),
    "I": _Grammar("am", "me", "my"),
    "The agent": _Grammar("is", "it", "its"),
}


def describe(mood: "Mood", subject: Subject = "The agent") -> str:
    """The feeling and its cause. Every word is our own, and it names nobody."""
    return sentence(mood.tag, mood.cause, subject)


def sentence(tag: str, cause: str, subject: Subject) -> str:
    verb, me, my = _GRAMMAR[subject]
    return f"{subject} {verb} {FEELINGS[tag]}, because {CAUSES[cause].format(me=me, my=my)}."
