"""Builds seeded integer graphs, by hand or at random, whose values neither die out nor all saturate."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from yolith.ir import qgraph
from yolith.ir.graph import IMAGE, Padding
from yolith.ir.qgraph import Integers, Layer, Map, QConv, QGraph, QMaxPool, QReorg, Source
from yolith.reference import integer

AWKWARD_CHANNELS = (1, 3, 15, 16, 17, 18, 32, 40)
KINDS = {"conv": 0.2, "concat": 0.2, "residual": 0.15, "siblings": 0.1, "depthwise": 0.1, "pool": 0.15, "pooled": 0.1}


def to_image(pixels: NDArray[np.uint8]) -> NDArray[np.int8]:
    """The reference's input for the driver's [height, width, channels] picture."""
    return (pixels.transpose(2, 0, 1).astype(np.int16) - 128).astype(np.int8)


def expected_maps(graph: QGraph, pixels: NDArray[np.uint8]) -> dict[str, Integers]:
    """The reference's output for every layer, even for those that the compiler fuses and so never stores."""
    maps = integer.run(graph, to_image(pixels))
    return {layer.name: maps[layer.name] for layer in graph.layers}


class GraphBuilder:
    """Each method adds a layer and returns its name."""

    def __init__(
        self, seed: int, height: int, width: int, channels: int = 3, bits: int = 8, weight_bits: int = 8
    ) -> None:
        self.bits, self.weight_bits = bits, weight_bits
        self._seed, self.random = seed, np.random.default_rng(seed)
        self.maps: dict[str, Map] = {}
        self.layers: list[Layer] = []
        self.constants: dict[str, Integers] = {}
        self._add_map(IMAGE, channels, height, width)

    def pixels(self) -> NDArray[np.uint8]:
        picture = self.maps[IMAGE]
        return self.random.integers(0, 256, (picture.height, picture.width, picture.channels), np.uint8)

    def graph(self) -> QGraph:
        return QGraph(dict(self.maps), tuple(self.layers), (self.layers[-1].name,), self.bits, dict(self.constants))

    def size(self, source: Source) -> tuple[int, int]:
        each = self.maps[source.map]
        return each.height << source.upsample, each.width << source.upsample

    def conv(
        self,
        sources: str | Source | Sequence[str | Source],
        channels: int,
        kernel: int | tuple[int, int] = 1,
        stride: int = 1,
        padding: Padding | None = None,
        residual: str | None = None,
        depthwise: bool = False,
        extreme: bool = False,
    ) -> str:
        """The default padding keeps the map's size.

        With `extreme`, the weights are as large as they can be, and the shifts, biases and table take any value.
        """
        listed = [sources] if isinstance(sources, str | Source) else sources
        parts = tuple(Source(each) if isinstance(each, str) else each for each in listed)
        rows, columns = (kernel, kernel) if isinstance(kernel, int) else kernel
        padding = padding or Padding((rows - 1) // 2, (columns - 1) // 2, rows // 2, columns // 2)
        inputs = 1 if depthwise else sum(self.maps[part.map].channels for part in parts)
        shape, random = (channels, inputs, rows, columns), self.random
        wide, terms = self.bits == 16, inputs * rows * columns
        total_bits = qgraph.TOTAL_BITS[self.bits]
        largest = min(2 ** (self.weight_bits - 1) - 1, 2 ** (total_bits - 1 - self.bits) // terms - 1)
        spread = 0.57 * largest * 60 * np.sqrt(terms) * (256 if wide and parts[0].map != IMAGE else 1)  # of a sum
        if extreme:
            weight = random.choice([-largest, largest], shape)
            weight[: channels // 4], weight[channels // 4 : channels // 2] = largest, -largest
            bias = random.integers(-(2 ** (total_bits - 2)), 2 ** (total_bits - 2), channels)
            bias >>= random.integers(0, 24, channels)
            multiplier = random.integers(0, 2**qgraph.MULTIPLIER_BITS, channels)
            shift = random.integers(0, 2 ** (qgraph.WIDE_SHIFT_BITS if wide else qgraph.SHIFT_BITS), channels)
            limits = 2 ** np.array([qgraph.TABLE_BASE_BITS - 1, qgraph.TABLE_SLOPE_BITS - 1])
            table = random.integers(-limits, limits, (256, 2)) >> random.integers(0, 7, (256, 1))
        else:
            weight = random.integers(-largest, largest + 1, shape)
            bias = random.integers(-spread, spread, channels)
            multiplier = random.integers(2**16, 2**17, channels)
            shift = max(0, round(np.log2(spread / 24))) + random.integers(0, 2, channels)
            # A rising line with a wobble, so that every entry matters and neighbouring values mostly differ.
            knots = (np.arange(257) - 128) * 256 + random.integers(-600, 600, 257)
            knots = knots * 8 + random.integers(0, 8, 257) if wide else knots
            table = np.stack([knots[:-1], np.diff(knots)], 1)
        unit = 2 ** qgraph.OUTPUT_SHIFT[self.bits]
        name = self._add_output("conv", channels, parts[0], (rows, columns), stride, padding)
        self.layers.append(
            QConv(
                name=name,
                sources=parts,
                weight=weight.astype(f"i{self.weight_bits // 8}"),
                depthwise=depthwise,
                stride=stride,
                padding=padding,
                pad_value=self._pad_value(parts[0].map),
                bias=bias.astype(np.int64 if wide else np.int32),
                multiplier=multiplier.astype(np.int32),
                shift=shift.astype(np.int32),
                table=table.astype(np.int32),
                float_node=name,
                residual=residual,
                residual_multiplier=int(random.integers(unit // 4, 2**24 if extreme else unit)) if residual else 0,
                limits=None if wide else self._limits(channels, extreme),
            )
        )
        return name

    def _pad_value(self, source: str) -> int | tuple[int, ...]:
        """Half of the layers that read the picture pad it with a colour."""
        value = int(self.random.integers(-(2 ** (self.bits - 1)), 2 ** (self.bits - 1)))
        if source != IMAGE or value % 2:
            return value
        return tuple(np.random.default_rng(abs(value)).integers(-128, 128, self.maps[IMAGE].channels).tolist())

    def _limits(self, channels: int, extreme: bool) -> NDArray[np.int32] | None:
        """Gives every second layer floors and ceilings. Unless the layer is `extreme`, they clip few of its values."""
        random = np.random.default_rng([self._seed, len(self.layers), 2])
        if not extreme and len(self.layers) % 2 == 0:
            return None
        side = random.integers(-1, 2, channels)
        knot = random.integers(-128, 128, channels) if extreme else -side * random.integers(8, 64, channels)
        return np.stack([side, knot], 1).astype(np.int32)

    def constant(self, channels: int, height: int, width: int) -> str:
        name, limit = f"constant{len(self.constants)}", 2 ** (self.bits - 1)
        self._add_map(name, channels, height, width)
        self.constants[name] = self.random.integers(-limit, limit, (channels, height, width), f"i{self.bits // 8}")
        return name

    def product(
        self, sources: Sequence[Source], other: str | Source, residual: str | None = None, depthwise: bool = False
    ) -> str:
        """Makes a map of `other`, and convolves the sources with that map as weights."""
        inputs = sum(self.maps[source.map].channels for source in sources)
        weight_map = self.conv(other, inputs)
        maker = self.layers.pop()
        assert isinstance(maker, QConv)
        knots = np.append(maker.table[:, 0], maker.table[-1].sum()).clip(-127 * 256, None)
        self.layers.append(replace(maker, table=np.stack([knots[:-1], np.diff(knots)], 1).astype(np.int32)))
        outputs = inputs if depthwise else self.maps[weight_map].height * self.maps[weight_map].width
        name = self.conv(sources, outputs, residual=residual, depthwise=depthwise)
        layer = self.layers.pop()
        assert isinstance(layer, QConv)
        self.layers.append(replace(layer, weight=np.zeros_like(layer.weight), weight_map=weight_map))
        return name

    def pool(self, source: str | Source, kernel: int, stride: int = 1, padding: Padding | None = None) -> str:
        part = Source(source) if isinstance(source, str) else source
        padding = padding or Padding((kernel - 1) // 2, (kernel - 1) // 2, kernel // 2, kernel // 2)
        name = self._add_output("pool", self.maps[part.map].channels, part, (kernel, kernel), stride, padding)
        self.layers.append(QMaxPool(name, (part,), kernel, stride, padding, name))
        return name

    def reorg(self, source: str, stride: int = 2) -> str:
        each, name = self.maps[source], f"reorg{len(self.layers)}"
        self._add_map(name, each.channels * stride**2, each.height // stride, each.width // stride)
        self.layers.append(QReorg(name, (Source(source),), stride, name))
        return name

    def _add_output(
        self, kind: str, channels: int, source: Source, kernel: tuple[int, int], stride: int, padding: Padding
    ) -> str:
        height, width = self.size(source)
        name = f"{kind}{len(self.layers)}"
        rows = (height + padding.top + padding.bottom - kernel[0]) // stride + 1
        self._add_map(name, channels, rows, (width + padding.left + padding.right - kernel[1]) // stride + 1)
        return name

    def _add_map(self, name: str, channels: int, height: int, width: int) -> None:
        self.maps[name] = Map(channels, height, width, np.ones(channels), np.zeros(channels))


def random_graph(
    seed: int,
    layers: int = 6,
    side: int = 24,
    channels: tuple[int, ...] = AWKWARD_CHANNELS,
    bits: int = 8,
    weight_bits: int = 8,
    products: bool = False,
) -> tuple[QGraph, NDArray[np.uint8]]:
    """A graph of every kind of layer, on a picture of at most `side` x `side`, and such a picture.

    `products` adds layers whose weights are maps, if the activations have 8 bits.
    """
    random = np.random.default_rng([seed, 1])
    height, width = (int(each) for each in random.integers(1, side + 1, 2))
    builder = GraphBuilder(seed, height, width, int(random.choice([1, 3, 3])), bits, weight_bits)
    while len(builder.layers) < layers:
        _add_random_layer(builder, random, side, channels)
        if products and bits == 8 and random.random() < 0.25:
            _add_random_product(builder, random)
    return builder.graph(), builder.pixels()


def _add_random_product(builder: GraphBuilder, random: np.random.Generator) -> None:
    last = builder.layers[-1].name
    size, depthwise = builder.size(Source(last)), bool(random.random() < 0.3)
    planes = [int(random.choice([1, 2, 3, 8, 9, 17])) for _ in range(1 if depthwise else random.integers(1, 3))]
    sources = [
        Source(builder.constant(16 * count, *size) if random.random() < 0.2 else builder.conv(last, 16 * count))
        for count in planes
    ]
    other = builder.constant(5, 4, 4) if depthwise else builder.layers[random.integers(len(builder.layers))].name
    outputs = 16 * planes[0] if depthwise else builder.maps[other].height * builder.maps[other].width
    builder.product(sources, other, builder.conv(last, outputs) if random.random() < 0.3 else None, depthwise)


def _add_random_layer(builder: GraphBuilder, random: np.random.Generator, side: int, channels: tuple[int, ...]) -> None:
    names = [layer.name for layer in builder.layers]
    usable = [Source(name, upsample) for name in names for upsample in (False, True)]
    usable = [source for source in usable if not source.upsample or max(builder.size(source)) <= side]
    source = usable[-1 - min(int(random.geometric(0.4)) - 1, len(usable) - 1)] if names else Source(IMAGE)
    height, width = builder.size(source)
    kind = random.choice(list(KINDS), p=list(KINDS.values()))
    rows = int(random.choice([1, 1, 1, 2, 3, 3, 3, 5, 6]))
    columns = rows if kind == "pool" or random.random() < 0.85 else int(random.integers(1, 6))
    stride = int(random.choice([1, 2], p=[0.7, 0.3] if names else [0.4, 0.6]))
    padding = None
    if random.random() < 0.3:
        top, left, bottom, right = (int(random.integers(0, size)) for size in (rows, columns, rows, columns))
        if height + top + bottom >= rows and width + left + right >= columns:
            padding = Padding(top, left, bottom, right)
    count, extreme = int(random.choice(channels)), bool(random.random() < 0.15)
    peers = [each for each in usable if builder.size(each) == (height, width)]
    addends = [each.map for each in peers if not each.upsample]

    if kind == "pool":
        builder.pool(source, rows, stride, padding)
    elif kind == "depthwise":
        count = builder.maps[source.map].channels
        builder.conv(source, count, (rows, columns), stride, padding, depthwise=True, extreme=extreme)
    elif kind == "residual" and addends:
        addend = addends[random.integers(len(addends))]
        if count == channels[0]:
            addend = builder.constant(builder.maps[addend].channels, height, width)
        builder.conv(source, builder.maps[addend].channels, (rows, columns), residual=addend, extreme=extreme)
    elif kind == "concat" and peers:
        others = [peers[i] for i in random.integers(len(peers), size=random.integers(1, 4))]
        if count == channels[0]:
            others[0] = Source(builder.constant(int(builder.random.choice(channels)), height, width))
        builder.conv([source, *others], count, min(rows, 3), stride, extreme=extreme)
    elif kind == "pooled" and min(height, width) >= 2:
        builder.pool(builder.conv(source, count, (rows, columns), extreme=extreme), 2, 2, Padding())
    elif kind == "siblings":
        for each in random.choice(channels, 2):
            builder.conv(source, int(each), 1, stride)
    else:
        builder.conv(source, count, (rows, columns), stride, padding, extreme=extreme)
