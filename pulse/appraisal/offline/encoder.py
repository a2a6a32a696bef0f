"""Runs the encoder. Importing this module imports onnxruntime, which is slow."""

import os
import re
import unicodedata
from pathlib import Path

# onnxruntime reads this when it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import numpy as np
import onnxruntime
from sentencepiece import SentencePieceProcessor

from pulse.appraisal.offline.verdicts import HEADS, MODES, Scores

_ERRORS_ONLY = 3


# Time grows with the tokens read. People set the tone at the start or the end, so one reading of a long
# text leaves out its middle.
HEAD_TOKENS = 40
TAIL_TOKENS = 24
# No token is longer than this, so there is no need to tokenise the rest of a long text.
_TOKEN_CHARACTERS = 16

_EMOJI = re.compile("[\U0001f300-\U0001faff]")
_STRETCHED = re.compile(r"(.)\1{3,}")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Encoder:
    def __init__(self, weights: Path, tokenizer: Path, threads: int = 1) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # An idle thread sleeps.
        options.log_severity_level = _ERRORS_ONLY
        # The graph is exported ready to run.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._tokenizer = SentencePieceProcessor(model_proto=tokenizer.read_bytes())

    def score(self, text: str) -> Scores:
        """One message at a time: in a batch, int8 rounding would make its scores depend on the others."""
        ids = np.array([token_ids(self._tokenizer, text)], dtype=np.int64)
        logits = self._session.run(None, {"ids": ids})[0][0].astype(float)
        heads, modes = 1 / (1 + np.exp(-logits[: len(HEADS)])), np.exp(logits[len(HEADS) :])
        return Scores(
            dict(zip(HEADS, heads.tolist(), strict=True)),
            dict(zip(MODES, (modes / modes.sum()).tolist(), strict=True)),
        )


def token_ids(tokenizer: SentencePieceProcessor, text: str) -> list[int]:
    """Case is dropped, because the base model splits a word in capitals into meaningless pieces."""

    def known_or_named(emoji: re.Match[str]) -> str:
        is_known = tokenizer.piece_to_id(emoji[0]) != tokenizer.unk_id()
        return emoji[0] if is_known else f" ({unicodedata.name(emoji[0], '')}) "

    head, tail = HEAD_TOKENS * _TOKEN_CHARACTERS, TAIL_TOKENS * _TOKEN_CHARACTERS
    if len(text) > head + tail:
        text = f"{text[:head]} {text[-tail:]}"
    text = _STRETCHED.sub(r"\1\1\1", _SURROGATE.sub("", text))
    ids: list[int] = tokenizer.encode(_EMOJI.sub(known_or_named, text).lower())
    if len(ids) > HEAD_TOKENS + TAIL_TOKENS:
        ids = ids[:HEAD_TOKENS] + ids[-TAIL_TOKENS:]
    return [tokenizer.bos_id(), *ids, tokenizer.eos_id()]
