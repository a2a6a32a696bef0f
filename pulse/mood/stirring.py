"""Adds the emotions that a beat's messages stir to the people who wrote them."""

from collections import defaultdict
from collections.abc import Sequence, Set

from pulse.mood import emotions
from pulse.mood.emotions import Emotions
from pulse.mood.personality import Personality
from pulse.mood.room import Room
from pulse.mood.state import Mood
from pulse.mood.verdict import Judged

# What older emotions keep when a beat stirs new ones, so that a busy room's mood follows its talk.
_KEPT_BESIDE_NEW = 0.9


def stir(
    mood: Mood, judged: Sequence[Judged], abusers: Set[str | None], personality: Personality
) -> tuple[Mood, dict[str, Emotions]]:
    """The mood with its new emotions, and what each named person stirred. `mood` has met the speakers."""
    room = Room.of(mood.people, abusers)
    messages: dict[str | None, list[Judged]] = defaultdict(list)
    for message in judged:
        # Nobody is remembered for words that were not meant for the agent.
        messages[None if message.overheard else message.author].append(message)
    stirred = {author: emotions.stirred_by(own, mood.themes, personality) for author, own in messages.items()}
    totals = {author: emotions.total(each) for author, each in stirred.items()}
    causes = emotions.total(totals.values())

    # A quarrel or a crisis is busy too, and so is one person's flood, but none of them is lively.
    if not (room.offenders or abusers or "hurting" in causes) and len({m.author for m in judged}) > 1:
        stirred.setdefault(None, []).append(emotions.liveliness(sum(m.weight for m in judged), personality))
    displaces = any(new for author, new in totals.items() if author not in room.offenders)

    def after(author: str | None, held: Emotions) -> Emotions:
        if displaces:
            held = emotions.fade(held, _KEPT_BESIDE_NEW)
        if "hurting" in causes:
            held = emotions.sobered(held)
        return emotions.add(held, stirred[author], room.among(author)) if author in stirred else held

    people = {
        author: person._replace(emotions=after(author, person.emotions))
        for author, person in mood.people.items()
    }
    mood = mood._replace(people=people, emotions=after(None, mood.emotions))
    return mood, {author: totals[author] for author in people if author in totals}
