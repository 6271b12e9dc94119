"""Each spelling of an operator imports as what ONNX Runtime computes, or is refused by name."""

import numpy as np
import onnx
import pytest

from tests.frontend.onnx_models import Builder, assert_imports_as_it_runs
from yolith import frontend
from yolith.errors import UnsupportedModel, YolithError
from yolith.ir.graph import Activation, Conv

NONE = np.zeros(0)
GAINS = np.linspace(0.5, 2, 8)
CORNERS = {"mode": "linear", "coordinate_transformation_mode": "align_corners"}
NEAREST = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.onnx"


def silu(op, x):
    return op("Mul", op("Sigmoid", x), x)


def batch_norm(op, x):
    return op("BatchNormalization", x, GAINS, GAINS - 1, 1 - GAINS, GAINS[::-1], epsilon=1e-3)


@pytest.mark.parametrize(
    ("middle", "expected"),
    [
        (silu, Activation("silu")),
        (lambda op, x: silu(op, batch_norm(op, x)), Activation("silu")),
        (lambda op, x: op("Relu", op("Sub", GAINS.reshape(8, 1, 1), op("Div", x, GAINS.reshape(8, 1, 1)))), None),
        (lambda op, x: op("Relu", op("Add", op("Mul", GAINS.reshape(8, 1, 1), x), GAINS.reshape(1, 8, 1, 1))), None),
        (lambda op, x: op("Sigmoid", x), Activation("sigmoid")),
        (lambda op, x: op("Clip", x, 0.0), Activation("relu")),
        (lambda op, x: op("Clip", x, 0.0, 6.0), Activation("relu6")),
        (lambda op, x: op("LeakyRelu", x, alpha=0.375), Activation("leaky", 0.375)),
        (lambda op, x: op("LeakyRelu", x, alpha=2**-12), Activation("leaky", 2**-12)),
        (lambda op, x: op("PRelu", x, [0.25]), Activation("leaky", 0.25)),
        (lambda op, x: op("Max", x, op("Mul", x, 0.125)), Activation("leaky", 0.125)),
        (lambda op, x: op("HardSwish", x), Activation("hardswish")),
        (lambda op, x: op("Mul", x, op("HardSigmoid", x, alpha=1 / 6)), Activation("hardswish")),
        (lambda op, x: op("Div", op("Mul", x, op("Clip", op("Add", x, 3.0), 0.0, 6.0)), 6.0), Activation("hardswish")),
        (lambda op, x: op("Mul", x, 0.5), Activation()),
    ],
)
def test_scaling_and_activation_fold_into_the_convolution(path, middle, expected):
    graph = assert_imports_as_it_runs(Builder().around(path, middle))
    assert len(graph.nodes) == 3
    assert graph.nodes[0].activation == (expected or Activation("relu"))


@pytest.mark.parametrize(
    ("opset", "middle"),
    [
        (17, lambda op, x: op("GlobalAveragePool", x)),
        (17, lambda op, x: op("AveragePool", x, kernel_shape=[6, 9], strides=[6, 9])),
        (17, lambda op, x: op("ReduceMean", x, axes=[2, 3])),
        (18, lambda op, x: op("ReduceMean", x, [-1, -2])),
        (17, lambda op, x: op("Reshape", op("ReduceMean", x, axes=[2, 3], keepdims=0), [1, -1, 1, 1])),
    ],
)
def test_global_pooling_is_a_depthwise_convolution(path, opset, middle):
    graph = assert_imports_as_it_runs(Builder(opset, (1, 3, 6, 9)).around(path, middle))
    pool = graph.nodes[1]
    assert isinstance(pool, Conv) and (pool.groups, pool.weight.shape, pool.stride) == (8, (8, 1, 6, 9), 1)


def resize_to_computed_size(op, x):
    shape = op("Shape", x)
    doubled = op("Cast", op("Floor", op("Mul", op("Cast", op("Slice", shape, [2], [4]), to=1), 2.0)), to=7)
    return op("Resize", x, NONE, NONE, op("Concat", op("Slice", shape, [0], [2]), doubled, axis=0), **NEAREST)


@pytest.mark.parametrize(
    ("opset", "middle"),
    [
        *((opset, lambda op, x: op("Resize", x, NONE, [1.0, 1, 2, 2], **NEAREST)) for opset in range(11, 20)),
        (7, lambda op, x: op("Upsample", x, scales=[1.0, 1, 2, 2])),
        (9, lambda op, x: op("Upsample", x, [1.0, 1, 4, 4], mode="linear")),
        (11, lambda op, x: op("Resize", x, NONE, [1.0, 1, 2, 2], mode="linear", **NEAREST)),
        (13, lambda op, x: op("Resize", x, "", "", [1, 8, 31, 47], **CORNERS)),
        (13, lambda op, x: op("Resize", x, "", "", [1, 8, 31, 48], **NEAREST)),
        (13, lambda op, x: op("Resize", x, "", [1.0, 1, 0.5, 0.5], **NEAREST)),
        (13, lambda op, x: op("Resize", op("GlobalAveragePool", x), "", "", [1, 8, 5, 19], **CORNERS)),
        (9, lambda op, x: op("Upsample", x, [1.0, 1, 2, 2])),
        (10, lambda op, x: op("Resize", x, [1.0, 1, 2, 2])),
        (11, lambda op, x: op("Resize", x, [0.0, 0, 0, 0, 1, 1, 1, 1], [1.0, 1, 2, 2])),
        (11, resize_to_computed_size),
        (13, lambda op, x: op("Resize", x, "", "", [1, 8, 32, 48], coordinate_transformation_mode="align_corners")),
        (13, lambda op, x: op("Resize", x, "", [1.0, 1, 4, 4])),
        (13, lambda op, x: op("Resize", x, "", [1.0, 1, 8, 8], **NEAREST)),
        (18, lambda op, x: op("Resize", x, "", [2.0, 2], axes=[2, 3])),
        (19, lambda op, x: op("Resize", x, "", op("Concat", [1.0, 1], op("Add", [1.0, 1], 1.0), axis=0))),
    ],
)
def test_resize(path, opset, middle):
    assert_imports_as_it_runs(Builder(opset).around(path, middle))


def focus_by_reshaping(op, x):
    phases = op("Transpose", op("Reshape", x, [1, 8, 8, 2, 12, 2]), perm=[0, 5, 3, 1, 2, 4])
    return op.conv(op("Reshape", phases, [1, 32, 8, 12]), 32, 8, 3, pads=[1] * 4)


def focus(op, x):
    rows = [op("Slice", x, [start], [2**62], [2], [2]) for start in (0, 1)]
    phases = [op("Slice", each, [start], [2**62], [3], [2]) for start in (0, 1) for each in rows]
    return op.conv(op("Concat", *phases, axis=1), 32, 8, 3, pads=[1] * 4)


@pytest.mark.parametrize(
    "middle",
    [
        focus,
        focus_by_reshaping,
        lambda op, x: op.conv(op("SpaceToDepth", x, blocksize=2), 32, 8, 3, strides=[2, 2]),
        lambda op, x: op("DepthToSpace", op.conv(x, 8, 32), blocksize=2),
        lambda op, x: op("Gather", x, [7, 0, 0, 3, 2, 5, 1, 6], axis=1),
        lambda op, x: op.conv(op("Slice", x, [-1], [-99], [1], [-1]), 1, 8, 3, group=8),
        lambda op, x: op("Sub", x, op.conv(x, 8, 8)),
        lambda op, x: op("Sum", x, op.conv(x, 8, 8), op.conv(x, 8, 8, 3, pads=[1] * 4)),
        lambda op, x: op("Mul", x, op("HardSigmoid", x)),
        lambda op, x: op("Add", op("Relu", x), op("Mul", op("Relu", op("Neg", x)), -GAINS.reshape(8, 1, 1))),
        lambda op, x: op("Relu", op.conv(x, 8, 8, 3, dilations=[14, 2], strides=[2, 2], pads=[14, 2, 13, 1])),
        lambda op, x: op("AveragePool", x, kernel_shape=[3, 2], strides=[2, 2], pads=[1, 0, 1, 1]),
        lambda op, x: op("Relu", op("Pad", x, [0, 0, 1, 2, 0, 0, 0, 1])),
        lambda op, x: op("MaxPool", op("Pad", x, [0, 0, 1, 1] * 2), kernel_shape=[3, 3]),
        lambda op, x: op("Add", x, op.conv(op("Div", "x", 2.0), 3, 8)),
        lambda op, x: op("Add", silu(op, x), silu(op, op.conv(silu(op, x), 8, 8))),
        lambda op, x: op("Concat", *op("Split", silu(op, x), [3, 5], axis=1, outputs=2)[::-1], axis=1),
        lambda op, x: op("Concat", op("Slice", x, [-2], [99], [1]), op("Slice", x, [0], [6], [1]), axis=-3),
        lambda op, x: op.conv(x, 8, 8, 3, strides=[2, 2], auto_pad="SAME_UPPER"),
        lambda op, x: op.conv(x, 8, 8, 3, strides=[2, 2], auto_pad="SAME_LOWER"),
        lambda op, x: op.conv(x, 1, 8, 3, group=8, pads=[0, 1, 2, 0]),
        lambda op, x: op.conv(op("Pad", x, [0, 0, 1, 0, 0, 0, 0, 2]), 8, 8, 3),
        lambda op, x: op("MaxPool", x, kernel_shape=[2, 2], pads=[0, 0, 1, 1]),
        lambda op, x: op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], ceil_mode=1),
        lambda op, x: op("MaxPool", op("Pad", x, [0, 0, 0, 0, 0, 0, 1, 1], -np.inf), kernel_shape=[2, 2]),
        lambda op, x: op("AveragePool", x, kernel_shape=[3, 3], pads=[1] * 4, count_include_pad=1),
        lambda op, x: op("Dropout", op("Identity", x)),
        lambda op, x: op("Add", *[op("Relu", x)] * 2),
        lambda op, x: silu(op, op("Add", *[silu(op, x)] * 2)),
        lambda op, x: op("Add", x, silu(op, x)),
        lambda op, x: op("Mul", op("Relu", x), 2.0),
        lambda op, x: op("Sub", 1.0, op("Div", silu(op, x), 3.0)),
        lambda op, x: silu(op, op("Add", op("Mul", x, 1.5), 1.0)),
        lambda op, x: op("Sigmoid", op("Mul", op("Relu", x), -2.0)),
        lambda op, x: op("Add", x, op("Mul", op("Relu", x), 0.2)),
        lambda op, x: op("Add", x, op("Mul", silu(op, x), 0.2)),
        lambda op, x: op("Mul", op("Mul", op("Sigmoid", x), 2.0), GAINS.reshape(8, 1, 1)),
        lambda op, x: op("Concat", *op("Split", op("Mul", silu(op, x), 2.0), [3, 5], axis=1, outputs=2)[::-1], axis=1),
        lambda op, x: op("MaxPool", op("Pad", op("Relu", x), [0, 0, 1, 1] * 2), kernel_shape=[3, 3]),
        lambda op, x: op("Add", *[op("MaxPool", x, kernel_shape=[2, 2])] * 2),
        lambda op, x: op("Relu", batch_norm(op, op("Relu", x))),
        lambda op, x: op("Mul", op("Relu", x), GAINS.reshape(8, 1, 1)),
        lambda op, x: op.conv(op("Slice", op.conv(x, 1, 8, 3, group=8), [2], [6], [1]), 4, 8),
    ],
)
def test_layers(path, middle):
    assert_imports_as_it_runs(Builder().around(path, middle))


def test_grey_input_of_any_batch_and_size(path):
    graph = assert_imports_as_it_runs(Builder(shape=("n", 1, "h", "w")).around(path, silu), (10, 14))
    assert (graph.channels, graph.size) == (1, None)


@pytest.mark.parametrize(
    ("middle", "message"),
    [
        (lambda op, x: op("Erf", x, name="culprit"), "not supported before the head"),
        (lambda op, x: op("Clip", x, 0.0, 20.0, name="culprit"), "none of SiLU"),
        (lambda op, x: op("Max", x, GAINS.reshape(8, 1, 1), name="culprit"), "one number"),
        (lambda op, x: op("Div", x, op.conv(x, 8, 8), name="culprit"), "added, subtracted or multiplied"),
        (lambda op, x: op("Add", x, op("GlobalAveragePool", x), name="culprit"), "must be the same"),
        (lambda op, x: op.conv(x, 8, 8, 3, dilations=[18, 18], pads=[18] * 4, name="culprit"), "dilations"),
        (lambda op, x: op("Resize", x, "", [1.0, 1, 2, 2], mode="cubic", name="culprit"), "cubic"),
        (lambda op, x: op("Resize", x, "", [1.0, 1, 2, 2], name="culprit", **CORNERS), "align_corners"),
        (lambda op, x: op("Resize", x, "", [1.0, 1, 3, 3], name="culprit"), "3x3"),
        (
            lambda op, x: op(
                "Resize", x, "", [1.0, 1, 4, 4], coordinate_transformation_mode="asymmetric", name="culprit"
            ),
            "shift",
        ),
        (lambda op, x: op("Resize", x, "", [1.0, 1, 2, 2], nearest_mode="floor", name="culprit"), "shift"),
        (lambda op, x: op("Concat", x, x, axis=2, name="culprit"), "channels"),
        (lambda op, x: op("Reshape", x, [1, 8, 24, 16], name="culprit"), "shape"),
        (lambda op, x: op("Slice", x, [0], [8], [2], name="culprit"), "Focus"),
        (lambda op, x: op.conv(op("Pad", x, [0, 0, 1, 1] * 2, 1.0, name="culprit"), 8, 8, 3), "pads with 1"),
    ],
)
def test_unsupported_node_is_refused_by_name(path, middle, message):
    with pytest.raises(UnsupportedModel, match=f"node culprit .*{message}"):
        frontend.load(Builder().around(path, middle))


def test_convolution_with_its_channels_last_is_refused(path):
    with pytest.raises(UnsupportedModel, match="channels last"):
        frontend.load(Builder(shape=(1, 16, 24, 3)).around(path, silu))


@pytest.mark.parametrize("keep", [0, 1, 500])
def test_truncated_file_is_refused(path, keep):
    path.write_bytes(Builder().around(path, silu).read_bytes()[:keep])
    with pytest.raises(YolithError, match="not an ONNX model"):
        frontend.load(path)


def test_weights_in_a_second_file(path):
    onnx.save(onnx.load(Builder().around(path, silu)), path, save_as_external_data=True, location="weights")
    assert_imports_as_it_runs(path)
    (path.parent / "weights").unlink()
    with pytest.raises(YolithError, match="another file"):
        frontend.load(path)
