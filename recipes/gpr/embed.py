"""Stores a compiled model as the embedded one."""

from dataclasses import replace

import numpy as np

import yolith
from yolith.ir.graph import Conv, Node
from yolith.network import EMBEDDED


def _rounded(node: Node) -> Node:
    """Rounds the float weights to half precision, which is what the checkpoint had.

    That halves their compressed size.
    """
    if not isinstance(node, Conv):
        return node
    return replace(node, weight=node.weight.astype(np.float16).astype(np.float32))


def embed(network: yolith.Network) -> None:
    graph = replace(network.graph, nodes=tuple(map(_rounded, network.graph.nodes)))
    # No core has this fingerprint, so a new program is compiled whenever the model is loaded, by the current compiler.
    program = replace(network.program, fingerprint=-1, constants=network.program.constants[:0])
    replace(network, graph=graph, program=program).save(EMBEDDED)
    print(f"wrote {EMBEDDED}, {EMBEDDED.stat().st_size / 1e6:.2f} MB")
