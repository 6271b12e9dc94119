"""The integer graph while it is put together, for the nodes that become several layers with no learned weights."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from yolith.ir.graph import Padding
from yolith.ir.qgraph import OUTPUT_SHIFT, Integers, Layer, Map, QConv, QMaxPool, Source
from yolith.ir.shapes import Shape, windows
from yolith.quant.fields import drain_fields

_UNPADDED = Padding()


def uniform_map(shape: Shape, scale: ArrayLike = 1.0, zero_point: ArrayLike = 0.0) -> Map:
    return Map(*shape, np.full(shape[0], scale, np.float64), np.full(shape[0], zero_point, np.float64))


@dataclass
class Assembly:
    maps: dict[str, Map]
    layers: list[Layer] = field(default_factory=list)
    constants: dict[str, Integers] = field(default_factory=dict)

    def shape(self, name: str) -> Shape:
        each = self.maps[name]
        return each.channels, each.height, each.width

    def constant(self, kind: str, values: NDArray[np.generic]) -> str:
        """Adds a constant map, once for each kind and shape. Its brackets keep its name apart from any node's."""
        name = f"({kind} {'x'.join(map(str, values.shape))})"
        self.constants[name], self.maps[name] = values.astype(np.int8), uniform_map(values.shape)
        return name

    def pool(self, name: str, source: str, kernel: int, stride: int, padding: Padding) -> str:
        layer, before = QMaxPool(name, (Source(source),), kernel, stride, padding, ""), self.maps[source]
        size = windows(layer, (before.height, before.width), (kernel, kernel))
        self.maps[name] = Map(before.channels, *size, before.scale, before.zero_point)
        self.layers.append(layer)
        return name

    def conv(
        self,
        name: str,
        sources: list[str | Source],
        weight: NDArray[np.generic] | str,
        gain: ArrayLike,
        bias: ArrayLike,
        table: NDArray[np.float64],
        *,
        depthwise: bool = False,
        padding: Padding = _UNPADDED,
        residual: tuple[str, float] | None = None,
        float_node: str = "",
    ) -> str:
        """`table` reads `level` = `gain` * (`bias` + the sum of products). `weight` may be the name of a map.

        `residual` is a map and its factor. A layer with no `float_node` is a step within one, and gets a plain scale.
        """
        reads = tuple(each if isinstance(each, Source) else Source(each) for each in sources)
        first, inputs = self.maps[reads[0].map], sum(self.maps[each.map].channels for each in reads)
        weight_map = None
        if isinstance(weight, str):
            weight_map, (_, height, width) = weight, self.shape(weight)
            weight = np.zeros((inputs, 1, 1, 1) if depthwise else (height * width, inputs, 1, 1))
        outputs, _, rows, columns = weight.shape
        multiplier, shift, entries = drain_fields(name, np.full(outputs, gain), table, 8)
        layer = QConv(
            name=name,
            sources=reads,
            weight=weight.astype(np.int8),
            depthwise=depthwise,
            stride=1,
            padding=padding,
            pad_value=int(first.zero_point[0]) if any(padding) else 0,
            bias=np.full(outputs, bias, np.float64).round().astype(np.int32),
            multiplier=multiplier,
            shift=shift,
            table=entries,
            float_node=float_node,
            residual=residual[0] if residual else None,
            residual_multiplier=round(residual[1] * 2 ** OUTPUT_SHIFT[8]) if residual else 0,
            weight_map=weight_map,
        )
        if not float_node:
            factor = 1 + reads[0].upsample
            size = windows(layer, (factor * first.height, factor * first.width), (rows, columns))
            self.maps[name] = uniform_map((outputs, *size))
        self.layers.append(layer)
        return name
