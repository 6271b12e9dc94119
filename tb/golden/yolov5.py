"""What the YOLOv5 benchmarks and their tests share: the wider model, and each 3x3 layer timed alone."""

from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from tb.golden.measures import noise
from yolith.compiler import lower
from yolith.hardware.layout import WORD, map_bytes, picture_bytes
from yolith.hardware.registers import Register
from yolith.hardware.targets import Target
from yolith.ir.graph import IMAGE
from yolith.ir.qgraph import Layer, QConv, QGraph
from yolith.runtime.driver import Driver
from yolith.runtime.rtl import RtlDevice


def doubled(graph: QGraph, seed: int = 0) -> QGraph:
    """With twice the channels in every hidden map, which makes YOLOv5s of YOLOv5n. The weights are seeded."""
    random = np.random.default_rng(seed)
    factor = {name: 1 if name == IMAGE or name in graph.outputs else 2 for name in graph.maps}
    layers: list[Layer] = []
    for layer in graph.layers:
        if isinstance(layer, QConv):
            outputs, inputs = factor[layer.name], factor[layer.sources[0].map]
            weight = np.tile(layer.weight, (outputs, inputs, 1, 1))
            layer = replace(
                layer,
                weight=random.permuted(weight, axis=1),
                bias=np.tile(layer.bias, outputs) * inputs,
                multiplier=np.tile(layer.multiplier, outputs) // inputs,
                shift=np.tile(layer.shift, outputs),
                limits=None if layer.limits is None else np.tile(layer.limits, (outputs, 1)),
            )
        layers.append(layer)
    maps = {
        name: replace(
            each,
            channels=each.channels * factor[name],
            scale=np.tile(each.scale, factor[name]),
            zero_point=np.tile(each.zero_point, factor[name]),
        )
        for name, each in graph.maps.items()
    }
    return replace(graph, maps=maps, layers=tuple(layers))


@dataclass(frozen=True)
class Alone:
    name: str
    stride: int
    macs: int
    cycles: int
    bound: float  # the fewest cycles possible
    limit: str  # what sets that


def three_by_three_alone(graph: QGraph, target: Target) -> list[Alone]:
    """Runs the network on the 3x3 engine, frozen between layers, so that each starts cold and ends drained."""
    program = lower(graph, target, engines=(0,), isolate_layers=True)
    ends = {name: index + 1 for index, step in enumerate(program.steps) for name in step.layers}
    stops = sorted(set(ends.values()))
    clock = {0: 0}
    with closing(Driver(RtlDevice(target))) as driver:
        driver.load(program)
        for stop in stops:
            if stop == stops[0]:
                driver.start(noise(graph), stop)
            else:
                driver.resume(stop)
            driver.wait()
            clock[stop] = driver.device.read_register(Register.CYCLES)
    return [
        _with_bound(
            layer, graph, target, clock[ends[layer.name]] - clock[max(s for s in clock if s < ends[layer.name])]
        )
        for layer in graph.layers
        if isinstance(layer, QConv) and layer.weight.shape[2] > 1
    ]


def _with_bound(layer: QConv, graph: QGraph, target: Target, cycles: int) -> Alone:
    source, output = graph.maps[layer.sources[0].map], graph.maps[layer.name]
    macs = layer.weight.size * output.height * output.width
    stem = layer.sources[0].map == IMAGE
    read = (
        picture_bytes(source.height, source.width) if stem else map_bytes(source.channels, source.height, source.width)
    )
    written = map_bytes(output.channels, output.height, output.width) * (2 if layer.residual else 1)
    bounds = {
        "array": macs / target.engines[0].multipliers,
        "12 channels": macs / target.engines[0].multipliers * WORD / 12 if stem else 0,
        "memory": (read + written + layer.weight.size) / target.memory.bytes_per_cycle,
    }
    limit = max(bounds, key=lambda name: bounds[name])
    return Alone(layer.name, layer.stride, macs, cycles, bounds[limit], limit)
