"""Fine-tunes the encoder: python -m training.encoder.fit DATA CHECKPOINTS

Each stage saves a checkpoint, and training goes on from the last one that is there.
"""

import argparse
import random
import re
from collections.abc import Sequence
from pathlib import Path

import torch
from sentencepiece import SentencePieceProcessor
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from pulse.appraisal.offline.encoder import token_ids
from pulse.appraisal.offline.verdicts import HEADS, MODES
from training.encoder.example import Example
from training.encoder.model import Encoder, base_tokenizer
from training.encoder.schedule import STAGES, all_examples, draw
from training.encoder.vocabulary import choose_pieces, cut_tokenizer

BATCH_SIZE = 32
HEAD_LEARNING_RATE = 2e-3
WARM_UP = 0.06
# The heads whose mistakes reach the person count for more.
HEAD_WEIGHTS = {"abuse": 3.0, "hurting": 3.0, "work": 1.5, "harassment": 0.5, "distress": 0.7}
MODE_WEIGHT = 1.5
# Some sources always end a message with a full stop and others never do. Dropping it at random hides the
# source.
DROP_FULL_STOP = 0.5
# People type sloppily, and a slip must not make a message rude or foreign.
MISTYPE = 0.15

Batch = Sequence[tuple[list[int], Example]]


def as_typed(text: str, rng: random.Random) -> str:
    """A slip drops a letter inside a long word, or swaps it with the next."""
    if rng.random() < DROP_FULL_STOP:
        text = text.rstrip(".。 ")
    places = [letter.start() for letter in re.finditer(r"(?<=[a-z]{2})[a-z](?=[a-z]{2})", text)]
    if places and rng.random() < MISTYPE:
        at = rng.choice(places)
        text = text[:at] + text[at + 1] + rng.choice(("", text[at])) + text[at + 2 :]
    return text


def batches(examples: Sequence[Example], kept: list[int], rng: random.Random) -> list[Batch]:
    """Batches of messages of like length, so that little time goes on padding.

    They are split into the `kept` pieces alone, as the shipped tokenizer will split them.
    """
    tokenizer = SentencePieceProcessor(model_proto=cut_tokenizer(base_tokenizer(), kept))
    rows = [
        ([kept[piece] for piece in token_ids(tokenizer, as_typed(one.text, rng))], one) for one in examples
    ]
    rows.sort(key=lambda row: (len(row[0]), rng.random()))
    groups: list[Batch] = [rows[start : start + BATCH_SIZE] for start in range(0, len(rows), BATCH_SIZE)]
    rng.shuffle(groups)
    return groups


def loss_of(encoder: Encoder, batch: Batch) -> Tensor:
    ids = pad_sequence([torch.tensor(ids) for ids, _ in batch], batch_first=True, padding_value=-1)
    heads, modes = encoder(ids.clamp(min=0), (ids >= 0).long()).split([len(HEADS), len(MODES)], dim=1)
    targets = torch.tensor([[one.targets.get(head, 0.0) for head in HEADS] for _, one in batch])
    weights = torch.tensor(
        [[HEAD_WEIGHTS.get(head, 1.0) * (head in one.targets) for head in HEADS] for _, one in batch]
    )
    mode_ids = torch.tensor([MODES.index(one.mode) if one.mode else -1 for _, one in batch])
    head_loss = functional.binary_cross_entropy_with_logits(heads, targets, weights, reduction="sum")
    mode_loss = functional.cross_entropy(
        modes, mode_ids, ignore_index=-1, reduction="sum", label_smoothing=0.03
    )
    return (head_loss + MODE_WEIGHT * mode_loss) / len(batch)


def train(encoder: Encoder, steps: Sequence[Batch], learning_rate: float) -> None:
    body = [weight for weight in encoder.bert.parameters() if weight.requires_grad]
    groups = [
        {"params": body, "lr": learning_rate},
        {"params": encoder.heads.parameters(), "lr": HEAD_LEARNING_RATE},
    ]
    optimiser = torch.optim.AdamW(groups, fused=True)
    rate = torch.optim.lr_scheduler.LambdaLR(
        optimiser,
        lambda step: min((step + 1) / (WARM_UP * len(steps)), (1 - step / len(steps)) / (1 - WARM_UP)),
    )
    losses = []
    for step, batch in enumerate(steps, 1):
        loss = loss_of(encoder, batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(body, 2.0)
        optimiser.step()
        optimiser.zero_grad()
        rate.step()
        losses.append(loss.item())
        if step % 50 == 0:
            print(f"step {step} of {len(steps)}: loss {sum(losses[-50:]) / 50:.3f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("checkpoints", type=Path)
    arguments = parser.parse_args()
    arguments.checkpoints.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    torch.manual_seed(0)
    encoder, examples = Encoder().train(), all_examples(arguments.data)
    kept = choose_pieces(base_tokenizer(), examples)
    done = max(
        (int(path.stem.removeprefix("stage")) for path in arguments.checkpoints.glob("stage*.pt")), default=0
    )
    if done:
        encoder.restore(arguments.checkpoints / f"stage{done}.pt")
    for number, stage in enumerate(STAGES[done:], done + 1):
        rng = random.Random(number)
        steps = batches(draw(examples, stage, rng), kept, rng)
        print(f"stage {number}: {sum(len(ids) for batch in steps for ids, _ in batch)} tokens", flush=True)
        train(encoder, steps, stage.learning_rate)
        encoder.save(arguments.checkpoints / f"stage{number}.pt")


if __name__ == "__main__":
    main()
