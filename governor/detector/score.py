"""How much the latest calls look like a stall: a logistic score, fitted on real runs.

Each call shows some of a few signs. The score is a weighted sum of how often each sign was seen in the last 8
calls and in the last 20. It is in whole numbers, so it is the same on every machine.
"""

from zlib import crc32

from . import judge
from .judge import Evidence, Finding

SHORT, LONG = 8, 20

# `training/governor_weights.py` rewrites BIAS and WEIGHTS.
BIAS = -498
# What each call with a sign adds, among the last 8 and the last 20.
WEIGHTS = {
    "fruitless": (24, 11),
    "words of trouble": (23, 11),
    "mostly known result": (30, 2),
    "repeated call and result": (31, 8),
    "write": (-12, -6),
    "read": (2, -11),
}

# Scores are log-odds in hundredths. These two were chosen on owners held out of the fit.
MIDDLING, HIGH = 35, 130
# The agent is told how many of its last COUNTED calls got nowhere, if that is WORTH_TELLING or more.
COUNTED, WORTH_TELLING = 12, 5

# What a call that gets nowhere costs while the score is high, once the agent has been told.
STALLED = Finding("stalled", 5)
# Honest work repeats its checks after each change, so a call that worked costs that much only as the last of
# this many in a row that got nowhere.
_UNBROKEN = 8

# Word triples are remembered in this many slots of one byte. A new triple takes an old one's place.
SLOTS = 2039
# Triples that stand for a text. Those with the lowest digests are taken, so like texts give like samples.
_SAMPLE = 16
# Where the writes are in `Score.history`.
_WRITES = list(WEIGHTS).index("write")


class Score:
    def __init__(self) -> None:
        self.triples = bytearray(SLOTS)
        # For each sign, a bit for each of the latest calls. The lowest bit is the newest call.
        self.history = [0] * len(WEIGHTS)
        # The same for calls that failed or found nothing new. Unlike the signs, it counts a round's echoes.
        self.fruitless_calls = 0
        self.calls = 0  # up to COUNTED
        self.told = False  # the agent has been told of this stall

    @property
    def counts(self) -> list[tuple[int, int]]:
        """How often each sign was seen in the short window and in the long one."""
        return [((bits % 2**SHORT).bit_count(), bits.bit_count()) for bits in self.history]

    @property
    def value(self) -> int:
        pairs = zip(self.counts, WEIGHTS.values(), strict=True)
        return BIAS + sum(counts[0] * weights[0] + counts[1] * weights[1] for counts, weights in pairs)

    @property
    def word_is_due(self) -> bool:
        latest_was_fruitless = self.fruitless_calls % 2 == 1
        is_worth_telling = latest_was_fruitless and self.fruitless_calls.bit_count() >= WORTH_TELLING
        # Checking each change is good work. If the same failure keeps coming back, the rules warn of it.
        checks_a_change = self.history[_WRITES] & 0b10
        return is_worth_telling and not (self.told or checks_a_change) and self.value >= MIDDLING

    def weigh(self, seen: Evidence, finding: Finding) -> Finding:
        """Add a call to the score, and return its finding, made worse if the stall has gone on too long."""
        is_fruitless = _is_fruitless(seen, finding)
        self.fruitless_calls = (2 * self.fruitless_calls + is_fruitless) % 2**COUNTED
        self.calls = min(self.calls + 1, COUNTED)
        self.told = self.told and self.fruitless_calls > 0
        if finding is judge.SIBLING:
            return finding

        # Work in a browser is neither a write nor a read here: circling has plenty of both.
        kind = None if "browser" in seen.call.traits else seen.call.kind
        signs = {
            "fruitless": is_fruitless,
            "words of trouble": seen.result.hints_at_trouble,
            "mostly known result": self._is_mostly_known(seen.result.words),
            "repeated call and result": seen.repeats > 0,
            "write": kind == "write" and not seen.result.failed,
            "read": kind == "read",
        }
        self.history = [
            (2 * bits + signs[name]) % 2**LONG for name, bits in zip(WEIGHTS, self.history, strict=True)
        ]

        if finding is judge.NEW_ERROR:
            is_doubtful = signs["mostly known result"] and not (seen.may_be_closer or seen.is_next_of_list)
        elif finding in (judge.NOTHING_NEW, judge.RERUN, judge.REPEATED):
            is_doubtful = (self.fruitless_calls % 2**_UNBROKEN).bit_count() == _UNBROKEN
        else:  # any other is progress, has an excuse, or costs more already
            is_doubtful = finding in (judge.SAME_ERROR, judge.RETRIED)
        if not (is_doubtful and self.told and self.value >= HIGH):
            return finding
        # A plain repeat keeps its own cause, which says more.
        return finding._replace(stalls=STALLED.stalls) if finding.stalls > 1 else STALLED

    def _is_mostly_known(self, words: list[bytes]) -> bool:
        """Remember a sample of a text's word triples, and say whether half of it had been seen before."""
        pairs = map(crc32, words[1:], map(crc32, words))
        sample = sorted(set(map(crc32, words[2:], pairs)))[:_SAMPLE] or [crc32(b"".join(words))]
        known, triples = 0, self.triples
        for triple in sample:
            slot, mark = triple % SLOTS, triple % 255 + 1
            known += triples[slot] == mark
            triples[slot] = mark
        return 2 * known >= len(sample)


def _is_fruitless(seen: Evidence, finding: Finding) -> bool:
    """Whether we can truthfully tell the agent that this call failed or found nothing new."""
    traits = seen.call.traits
    is_poll = "browser" in traits or ("job" in traits and "pause" not in traits)
    if seen.was_cancelled or (seen.polling and not is_poll):  # a pause is not expected to find anything
        return False
    may_have_worked = seen.is_meant_to_repeat or seen.varies or "picture" in traits
    worked = finding.reward or finding in (judge.REDRAFTED, judge.CHATTER)
    return seen.result.failed or not (worked or may_have_worked)
