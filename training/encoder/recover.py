"""Turns exported weights back into a checkpoint: python -m training.encoder.recover WEIGHTS CHECKPOINT

Training can then go on from the shipped file. Only the rounding to whole numbers is lost.
"""

import argparse
from pathlib import Path

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from pulse.appraisal.offline.verdicts import MODES
from training.encoder.model import FROZEN_LAYERS, Encoder


def _constants(graph: onnx.GraphProto, operator: str) -> list[list[Tensor]]:
    """The constant inputs of each node of one kind, in the order in which `export` wrote them."""
    values = {one.name: torch.tensor(numpy_helper.to_array(one)) for one in graph.initializer}
    nodes = (node for node in graph.node if node.op_type == operator)
    return [[values[name] for name in node.input if name in values] for node in nodes]


@torch.no_grad()
def recover(graph: onnx.GraphProto) -> Encoder:
    """A head that was added to the end of HEADS since the export starts untrained."""
    encoder = Encoder()
    layers = encoder.bert.encoder.layer[FROZEN_LAYERS:]
    linears = [module for module in layers.modules() if isinstance(module, nn.Linear)]
    norms = [module for module in layers.modules() if isinstance(module, nn.LayerNorm)]
    products = _constants(graph, "DynamicQuantizeMatMul")[-len(linears) :]
    for linear, (whole, scales, bias) in zip(linears, products, strict=True):
        linear.load_state_dict({"weight": (whole * scales).T, "bias": bias})
    for norm, (weight, bias) in zip(
        norms, _constants(graph, "LayerNormalization")[-len(norms) :], strict=True
    ):
        norm.load_state_dict({"weight": weight, "bias": bias})
    for new, old in zip(encoder.heads.parameters(), _constants(graph, "Gemm")[0], strict=True):
        heads = len(old) - len(MODES)
        new[:heads], new[-len(MODES) :] = old[:heads], old[heads:]
    return encoder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", type=Path)
    parser.add_argument("checkpoint", type=Path)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    recover(onnx.load(arguments.weights).graph).save(arguments.checkpoint)


if __name__ == "__main__":
    main()
