"""The base model with mean pooling and one linear layer for all the heads."""

from pathlib import Path

import torch
from huggingface_hub import snapshot_download
from sentencepiece import SentencePieceProcessor
from torch import Tensor, nn
from transformers import BertModel

from pulse.appraisal.offline.verdicts import HEADS, MODES

BASE_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# The embeddings and the lowest layers stay as they are. That saves time, and keeps the languages aligned.
FROZEN_LAYERS = 4


def base_folder() -> Path:
    return Path(snapshot_download(BASE_MODEL, allow_patterns=["config.json", "model.safetensors", "*.model"]))


def base_tokenizer() -> SentencePieceProcessor:
    return SentencePieceProcessor(model_file=str(base_folder() / "sentencepiece.bpe.model"))


class Encoder(nn.Module):
    """Takes SentencePiece's own ids, and gives the logits of HEADS and then of MODES."""

    def __init__(self) -> None:
        super().__init__()
        # On a CPU, drawing dropout's random numbers costs more than it gains in so few passes.
        self.bert = BertModel.from_pretrained(
            base_folder(), add_pooling_layer=False, hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0
        )
        self.heads = nn.Linear(self.bert.config.hidden_size, len(HEADS) + len(MODES))
        # The base model numbers <unk>, <s> and </s> as 3, 0 and 2, and every other piece one above
        # SentencePiece.
        rows = self.bert.embeddings.word_embeddings.weight
        self.bert.embeddings.word_embeddings = nn.Embedding.from_pretrained(
            rows[[3, 0, 2, *range(4, len(rows))]]
        )
        self.bert.embeddings.requires_grad_(False)
        self.bert.encoder.layer[:FROZEN_LAYERS].requires_grad_(False)

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        states = self.bert(input_ids=ids, attention_mask=mask).last_hidden_state
        logits: Tensor = self.heads((states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))
        return logits

    def save(self, path: Path) -> None:
        torch.save(
            {name: weight.data for name, weight in self.named_parameters() if weight.requires_grad}, path
        )

    def restore(self, path: Path) -> None:
        self.load_state_dict(torch.load(path), strict=False)
