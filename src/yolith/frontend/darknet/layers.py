"""Translates the sections of a cfg into a draft. A node's name ends in Darknet's number for its layer."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from yolith.errors import UnsupportedModel, YolithError
from yolith.frontend.darknet.cfg import Section
from yolith.frontend.darknet.weights import Filters, Weights
from yolith.frontend.normalisation import UNIT
from yolith.frontend.passes import obstacles, steps
from yolith.frontend.passes.draft import Draft, DraftNode
from yolith.frontend.passes.steps import Activate, BatchNorm, Channels, Resize
from yolith.hardware.limits import MAX_KERNEL
from yolith.heads import stock
from yolith.heads.description import named
from yolith.ir.framing import Framing
from yolith.ir.graph import IMAGE, Activation, Add, Concat, Conv, MaxPool, Padding, Reorg

_UNREAD: NDArray[Any] = np.empty(0)  # holds the place of weights until their file is read
_ADVICE = "docs/models.md lists what a cfg may hold. Train the network again without the rest"
_ACTIVATIONS = {
    "linear": Activation(),
    "leaky": Activation("leaky", 0.1),
    "relu": Activation("relu"),
    "relu6": Activation("relu6"),
    "logistic": Activation("sigmoid"),
    "mish": Activation("mish"),
    "swish": Activation("silu"),
}


class _Map(NamedTuple):
    name: str
    channels: int
    stride: float  # how many of the input's pixels one of its pixels spans


class _Level(NamedTuple):
    output: str
    stride: int
    anchors: tuple[tuple[float, float], ...]
    centre_span: float
    classes: int
    softmax: bool


class Layers:
    def __init__(self, sections: list[Section]) -> None:
        net, *layers = sections
        self.size = net.integer("height"), net.integer("width")
        self.channels = net.integer("channels")
        self._letter_box = net.flag("letter_box")
        if self.channels not in (1, 3):
            raise UnsupportedModel(f"{net}: channels={self.channels}; a picture has 1 or 3")
        self.filters: dict[str, Filters] = {}  # in the order of the weights file
        self._nodes: list[DraftNode] = []
        self._maps: list[_Map | None] = []  # the output of each layer; a head has none
        self._levels: list[_Level] = []
        self._unsupported: list[str] = []
        for section in layers:
            self._maps.append(self._translate(section))
        if self._unsupported:
            raise obstacles.refusal([*self._unsupported, *obstacles.beyond_the_engines(self._nodes)], _ADVICE)
        if not self._levels:
            raise UnsupportedModel("has no [region] or [yolo] section, so it is not a detector, or it is truncated")

    def draft(self, file: Weights) -> Draft:
        weights = file.convolutions

        def filled_conv(conv: Conv) -> Conv:
            return replace(conv, weight=weights[conv.name].weight, bias=weights[conv.name].bias)

        def filled(node: DraftNode) -> DraftNode:
            if isinstance(node, BatchNorm):
                return BatchNorm(node.name, node.inputs, *weights[node.inputs[0]].norm)
            if isinstance(node, steps.Dilated):
                return replace(node, conv=filled_conv(node.conv))
            return filled_conv(node) if isinstance(node, Conv) else node

        nodes = tuple(map(filled, self._nodes))
        outputs, strides, anchors, spans, classes, softmax = zip(*self._levels, strict=True)
        head = stock.anchored("region" if softmax[0] else "darknet", outputs, strides, anchors, classes[0], spans)
        usual = named()[head.name][0].framing or Framing()
        # The original always letterboxes a picture. The fork stretches it, unless the cfg says otherwise.
        framing = replace(usual, fit="stretch") if file.forked and not self._letter_box else usual
        return Draft(self.channels, nodes, head, tuple(map(str, range(classes[0]))), self.size, framing, UNIT)

    def _translate(self, section: Section) -> _Map | None:
        """After a section that is not supported, shapes are guesses, so only other such sections are reported."""
        try:
            if section.kind not in _TRANSLATORS:
                raise UnsupportedModel(f"{section}: [{section.kind}] is not supported")
            return _TRANSLATORS[section.kind](self, section)
        except UnsupportedModel as reason:
            self._unsupported.append(str(reason))
        except YolithError:
            if not self._unsupported:
                raise
        last = next(filter(None, reversed(self._maps)), _Map(IMAGE, self.channels, 1))
        return _Map(last.name, section.integer("filters", last.channels), last.stride * section.integer("stride", 1))

    def _name(self, kind: str) -> str:
        return f"{kind}{len(self._maps)}"

    def _source(self, section: Section, index: int = -1) -> _Map:
        """A negative index counts back from this layer."""
        if index == -1 and not self._maps:
            return _Map(IMAGE, self.channels, 1)
        if not -len(self._maps) <= index < len(self._maps):
            raise YolithError(f"{section}: reads layer {index}, and only {len(self._maps)} come before it")
        if (source := self._maps[index]) is None:
            raise UnsupportedModel(f"{section}: reads a head's output, which only the host has")
        return source

    def _emit(self, node: DraftNode, channels: int, stride: float) -> _Map:
        self._nodes.append(node)
        return _Map(node.name, channels, stride)

    def _activated(self, name: str, source: _Map, activation: Activation) -> _Map:
        if activation == Activation():
            return source
        return self._emit(Activate(name, (source.name,), activation), *source[1:])

    def _convolutional(self, section: Section) -> _Map:
        source = self._source(section)
        filters, size, stride, groups = (section.integer(key, 1) for key in ("filters", "size", "stride", "groups"))
        section.require(stride_x=stride, stride_y=stride, antialiasing=0, binary=0, xnor=0, flipped=0)
        section.require(dontload=0, dontloadscales=0, coordconv=0)
        if "share_index" in section.options:
            raise UnsupportedModel(f"{section}: share_index is not supported")
        if source.channels % groups or filters % groups:
            raise YolithError(f"{section}: groups={groups} must divide {source.channels} inputs and {filters} filters")
        dilation = section.integer("dilation", 1) if size > 1 else 1  # Darknet multiplies the padding by it too
        if dilation >= MAX_KERNEL:
            raise UnsupportedModel(f"{section}: dilation={dilation}; up to {MAX_KERNEL - 1} is supported")
        padding = Padding(
            *[dilation * (size // 2 if section.flag("pad") else section.integer("padding", 0, least=0))] * 4
        )
        name, activation = self._name("conv"), _activation(section, "logistic")
        self.filters[name] = Filters((filters, source.channels // groups, size, size), section.flag("batch_normalize"))
        unread = np.broadcast_to(np.float32(0), self.filters[name].shape)
        conv = Conv(name, (source.name,), unread, _UNREAD, stride, padding, groups, Activation())
        output = self._emit(steps.dilated(conv, (dilation, dilation)), filters, source.stride * stride)
        if self.filters[name].batch_norm:
            output = self._emit(BatchNorm(f"{name}.norm", (name,), _UNREAD, _UNREAD, _UNREAD, _UNREAD), *output[1:])
        return self._activated(f"{name}.activation", output, activation)

    def _pool(self, section: Section) -> _Map:
        """`padding` counts both sides, and the far side takes the odd pixel."""
        source, stride = self._source(section), section.integer("stride", 1)
        section.require(stride_x=stride, stride_y=stride, maxpool_depth=0, antialiasing=0)
        size = section.integer("size", stride)
        total = section.integer("padding", size - 1, least=0)
        before, after = total // 2, total - total // 2
        name, padding = self._name("pool"), Padding(before, before, after, after)
        pool: DraftNode = MaxPool(name, (source.name,), size, stride, padding)
        if section.kind == "local_avgpool":  # its padding does not count as pixels
            pool = steps.AveragePool(
                name, (source.name,), (size, size), stride, padding, Padding(), origin=str(section)
            )
        return self._emit(pool, source.channels, source.stride * stride)

    def _avgpool(self, section: Section) -> _Map:
        source = self._source(section)
        return self._emit(steps.GlobalAverage(self._name("mean"), (source.name,)), source.channels, math.inf)

    def _gate(self, section: Section) -> _Map:
        """Multiplies the layer `from` by the last one.

        That has the same shape for `sam`. For `scale_channels` it has one pixel, or with `scale_wh` one channel.
        """
        factors, source = self._source(section), self._source(section, section.numbers("from", int)[0])
        step = steps.Multiply(self._name("gate"), (source.name, factors.name), origin=str(section))
        return self._activated(self._name("copy"), self._emit(step, *source[1:]), _activation(section, "linear"))

    def _route(self, section: Section) -> _Map:
        sources = [self._source(section, index) for index in section.numbers("layers", int)]
        if len({source.stride for source in sources}) > 1:
            raise YolithError(f"{section}: joins maps of different sizes")
        joined = sources[0]
        if len(sources) > 1:
            concat = Concat(self._name("route"), tuple(source.name for source in sources))
            joined = self._emit(concat, sum(source.channels for source in sources), joined.stride)
        groups, group = section.integer("groups", 1), section.integer("group_id", 0, least=0)
        if groups == 1:
            return joined
        if group >= groups or any(source.channels % groups for source in sources):
            raise YolithError(f"{section}: its layers have no group {group} of {groups} equal ones")
        kept = np.concatenate([np.arange(source.channels) * groups // source.channels == group for source in sources])
        step = Channels(self._name("copy"), (joined.name,), np.flatnonzero(kept).tolist(), copied=True)
        return self._emit(step, len(step.kept), joined.stride)

    def _shortcut(self, section: Section) -> _Map:
        first, (second, *more) = self._source(section), [self._source(section, i) for i in section.numbers("from", int)]
        section.require(alpha=1, beta=1)
        if more or section.options.get("weights_type", "none") != "none" or first.stride != second.stride:
            raise UnsupportedModel(f"{section}: only the plain sum of two maps of one size is supported")
        if second.channels != first.channels:  # Darknet adds the channels that both have
            order = tuple(index if index < second.channels else None for index in range(first.channels))
            second = self._emit(steps.Shuffle(self._name("fitted"), (second.name,), order), *first[1:])
        total = self._emit(Add(self._name("shortcut"), (first.name, second.name)), first.channels, first.stride)
        return self._activated(self._name("copy"), total, _activation(section, "linear"))

    def _reorg(self, section: Section) -> _Map:
        source, stride = self._source(section), section.integer("stride", 1)
        section.require(reverse=0, flatten=0, extra=0)
        reorg = Reorg(self._name("reorg"), (source.name,), stride)
        return self._emit(reorg, source.channels * stride**2, source.stride * stride)

    def _upsample(self, section: Section) -> _Map:
        source, factor = self._source(section), section.integer("stride", 2)
        section.require(scale=1)
        step = Resize(self._name("upsample"), (source.name,), (factor, factor), origin=str(section))
        return self._emit(step, source.channels, source.stride / factor)

    def _region(self, section: Section) -> None:
        """A region layer's anchors are measured in cells, not in pixels."""
        section.require(coords=4, background=0)
        if "tree" in section.options:
            raise UnsupportedModel(f"{section}: a tree of classes is not supported")
        self._add_level(section, _anchors(section) * self._source(section).stride, 1.0, section.flag("softmax"))

    def _yolo(self, section: Section) -> None:
        section.require(new_coords=0)
        anchors = _anchors(section)
        mask = section.numbers("mask", int, list(range(len(anchors))))
        if not 0 <= min(mask) <= max(mask) < len(anchors):
            raise YolithError(f"{section}: mask={section.options['mask']}, and there are {len(anchors)} anchors")
        self._add_level(section, anchors[mask], section.numbers("scale_x_y", float, [1.0])[0], softmax=False)

    def _add_level(self, section: Section, anchors: NDArray[np.float64], centre_span: float, softmax: bool) -> None:
        source, classes = self._source(section), section.integer("classes", 20)
        if source.channels != (needed := len(anchors) * (5 + classes)):
            raise YolithError(
                f"{section}: {len(anchors)} anchors and classes={classes} need filters={needed} in the layer before, "
                f"which has {source.channels}"
            )
        if not 1 <= source.stride < math.inf or any(
            (level.classes, level.softmax) != (classes, softmax) for level in self._levels
        ):
            raise UnsupportedModel(f"{section}: all heads must have the same classes, and cells of a pixel or more")
        sizes = tuple((width, height) for width, height in anchors.tolist())
        self._levels.append(_Level(source.name, int(source.stride), sizes, centre_span, classes, softmax))


_TRANSLATORS: dict[str, Callable[[Layers, Section], _Map | None]] = {
    "convolutional": Layers._convolutional,
    "maxpool": Layers._pool,
    "local_avgpool": Layers._pool,
    "avgpool": Layers._avgpool,
    "scale_channels": Layers._gate,
    "sam": Layers._gate,
    "route": Layers._route,
    "reorg": Layers._reorg,
    "shortcut": Layers._shortcut,
    "upsample": Layers._upsample,
    "dropout": Layers._source,
    "region": Layers._region,
    "yolo": Layers._yolo,
}


def _activation(section: Section, default: str) -> Activation:
    name = section.options.get("activation", default)
    if name not in _ACTIVATIONS:
        raise UnsupportedModel(f"{section}: activation={name}; these are supported: {', '.join(_ACTIVATIONS)}")
    return _ACTIVATIONS[name]


def _anchors(section: Section) -> NDArray[np.float64]:
    count, sizes = section.integer("num", 1), section.numbers("anchors", float)
    if len(sizes) < 2 * count:
        raise YolithError(f"{section}: num={count} needs {2 * count} numbers in anchors, which has {len(sizes)}")
    return np.reshape(sizes[: 2 * count], (count, 2))
