"""Small networks with a one-object head and random weights, whose every output depends on the picture."""

from functools import cache

import numpy as np

from yolith import quant
from yolith.compiler import lower
from yolith.hardware.target_file import target
from yolith.heads import stock
from yolith.ir.framing import Framing
from yolith.ir.graph import IMAGE, Activation, Conv, Graph, Padding
from yolith.network import Network
from yolith.ylt.contents import Calibration


@cache
def box_network(size=(30, 46), bits=16, stretch=True, channels=4, biases=(2, 0.25, 0.2, 0.7, 0.8)):
    random = np.random.default_rng(0)
    nodes, source, inputs, (height, width) = [], IMAGE, 3, size

    def add(outputs, kernel, spread, bias, padding, activation):
        weight = random.normal(0, spread / np.sqrt(inputs * kernel[0] * kernel[1]), (outputs, inputs, *kernel))
        parameters = weight.astype(np.float32), np.full(outputs, bias, np.float32)
        nodes.append(Conv(f"conv{len(nodes)}", (source,), *parameters, 2, padding, 1, Activation(activation)))
        return nodes[-1].name

    while max(height, width) > 4:
        outputs = 4 if nodes else channels
        source = add(outputs, (3, 3), 1.2, 0.1, Padding(1, 1, 1, 1), "relu")
        inputs, height, width = outputs, (height + 1) // 2, (width + 1) // 2
    head = stock.one_box(add(5, (height, width), 0.15, biases, Padding(), "linear"))
    graph = Graph(
        3, tuple(nodes), head, ("thing",), size, Framing("stretch" if stretch else "letterbox", antialias=stretch)
    )
    pictures = [random.integers(0, 256, (side, side, 3), np.uint8) for side in (1, 2, 4, 8) * 4]
    qgraph = quant.quantize(graph, pictures, size, "channel", bits, bits)
    return Network(graph, qgraph, lower(qgraph, target("k325t")), Calibration(len(pictures), "channel", {}, ()))
