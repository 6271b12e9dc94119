"""Checks that the parts of a network agree, so that what comes later can trust the shapes and names in a file.

The zip's checksums find damaged bytes. These checks find members that are intact but do not fit together, as an editor
or another program may leave them.
"""

import numpy as np
from numpy.typing import NDArray

from yolith.errors import YolithError
from yolith.hardware import isa, layout
from yolith.hardware.accesses import accesses
from yolith.hardware.limits import MAX_SIDE, check_graph, check_memory, kernel_shape
from yolith.hardware.targets import Target
from yolith.heads.kind import head_of
from yolith.ir import qgraph as fields
from yolith.ir.graph import IMAGE, Conv, Graph, MaxPool
from yolith.ir.program import Program, Region
from yolith.ir.qgraph import Layer, QConv, QGraph, QReorg
from yolith.ir.shapes import Shape, reorganised, shapes, windows

_MAX_NUMBER = 1e30  # beyond any real scale or weight, and well within float32
_MAX_ZOOM = 16


def check_head(graph: Graph, known: dict[str, Shape]) -> None:
    """`known` holds the shapes of the graph's maps."""
    head, classes = head_of(graph), len(graph.class_names)
    _require(classes or head.task == "none", "the head has no classes")
    _require(set(head.outputs) <= known.keys(), "the head reads a missing layer")
    _require(head.strides and _within(head.strides, 1, MAX_SIDE), f"the head's strides are {head.strides}")
    found = [known[name] for name in head.outputs]
    _require(head.fits(found, classes), f"the head's outputs, {found}, do not fit its {classes} classes")


def check_graphs(graph: Graph, qgraph: QGraph, target: Target) -> None:
    _require(
        qgraph.activation_bits in fields.TOTAL_BITS and graph.channels in (1, 3),
        "the activations' bits or the input's channels are not supported",
    )
    _require(0 <= graph.framing.border <= 255, "the border is not a grey level")
    _require(1 <= graph.framing.zoom <= _MAX_ZOOM, "the zoom before a crop is out of range")
    check_graph(qgraph, target)
    stored = {name: (each.channels, each.height, each.width) for name, each in qgraph.maps.items()}
    known = shapes(graph, stored[IMAGE][1:])
    check_head(graph, known)
    _require(qgraph.outputs == graph.head.outputs, "the two graphs have different outputs")
    _require(all(stored[name] == known[name] for name in (IMAGE, *qgraph.outputs)), "the two graphs differ in shape")
    for node in graph.nodes:
        if isinstance(node, Conv | MaxPool):
            _require(_within((node.stride, *node.padding), 0, MAX_SIDE), f"{node.name}: stride or padding")
        if isinstance(node, Conv):
            numbers = node.weight, node.bias, node.fill, node.activation.slope
            _require(all(map(_is_moderate, numbers)), f"{node.name}: its weights are not finite")
            _require(_suits(node.fill, node.inputs[0], stored[IMAGE][0]), f"{node.name}: the colour of its padding")
    for layer in qgraph.layers:
        if isinstance(layer, QConv) and isinstance(colour := layer.pad_value, tuple):
            fits = _suits(colour, layer.sources[0].map, stored[IMAGE][0]) and _within(colour, -128, 127)
            _require(fits, f"{layer.name}: the colour of its padding")
    for name, each in qgraph.maps.items():
        parts = each.scale, each.zero_point
        _require(all(part.shape == (each.channels,) and _is_moderate(part) for part in parts), f"{name}: scales")
        _require(each.scale.min() > 0 if name in qgraph.outputs else each.scale.all(), f"{name}: scales")
    for name, values in qgraph.constants.items():
        fits = name != IMAGE and values.shape == stored[name] and values.dtype == np.int8
        _require(fits and qgraph.activation_bits == 8, f"{name}: not a constant of its map's shape, in 8 bits")
    written = {name: stored[name] for name in (IMAGE, *qgraph.constants)}
    for layer in qgraph.layers:
        shape = _output_shape(layer, written, qgraph.activation_bits)
        if isinstance(layer, QConv) and layer.weight_map is not None:
            _check_weight_map(layer, layer.weight_map, written, qgraph)
        _require(layer.name not in written, f"{layer.name}: written twice")
        stands_for = known[layer.float_node] if layer.float_node else shape
        _require(shape == stored[layer.name] == stands_for, f"{layer.name}: its output's shape")
        written[layer.name] = shape
    _require(written.keys() == stored.keys(), "a map has no layer")


def check_program(program: Program, qgraph: QGraph, target: Target) -> None:
    """Checks what the host relies on, and that the core stays in the program's own memory.

    Illegal instructions are not checked here, because the core itself stops at one.
    """
    count, bits = len(program.steps), qgraph.activation_bits
    _require((program.target, program.fingerprint) == (target.name, target.fingerprint), "the program's target")
    _require((program.outputs, program.activation_bits) == (qgraph.outputs, bits), "the program's outputs")
    shape = count + 1, len(isa.encode({}))
    _require(program.instructions.shape == shape and count < target.instructions, "the number of instructions")
    _require(0 < program.estimated_cycles < 2**32, "the estimate of cycles")
    regions = dict(zip(Region, program.region_bytes, strict=True))
    _require(program.constants.shape == (regions[Region.CONSTANTS],) and min(regions.values()) >= 0, "the regions")
    check_memory(regions, target)
    for step in program.steps:
        _require(0 <= step.engine < len(target.engines) and 0 <= step.macs < 2**63, f"the step of {step.layers}")
    _require(not program.on_chip or program.on_chip.instructions.shape == shape, "the number of instructions")
    for instructions in (program.instructions, *([program.on_chip.instructions] if program.on_chip else [])):
        _check_accesses(instructions, program, target)
    hidden = program.on_chip.groups if program.on_chip else ()
    for name, placement in (each for group in (program.maps, *hidden) for each in group.items()):
        found = placement.channels, placement.height, placement.width
        size = layout.picture_bytes(*found[1:]) if name == IMAGE else layout.map_bytes(*found, bits)
        _require(0 <= placement.offset <= regions[placement.region] - size, f"{name}: outside its region")
        _require(
            min(found) > 0 and placement.bits == (8 if name == IMAGE else bits), f"{name}: its shape in the program"
        )
        if each := qgraph.maps.get(name):
            _require(found == (each.channels, each.height, each.width), f"{name}: its shape in the program")
    reorgs = {(each.sources[0].map, each.name, each.stride) for each in qgraph.layers if isinstance(each, QReorg)}
    _require({(step.source, step.target, step.stride) for step in program.host_steps} == reorgs, "the host's steps")
    _require(all(0 <= step.before <= count for step in program.host_steps), "the host's steps")
    read = {IMAGE, *program.outputs, *(name for reorg in reorgs for name in reorg[:2])}
    _require(read <= program.maps.keys(), "a map that the host reads or writes has no address")


def _check_accesses(instructions: NDArray[np.uint32], program: Program, target: Target) -> None:
    """Checks every address, and the final END, without which the core would run on into an earlier program."""
    _require(isa.decode(instructions[-1])["opcode"] == isa.Opcode.END, "the program has no end")
    for index, words in enumerate(instructions):
        for access in accesses(isa.decode(words), target):
            _require(access.is_within(program.region_bytes), f"instruction {index}: its {access.name} is out of bounds")


def _output_shape(layer: Layer, written: dict[str, Shape], bits: int) -> Shape:
    sources = [(*written[source.map], 1 + source.upsample) for source in layer.sources]
    sizes = {(height * factor, width * factor) for _, height, width, factor in sources}
    _require(len(sizes) == 1, f"{layer.name}: its sources differ in size")
    channels, size = sum(source[0] for source in sources), sizes.pop()
    if isinstance(layer, QReorg):
        return reorganised(layer, (channels, *size))
    size = windows(layer, size, kernel_shape(layer))
    if not isinstance(layer, QConv):
        return (channels, *size)
    outputs, inputs, _, _ = layer.weight.shape
    fits = (outputs, inputs, len(sources)) == (channels, 1, 1) if layer.depthwise else inputs == channels
    _require(fits, f"{layer.name}: weights of {layer.weight.shape} do not fit {channels} channels")
    _require(layer.residual is None or written[layer.residual] == (outputs, *size), f"{layer.name}: its residual")
    _check_fields(layer, bits)
    return (outputs, *size)


def _suits(padding: float | tuple[float, ...], source: str, picture_channels: int) -> bool:
    """Only the picture may be padded with a value for each channel."""
    return not isinstance(padding, tuple) or (source, len(padding)) == (IMAGE, picture_channels)


def _check_weight_map(layer: QConv, name: str, written: dict[str, Shape], qgraph: QGraph) -> None:
    pointwise = kernel_shape(layer) == (1, 1) and layer.stride == 1 and not any(layer.padding)
    _require(pointwise and qgraph.activation_bits == 8, f"{layer.name}: only a 1x1 layer of 8 bits has a weight map")
    _require(name != IMAGE and name not in qgraph.constants, f"{layer.name}: no layer writes its weight map")
    inputs, (channels, height, width) = [written[source.map][0] for source in layer.sources], written[name]
    pixels = fields.PLANE if layer.depthwise else len(layer.weight)
    fits = (channels, height * width) == (sum(inputs), pixels) and not any(each % fields.PLANE for each in inputs[:-1])
    _require(fits, f"{layer.name}: its weight map of {written[name]} does not fit {inputs} channels")
    largest = abs(layer.bias.astype(float)).max() + 128 * 127 * channels
    _require(largest < 2 ** (fields.TOTAL_BITS[8] - 1), f"{layer.name}: its largest total does not fit")


def _check_fields(layer: QConv, bits: int) -> None:
    vectors = {layer.bias.shape, layer.multiplier.shape, layer.shift.shape}
    fits = vectors == {(len(layer.weight),)} and layer.table.shape == (fields.TABLE_ENTRIES, 2)
    _require(fits, f"{layer.name}: the length of its scales or table")
    total = abs(layer.bias.astype(float)) + 2 ** (bits - 1) * abs(layer.weight).sum(axis=(1, 2, 3), dtype=float)
    for name, values, width, signed in (
        ("largest total", total, fields.TOTAL_BITS[bits], True),
        ("pad value", layer.pad_value, bits, True),
        ("multiplier", layer.multiplier, fields.MULTIPLIER_BITS, False),
        ("shift", layer.shift, fields.SHIFT_BITS if bits == 8 else fields.WIDE_SHIFT_BITS, False),
        ("table base", layer.table[:, 0], fields.TABLE_BASE_BITS, True),
        ("table slope", layer.table[:, 1], fields.TABLE_SLOPE_BITS, True),
        ("residual multiplier", layer.residual_multiplier, fields.RESIDUAL_MULTIPLIER_BITS, False),
    ):
        low = -(2 ** (width - 1)) if signed else 0
        _require(_within(values, low, low + 2**width - 1), f"{layer.name}: its {name} does not fit {width} bits")
    if layer.limits is not None:
        half = 2 ** (fields.KNOT_BITS - 1)
        _require(bits == 8 and layer.limits.shape == (len(layer.weight), 2), f"{layer.name}: the shape of its limits")
        sides, knots = layer.limits.T
        _require(_within(sides, -1, 1) and _within(knots, -half, half - 1), f"{layer.name}: a limit is out of range")


def _is_moderate(values: object) -> bool:
    return _within(values, -_MAX_NUMBER, _MAX_NUMBER)


def _within(values: object, low: float, high: float) -> bool:
    """Whether there are values, and all lie from `low` to `high`. NaN does not."""
    array = np.asarray(values)
    return bool(array.size and low <= array.min() and array.max() <= high)


def _require(holds: object, what: str) -> None:
    if not holds:
        raise YolithError(what)
