"""Writes a checkpoint as the shipped files: python -m training.encoder.export DATA CHECKPOINT [FOLDER]

The graph is written out here, for one message at a time, with onnxruntime's fused int8 operators. It then
needs no optimising when it loads.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from sentencepiece import SentencePieceProcessor
from torch import Tensor, cat, nn

from pulse.appraisal import offline
from pulse.appraisal.offline.encoder import HEAD_TOKENS, TAIL_TOKENS
from pulse.appraisal.offline.verdicts import HEADS, MODES
from training.encoder import languages, written
from training.encoder.model import Encoder, base_tokenizer
from training.encoder.schedule import all_examples
from training.encoder.vocabulary import choose_pieces, cut_tokenizer

_FUSED = "com.microsoft"
# On an x86 processor without VNNI, sums of products of full 8-bit weights overflow. 7 bits never do.
_WEIGHT_RANGE = 63
_EMBEDDING_RANGE = 127
_POSITIONS = 2 * (HEAD_TOKENS + TAIL_TOKENS)


class Graph:
    """Each method adds to the graph and returns the name of its result."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: Tensor | NDArray[np.generic]) -> str:
        array = value.detach().numpy() if isinstance(value, Tensor) else value
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def add(self, operator: str, *inputs: str, **attributes: object) -> str:
        output = f"{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def linear(self, states: str, *layers: nn.Linear) -> str:
        """Several layers that take the same input are joined into one."""
        weights, scales = _quantised(cat([layer.weight for layer in layers]), _WEIGHT_RANGE)
        bias = self.constant(cat([layer.bias for layer in layers]))
        operands = self.constant(weights.T.copy()), self.constant(scales), "", bias
        return self.add("DynamicQuantizeMatMul", states, *operands, domain=_FUSED)

    def add_and_normalise(self, first: str, second: str, norm: nn.LayerNorm) -> str:
        operands = self.add("Add", first, second), self.constant(norm.weight), self.constant(norm.bias)
        return self.add("LayerNormalization", *operands, epsilon=norm.eps)


def _quantised(matrix: Tensor, limit: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Each row as whole numbers within the limit, and each row's scale."""
    rows = matrix.detach().numpy()
    scales = np.abs(rows).max(axis=1) / limit
    return np.round(rows / scales[:, None]).astype(np.int8), scales


def _embed(graph: Graph, embeddings: nn.Module, kept: list[int]) -> str:
    rows, scales = _quantised(embeddings.word_embeddings.weight[kept], _EMBEDDING_RANGE)
    words = graph.add("Cast", graph.add("Gather", graph.constant(rows), "ids"), to=TensorProto.FLOAT)
    words = graph.add("Mul", words, graph.add("Gather", graph.constant(scales[:, None]), "ids"))
    places = embeddings.position_embeddings.weight[:_POSITIONS] + embeddings.token_type_embeddings.weight[0]
    length = graph.add("Shape", "ids", start=1)
    places = graph.add("Slice", graph.constant(places), graph.constant(np.array([0])), length)
    return graph.add_and_normalise(words, places, embeddings.LayerNorm)


def _transform(graph: Graph, states: str, layer: nn.Module) -> str:
    attention, mixing = layer.attention.self, layer.attention.output
    parts = (graph.linear(states, part) for part in (attention.query, attention.key, attention.value))
    attended = graph.add("MultiHeadAttention", *parts, num_heads=attention.num_attention_heads, domain=_FUSED)
    states = graph.add_and_normalise(graph.linear(attended, mixing.dense), states, mixing.LayerNorm)
    widened = graph.add("Gelu", graph.linear(states, layer.intermediate.dense), domain=_FUSED)
    return graph.add_and_normalise(graph.linear(widened, layer.output.dense), states, layer.output.LayerNorm)


def _add_foreignness(graph: Graph, logits: str, foreignness: NDArray[np.float16]) -> str:
    each = graph.add("Cast", graph.add("Gather", graph.constant(foreignness), "ids"), to=TensorProto.FLOAT)
    is_foreign_head = np.array([name == "foreign" for name in (*HEADS, *MODES)], dtype=np.float32)
    return graph.add(
        "Add", logits, graph.add("Mul", graph.add("ReduceSum", each), graph.constant(is_foreign_head))
    )


def to_onnx(encoder: Encoder, kept: list[int], foreignness: NDArray[np.float16]) -> onnx.ModelProto:
    graph = Graph()
    states = _embed(graph, encoder.bert.embeddings, kept)
    for layer in encoder.bert.encoder.layer:
        states = _transform(graph, states, layer)
    pooled = graph.add("ReduceMean", states, axes=[1], keepdims=0)
    logits = graph.add("Gemm", pooled, *map(graph.constant, encoder.heads.parameters()), transB=1)
    logits = _add_foreignness(graph, logits, foreignness)
    inputs = [helper.make_tensor_value_info("ids", TensorProto.INT64, [1, "tokens"])]
    outputs = [helper.make_tensor_value_info(logits, TensorProto.FLOAT, [1, encoder.heads.out_features])]
    return helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
        ir_version=8,
    )


def _write(folder: Path, contents: dict[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    checksums = {name: offline.checksum(folder / name) for name in contents}
    (folder / offline.CHECKSUMS).write_text(json.dumps(checksums) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("folder", type=Path, nargs="?", default=offline.FOLDER)
    arguments = parser.parse_args()
    encoder, tokenizer = Encoder(), base_tokenizer()
    encoder.restore(arguments.checkpoint)
    examples = all_examples(arguments.data)
    kept = choose_pieces(tokenizer, examples)
    cut = cut_tokenizer(tokenizer, kept)
    trained_on = [example for example in examples if not example.source.startswith(written.HELD_OUT)]
    foreignness = languages.foreignness(SentencePieceProcessor(model_proto=cut), trained_on)
    weights = to_onnx(encoder, kept, foreignness).SerializeToString()
    _write(arguments.folder, {offline.WEIGHTS: weights, offline.TOKENIZER: cut})


if __name__ == "__main__":
    main()
