"""Count what the offline appraiser finds in the held-out written messages: python -m training.mood.check"""

from pathlib import Path

from pulse.appraisal.offline import judge
from training.mood import sources

# Each head, with the themes that count as finding it.
FOUND_BY = {"insult": {"insult", "harassment"}, "distress": {"distress", "sadness"}}


def main() -> None:
    messages = list(sources.written(Path(__file__).with_name("check.txt")))
    for head, themes in FOUND_BY.items():
        for truth, name in ((1, "found"), (0, "false alarms")):
            texts = [text for text, targets in messages if targets[head] == truth]
            fired = sum(not themes.isdisjoint(judge(text).themes) for text in texts)
            print(f"{head}, {name}: {fired} of {len(texts)}")


if __name__ == "__main__":
    main()
