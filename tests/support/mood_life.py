"""Lives a mood beat by beat on given verdicts, with no appraiser."""

from pulse.base.clock import BEAT
from pulse.mood.engine import at_rest, feel, settle
from pulse.mood.personality import load_preset
from pulse.mood.verdict import Appraisal, Judged, Verdict, deltas
from pulse.mood.wording import injection_text


def about(theme, nastiness=0):
    return Verdict(deltas({theme: 1.0}, 0.0), nastiness, (theme,))


PLAIN = Verdict({})
THANKS, JOKE, GRIEF, QUESTION = map(about, ("gratitude", "playfulness", "sadness", "curiosity"))
INSULT = about("insult", 4)


class Life:
    def __init__(self, preset="balanced", **overrides):
        self.personality = load_preset(preset)._replace(**overrides)
        self.mood, self.now, self.records = at_rest(self.personality), 0.0, []

    def beat(self, *judged, status=None, model_tag=None, die=0.0, **speakers):
        """Each keyword is a speaker, with the verdict on their message or a list of them."""
        for author, said in speakers.items():
            judged += tuple(
                Judged(verdict, author) for verdict in (said if isinstance(said, list) else [said])
            )
        self.now += BEAT
        settled = settle(self.mood, self.personality, self.now)
        appraisal = Appraisal(judged, "offline", status, model_tag)
        self.mood, record = feel(settled, appraisal, self.personality, self.now, die)
        self.records.append(record)
        return self.mood

    def beats(self, count, **speakers):
        return [self.beat(**speakers) for _ in range(count)]

    @property
    def prompt(self):
        return injection_text(self.mood, self.personality)
