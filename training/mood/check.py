"""Count what the offline appraiser finds in the held-out written messages: python -m training.mood.check"""

from pathlib import Path

from pulse.appraisal.offline import judge
from training.mood import sources

# Within a group, finding either theme is finding the message.
GROUPS = {"abuse": {"insult", "harassment"}, "distress or sadness": {"distress", "sadness"}}


def main() -> None:
    messages = list(sources.written(Path(__file__).with_name("check.txt")))
    for group, themes in GROUPS.items():
        for truth, name in ((True, "found"), (False, "false alarms")):
            texts = [text for text, targets in messages if any(map(targets.get, themes)) == truth]
            fired = sum(not themes.isdisjoint(judge(text).themes) for text in texts)
            print(f"{group}, {name}: {fired} of {len(texts)}")


if __name__ == "__main__":
    main()
