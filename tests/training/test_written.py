from pathlib import Path


def test_no_held_out_message_is_trained_on():
    held_out, trained = set(), set()
    for path in Path(__file__).parents[2].glob("training/mood/*/*.txt"):
        lines = {
            line for line in path.read_text(encoding="utf-8").lower().splitlines() if line[:1] not in "#["
        }
        (held_out if path.name.startswith("heldout_") else trained).update(lines)
    assert held_out
    assert trained
    assert held_out & trained == set()
