"""Runs the encoder. Importing this module imports onnxruntime, which is slow."""

import os
from pathlib import Path

# onnxruntime reads this when it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import numpy as np
import onnxruntime
from sentencepiece import SentencePieceProcessor

from pulse.appraisal.offline import files
from pulse.appraisal.offline.heads import HEADS, MODES, Scores
from pulse.appraisal.offline.tokens import token_ids

_ERRORS_ONLY = 3


class Encoder:
    def __init__(self, folder: Path) -> None:
        files.verify(folder)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = _ERRORS_ONLY
        # The graph is exported ready to run.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self._session = onnxruntime.InferenceSession(
            folder / files.WEIGHTS, options, providers=["CPUExecutionProvider"]
        )
        self._tokenizer = SentencePieceProcessor(model_proto=(folder / files.TOKENIZER).read_bytes())

    def score(self, text: str) -> Scores:
        """One message at a time: in a batch, int8 rounding would make its scores depend on the others."""
        ids = np.array([token_ids(self._tokenizer, text)], dtype=np.int64)
        logits = self._session.run(None, {"ids": ids})[0][0].astype(float)
        heads, modes = 1 / (1 + np.exp(-logits[: len(HEADS)])), np.exp(logits[len(HEADS) :])
        return Scores(
            dict(zip(HEADS, heads.tolist(), strict=True)),
            dict(zip(MODES, (modes / modes.sum()).tolist(), strict=True)),
        )
