"""Small seeded ONNX models with each family's last layers, in the forms that exporters give them.

One seed gives the same weights whatever the form. "usual" is the family's own export, "cut" ends at the last
convolutions, "decoded" makes boxes, and "nms" suppresses them too.
"""

import numpy as np

from tests.frontend.onnx_models import Builder
from tests.heads import decodings


class Seeded:
    def __init__(self, size, strides, gain=1.0):
        """`gain` brings the family's range of input to about one."""
        self.op, self.size, self.strides, self.ends = Builder(shape=(1, 3, *size)), size, strides, []
        weight = self.op.random.normal(0, 0.3 * gain, (8, 3, 3, 3))
        self.features = {2: self.op("Relu", self.op("Conv", "x", weight, strides=[2, 2], pads=[1] * 4))}
        while (stride := max(self.features)) < max(strides):
            self.features[2 * stride] = self.layer(self.features[stride], 2)

    def layer(self, source, stride=1):
        weight = self.op.random.normal(0, 0.17, (8, 8, 3, 3))
        return self.op("Relu", self.op("Conv", source, weight, strides=[stride] * 2, pads=[1] * 4))

    def end(self, source, channels, bias=0.0, spread=0.3):
        weight = self.op.random.normal(0, spread, (channels, 8, 1, 1))
        self.ends.append(self.op("Conv", source, weight, np.resize(np.float64(bias), channels)))
        return self.ends[-1]

    def branch(self, channels, bias=0.0, spread=0.3):
        """A last convolution for each level. `channels` may be a list by level."""
        counts = np.resize(channels, len(self.strides)).tolist()
        return [self.end(self.features[each], n, bias, spread) for each, n in zip(self.strides, counts, strict=True)]

    def rows(self, maps, width):
        return [self.op("Reshape", self.op("Transpose", each, perm=[0, 2, 3, 1]), [1, -1, width]) for each in maps]

    def table(self, maps, width):
        return self.op("Concat", *self.rows(maps, width), axis=1)

    def sigmoids(self, values):
        return [self.op("Sigmoid", each) for each in values]

    def columns(self, table, start, end):
        return self.op("Slice", table, [start], [end], [2])

    def cells(self):
        return (each.astype(float) for each in decodings.grids(self.size, self.strides))

    def corners(self, centres, sides):
        half = self.op("Mul", sides, 0.5)
        return self.op("Concat", self.op("Sub", centres, half), self.op("Add", centres, half), axis=2)

    def from_distributions(self, maps, bins, offset):
        op, (cells, steps) = self.op, self.cells()
        odds = op("Softmax", op("Reshape", self.table(maps, 4 * bins), [1, -1, 4, bins]), axis=3)
        signed = op("Mul", op("MatMul", odds, np.arange(float(bins))), [-1.0, -1, 1, 1])
        return op("Mul", op("Add", signed, np.tile(cells + offset, 2)), steps)

    def save(self, path, form, usual, decode=None):
        """`decode` gives the corners and the scores. The outputs of a cut model are listed backwards."""
        if form in ("usual", "cut"):
            return self.op.save(path, usual if form == "usual" else self.ends[::-1])
        boxes, scores, *others = decode()
        if form == "nms":
            by_class = self.op("Transpose", scores, perm=[0, 2, 1])
            kept = self.op("Gather", self.op("NonMaxSuppression", boxes, by_class, [9], [0.5]), 2, axis=1)
            boxes, scores, *others = (self.op("Gather", each, kept, axis=1) for each in (boxes, scores, *others))
        return self.op.save(path, [boxes, scores, *others])


def yolox(path, form, size, classes=3, strides=(8, 16, 32)):
    net, levels = Seeded(size, strides, 0.005), []
    for stride in strides:
        scoring, placing = net.layer(net.features[stride]), net.layer(net.features[stride])
        scores, box, objectness = net.end(scoring, classes), net.end(placing, 4), net.end(placing, 1, 1)
        levels.append(net.op("Concat", box, *net.sigmoids([objectness, scores]), axis=1))
    op, table, (cells, steps) = net.op, net.table(levels, 5 + classes), net.cells()

    def decode():
        centres = op("Mul", op("Add", net.columns(table, 0, 2), cells), steps)
        corners = net.corners(centres, op("Mul", op("Exp", net.columns(table, 2, 4)), steps))
        return corners, op("Mul", net.columns(table, 4, 5), net.columns(table, 5, 999))

    return net.save(path, form, [table], decode)


def _ssd(size, sides, classes, gain, even):
    net = Seeded(size, [8 << level for level in range(len(sides))], gain)
    op, counts = net.op, np.array(list(map(len, sides)))
    scores = op("Softmax", net.table(net.branch(counts * (classes + 1)), classes + 1), axis=2)
    boxes, priors = net.table(net.branch(counts * 4), 4), decodings.ssd_priors(size, sides, even)
    priors = priors.clip(0, 1) if even else priors

    def decode():
        centres = op("Add", op("Mul", net.columns(boxes, 0, 2), 0.1 * priors[:, 2:]), priors[:, :2])
        return net.corners(centres, op("Mul", op("Exp", op("Mul", net.columns(boxes, 2, 4), 0.2)), priors[:, 2:]))

    return net, counts, scores, boxes, priors, decode


def ultraface(path, form, size, classes=1):
    net, _, scores, boxes, _, decode = _ssd(size, decodings.FOUR_LEVELS, classes, 1, even=True)
    return net.save(path, form, [scores, boxes], lambda: (decode(), scores))


def retinaface(path, form, size, sides=decodings.THREE_LEVELS, points=5):
    net, counts, scores, boxes, priors, decode = _ssd(size, sides, 1, 0.01, even=False)
    marks = [net.table(net.branch(counts * 2 * points), 2 * points)] if points else []
    scale, shift = np.tile(0.1 * priors[:, 2:], points), np.tile(priors[:, :2], points)

    def with_marks():
        return decode(), scores, *(net.op("Add", net.op("Mul", each, scale), shift) for each in marks)

    return net.save(path, form, [boxes, scores, *marks], with_marks)


def blazeface(path, form, size, levels=((8, 2), (16, 6)), points=6):
    strides, counts = np.array(levels).T
    net, width = Seeded(size, strides.tolist()), 4 + 2 * points
    logits = net.table(net.branch(counts), 1)
    values = net.table(net.branch(counts * width, [0, 0, 30, 30] + [0] * 2 * points, 2), width)
    return net.save(path, form, [values, logits])


def scrfd(path, form, size, strides=(8, 16, 32), per_cell=2, classes=1, points=5, gain=None):
    """Some of its models multiply the distances by a learned `gain`."""
    net = Seeded(size, strides)
    scores, distances = (
        net.sigmoids(net.rows(net.branch(per_cell * classes), classes)),
        net.branch(per_cell * 4, 2, 0.1),
    )
    distances = [net.op("Mul", each, gain) for each in distances] if gain else distances
    marks = net.rows(net.branch(per_cell * 2 * points), 2 * points) if points else []
    return net.save(path, form, [*scores, *net.rows(distances, 4), *marks])


def yunet(path, form, size, points=5):
    net = Seeded(size, (8, 16, 32), 0.005)
    classes, boxes, objects = net.rows(net.branch(1), 1), net.rows(net.branch(4), 4), net.rows(net.branch(1), 1)
    marks = net.rows(net.branch(2 * points), 2 * points) if points else []
    return net.save(path, form, [*net.sigmoids(classes + objects), *boxes, *marks])


def _distributions(size, strides, classes, bins, second_version=False):
    net = Seeded(size, strides)
    if not second_version:
        parts = [
            net.op("Split", each, [classes, 4 * bins], axis=1, outputs=2) for each in net.branch(classes + 4 * bins)
        ]
        return net, net.sigmoids(each[0] for each in parts), [each[1] for each in parts]
    logits, sides = net.sigmoids(net.branch(classes)), net.branch(4 * bins)
    aligned = net.sigmoids(net.end(net.layer(net.features[stride]), 1) for stride in strides)
    products = (net.op("Mul", *pair) for pair in zip(logits, aligned, strict=True))
    return net, [net.op("Sqrt", net.op("Add", each, 1e-9)) for each in products], sides


def picodet(path, form, size, classes=3, bins=8, levels=4, second_version=False):
    net, scores, sides = _distributions(size, (8, 16, 32, 64)[:levels], classes, bins, second_version)
    usual = net.rows(scores, classes) + net.rows(sides, 4 * bins)
    return net.save(path, form, usual, lambda: (net.from_distributions(sides, bins, 0.5), net.table(scores, classes)))


def nanodet(path, form, size, classes=3, plus=True):
    net, scores, sides = _distributions(size, (8, 16, 32, 64) if plus else (8, 16, 32), classes, 8)
    table = net.table([net.op("Concat", *pair, axis=1) for pair in zip(scores, sides, strict=True)], classes + 32)
    offset = 0 if plus else 0.5
    return net.save(path, form, [table], lambda: (net.from_distributions(sides, 8, offset), net.table(scores, classes)))
