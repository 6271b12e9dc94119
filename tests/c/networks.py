"""Small seeded networks with every kind of head, and the comparison of C's results with Python's."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from tb.golden.graphs import GraphBuilder, expected_maps
from yolith.compiler import lower
from yolith.hardware import layout
from yolith.hardware.targets import TARGETS
from yolith.heads import AnchorHead, BoxHead, ClassifierHead, DarknetHead, DflHead, NoHead, PoseHead
from yolith.ir.framing import Framing
from yolith.ir.graph import Graph, Padding
from yolith.ir.program import Region
from yolith.network import Network
from yolith.vision.letterbox import network_input
from yolith.ylt.contents import Calibration

TINY = TARGETS["tiny"]
host_only = pytest.mark.parametrize("machine", ["host"], indirect=True)

_STRIDES = (4, 8)
_ANCHORS = (((5.0, 7.5), (12.0, 6.0), (9.0, 9.0)), ((14.0, 20.0), (30.0, 11.0), (25.5, 25.0)))
_CLASSES = 19  # more than a plane
_ANCHORED = 3 * (5 + _CLASSES)
# A head of its outputs' names, and the channels of each output, by level.
HEADS = {
    "yolov5": (lambda *names: AnchorHead(names, _STRIDES, _ANCHORS), [_ANCHORED]),
    "darknet": (lambda *names: DarknetHead(names, _STRIDES, _ANCHORS, (1.0, 1.2), False), [_ANCHORED]),
    "region": (lambda *names: DarknetHead(names, _STRIDES, _ANCHORS, (1.0, 1.0), True), [_ANCHORED]),
    "dfl": (lambda *names: DflHead(names[:2], names[2:], _STRIDES, 5), [20, _CLASSES]),
    "ltrb": (lambda *names: DflHead(names[:2], names[2:], _STRIDES, 1), [4, _CLASSES]),
    "nms-free": (lambda *names: DflHead(names[:2], names[2:], _STRIDES, 1, nms=False), [4, _CLASSES]),
    "pose": (lambda *names: PoseHead(names[:2], names[2:4], _STRIDES, 5, names[4:], 2, True, False), [20, _CLASSES, 6]),
    "none": (lambda *names: NoHead(names, ['"fine"', "coarse"]), [3]),
    "box": (BoxHead, 5),
    "softmax": (ClassifierHead, _CLASSES),
    "sigmoids": (lambda name: ClassifierHead(name, False), _CLASSES),
}


def assemble(builder, outputs, head, classes=_CLASSES, framing=None, target=TINY):
    qgraph = replace(builder.graph(), outputs=tuple(outputs))
    names = tuple(f"class {index}" for index in range(classes))
    graph = Graph(builder.maps["image"].channels, (), head, names, None, framing or Framing())
    return Network(graph, qgraph, lower(qgraph, target), Calibration(0, "", {}, ()), target)


@cache
def headed(kind, bits=8, size=(24, 40)):
    """Its scales differ by channel, and its logits lie mostly below zero, as a real network's do."""
    make, widths = HEADS[kind]
    builder = GraphBuilder(3, *size, bits=bits)
    fine = builder.conv(builder.conv("image", 4, 3, stride=2), 4, 3, stride=2)
    coarse = builder.conv(fine, 4, 3, stride=2)
    if isinstance(widths, int):
        outputs = [builder.conv(coarse, widths, (size[0] // 8, size[1] // 8), padding=Padding())]
    else:
        outputs = [builder.conv(level, width) for width in widths for level in (fine, coarse)]
    steps = 2 ** (bits - 8)
    for index, name in enumerate(outputs):
        count = builder.maps[name].channels
        scale, zero_point = builder.random.uniform(0.03, 0.08, count), builder.random.uniform(-5, 25, count)
        if kind == "box" or (kind in ("ltrb", "nms-free") and index < 2):  # not logits, but lengths
            scale, zero_point = scale / (15 if kind == "box" else 4), zero_point - 128
        elif kind == "nms-free":  # or more would pass any threshold than there are cells
            zero_point += 90
        builder.maps[name] = replace(builder.maps[name], scale=scale / steps, zero_point=zero_point * steps)
    return assemble(builder, outputs, make(*outputs), target=TINY if bits == 8 else TARGETS["z7020"])


@cache
def with_reorg(bits=8):
    """The reorg's target does not fill its last plane, nor its last cache line."""
    builder = GraphBuilder(7, 12, 20, bits=bits)
    output = builder.conv(builder.reorg(builder.pool(builder.conv("image", 12, 3, stride=2), 3)), 18)
    head = DarknetHead((output,), (4,), (_ANCHORS[0][:2],), (1.0,), True)
    builder.maps[output] = replace(builder.maps[output], scale=np.full(18, 0.05 / 2 ** (bits - 8)))
    return assemble(builder, [output], head, 4, target=TINY if bits == 8 else TARGETS["z7020"])


def noise(seed, height, width, channels=3):
    return np.random.default_rng(seed).integers(0, 256, (height, width, channels), np.uint8)


def reference_outputs(network, picture):
    maps = expected_maps(network.qgraph, network_input(network.graph, picture, network.size)[0])
    return [maps[name] for name in network.program.outputs]


def output_region(network, outputs):
    """As the core would leave it, with the highest value in every byte that means nothing."""
    region = bytearray(b"\x7f" * network.program.region_bytes[Region.OUTPUT])
    for name, values in zip(network.program.outputs, outputs, strict=True):
        unused = -len(values) % layout.plane_channels(8 * values.itemsize)
        data = layout.pack_map(
            np.pad(values, ((0, unused), (0, 0), (0, 0)), constant_values=np.iinfo(values.dtype).max)
        )
        region[(offset := network.program.maps[name].offset) : offset + len(data)] = data
    return bytes(region)


def assert_same_result(probe, result, conf=0.25, iou=0.45):
    """Of the probe's last frame, and a Python `Result`."""
    found = probe.detect(conf, iou)
    expected = np.reshape([(each.class_id, each.score, *each.box) for each in result.detections], (-1, 6))
    assert found[:, 0].tolist() == expected[:, 0].tolist()
    np.testing.assert_allclose(found[:, 1], expected[:, 1], rtol=1e-5)
    np.testing.assert_allclose(found[:, 2:], expected[:, 2:], rtol=0, atol=0.01)
    top = np.reshape([(each.class_id, each.score) for each in result.top], (-1, 2))
    np.testing.assert_allclose(probe.classify(), top, rtol=1e-5)


def ppm(pixels):
    return f"P6\n{pixels.shape[1]} {pixels.shape[0]}\n255\n".encode() + pixels.tobytes()
