"""MobileNets in the spellings that converters give them, against LiteRT and ONNX Runtime."""

import numpy as np
import pytest
import torch
import torchvision
from PIL import Image

from tests.frontend import onnx_models, tflite_models
from tests.frontend.tflite_models import RELU, RELU6, VALID, litert
from yolith import frontend
from yolith.compiler import check
from yolith.errors import UnsupportedModel, YolithError
from yolith.frontend.normalisation import from_statistics
from yolith.hardware.targets import TARGETS
from yolith.ir.scaling import dequantize
from yolith.quant import quantize
from yolith.quant.outline import outline
from yolith.reference import floating, integer
from yolith.vision.letterbox import float_input, integer_input, network_input

SIZE, CLASSES = (10, 13), 7
PIXELS = np.random.default_rng(1).integers(0, 256, (*SIZE, 3), np.uint8)
MEAN, STD = np.array([123.675, 116.28, 103.53]), np.array([58.395, 57.12, 57.375])
CENTRED = from_statistics(127.5, 127.5)


def scores(graph, pixels=PIXELS):
    return graph.head.class_scores(floating.run(graph, float_input(pixels)))


def tflite_mobilenet(path, storage="float32", keras=False, rescaling=False, size=SIZE):
    """As TensorFlow 1's converter spells it, or as Keras does."""
    add = tflite_models.Builder(size, storage)
    value = add.input
    if rescaling:
        value = add("MUL", [value, add.constant(1 / 127.5, "float32")], add.map(add.shape(value), None), "MulOptions")
        value = add("ADD", [add.constant(-1, "float32"), value], add.map(add.shape(value), None), "AddOptions")
    value = add.conv(value, 4, 3, 2)
    value = add.conv(value, 8, 3, depthwise=True, activation=0 if storage == "int8" else RELU)
    _, rows, columns, _ = add.shape(value)
    if keras:
        pads = add.constant([[0, 0], [0, 1], [0, 1], [0, 0]])
        value = add("PAD", [value, pads], add.map((1, rows + 1, columns + 1, 8), (0, 6)))
        value = add.conv(add.conv(value, 8, 3, 2, VALID, depthwise=True), 16, 1)
        value = add("MEAN", [value, add.constant([1, 2])], add.map((1, 16), (0, 6)), "ReducerOptions")
        filters = add.filters(value, (CLASSES, 16))
        value = add("FULLY_CONNECTED", [value, *filters], add.map((1, CLASSES), (-16, 16)), "FullyConnectedOptions")
    else:
        window = {"filterHeight": rows, "filterWidth": columns, "strideH": 2, "strideW": 2, "padding": VALID}
        value = add("AVERAGE_POOL_2D", [value], add.map((1, 1, 1, 8), (0, 6)), "Pool2DOptions", **window)
        value = add.conv(value, CLASSES, 1, activation=0, limits=(-16, 16))
        value = add("RESHAPE", [value, add.constant([1, CLASSES])], add.map((1, CLASSES), (-16, 16)))
    return add.save(path, add("SOFTMAX", [value], add.map((1, CLASSES), (0, 255 / 256)), "SoftmaxOptions", beta=1))


@pytest.mark.parametrize("keras", [False, True])
@pytest.mark.parametrize("storage", ["float32", "float16"])
def test_float_tflite_matches_litert(storage, keras, tmp_path):
    path = tflite_mobilenet(tmp_path / "model.tflite", storage, keras)
    np.testing.assert_allclose(scores(frontend.load(path, fed=CENTRED)), litert(path)(PIXELS / 127.5 - 1), rtol=1e-4)


@pytest.mark.parametrize("keras", [False, True])
def test_int8_tflite_with_scales_by_channel_follows_litert(keras, tmp_path):
    path = tflite_mobilenet(tmp_path / "model.tflite", "int8", keras)
    graph = frontend.load(path)
    assert graph.nodes[1].activation.kind == "relu6"  # which only the map's range says
    np.testing.assert_allclose(scores(graph), litert(path)(PIXELS - 128.0), atol=0.04)


def test_tflite_that_rescales_its_own_input(tmp_path, caplog):
    path = tflite_mobilenet(tmp_path / "model.tflite", keras=True, rescaling=True)
    np.testing.assert_allclose(scores(frontend.load(path)), litert(path)(PIXELS), rtol=1e-4)
    assert not caplog.text


def test_tflite_at_another_size_is_padded_and_pooled_for_that_size(tmp_path):
    graph = frontend.load(tflite_mobilenet(tmp_path / "other.tflite", size=(15, 20)), size=SIZE, fed=CENTRED)
    expected = litert(tflite_mobilenet(tmp_path / "model.tflite"))(PIXELS / 127.5 - 1)
    np.testing.assert_allclose(scores(graph), expected, rtol=1e-4)


@pytest.mark.parametrize("kept", [0, 3, 40, 1000])
def test_truncated_tflite_is_refused(kept, tmp_path):
    path = tflite_mobilenet(tmp_path / "model.tflite")
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(YolithError, match=r"model\.tflite: .*truncated"):
        frontend.load(path)


def test_tflite_that_cannot_be_run_says_why(tmp_path):
    add = tflite_models.Builder(SIZE)
    features = add.conv(add.input, 4, 3)
    features = add.conv(add("GELU", [features], add.map(add.shape(features), None)), 4, 1)
    with pytest.raises(UnsupportedModel, match=r"node gelu1 \(GELU\): GELU is not supported"):
        frontend.load(add.save(tmp_path / "model.tflite", features))


def torch_mobilenet(path, normalise=False, shape=(1, 3, *SIZE), last="Softmax"):
    add = onnx_models.Builder(shape=shape)
    value = add("Div", add("Sub", "x", MEAN[:, None, None] / 255), STD[:, None, None] / 255) if normalise else "x"
    value = add("Clip", add.conv(value, 3, 8, 3, strides=[2, 2], pads=[1] * 4), 0.0, 6.0)
    value = add("Relu", add("Conv", value, add.random.normal(size=(8, 1, 3, 3)) / 3, group=8, pads=[1] * 4))
    value = add("Flatten", add("GlobalAveragePool", value))
    value = add("Gemm", value, add.random.normal(size=(CLASSES, 8)), add.random.normal(size=CLASSES), transB=1)
    return add.save(path, [add(last, value)])


def keras_mobilenet(path, dense=False, rescaling=False):
    add = onnx_models.Builder(shape=("batch", *SIZE, 3))
    value = add("Add", add("Mul", "x", 1 / 127.5), -1.0) if rescaling else "x"
    value = add.conv(add("Transpose", value, perm=[0, 3, 1, 2]), 3, 8, 3, strides=[2, 2], auto_pad="SAME_UPPER")
    value = add("Mul", add("Transpose", value, perm=[0, 2, 3, 1]), add.random.uniform(0.5, 2, 8))
    value = add("Clip", add("Add", value, add.random.normal(size=(1, 1, 1, 8))), 0.0, 6.0)
    value = add("Transpose", add("Pad", value, [0, 0, 0, 0, 0, 1, 1, 0]), perm=[0, 3, 1, 2])
    value = add("Clip", add("Conv", value, add.random.normal(size=(8, 1, 3, 3)) / 3, group=8, strides=[2, 2]), 0.0, 6.0)
    if dense:
        value = add("ReduceMean", add("Transpose", value, perm=[0, 2, 3, 1]), axes=[1, 2], keepdims=0)
        value = add("MatMul", value, add.random.normal(size=(8, CLASSES)))
        value = add("Add", add.random.normal(size=CLASSES), value)
    else:
        value = add("Transpose", add.conv(add("GlobalAveragePool", value), 8, CLASSES), perm=[0, 2, 3, 1])
        value = add("Reshape", value, add("Concat", add("Slice", add("Shape", value), [0], [1]), [CLASSES], axis=0))
    return add.save(path, [add("Softmax", value)])


def assert_matches_onnxruntime(graph, path, fed):
    (expected,) = onnx_models.run_onnxruntime(path, fed.astype(np.float32))
    np.testing.assert_allclose(scores(graph), expected[0], rtol=1e-4)


@pytest.mark.parametrize("rescaling", [False, True])
@pytest.mark.parametrize("dense", [False, True])
def test_onnx_with_channels_last(dense, rescaling, tmp_path):
    path = keras_mobilenet(tmp_path / "model.onnx", dense, rescaling)
    graph = frontend.load(path, fed=None if rescaling else CENTRED)
    assert_matches_onnxruntime(graph, path, PIXELS if rescaling else PIXELS / 127.5 - 1)


@pytest.mark.parametrize("last", ["Softmax", "Sigmoid"])
def test_onnx_with_channels_first_and_any_size(last, tmp_path):
    path = torch_mobilenet(tmp_path / "model.onnx", shape=("batch", 3, "height", "width"), last=last)
    assert_matches_onnxruntime(frontend.load(path, size=SIZE, fed=CENTRED), path, PIXELS.transpose(2, 0, 1) / 127.5 - 1)


def test_mean_and_std_by_channel_are_exact_at_the_border(tmp_path):
    inside, outside = torch_mobilenet(tmp_path / "in.onnx", normalise=True), torch_mobilenet(tmp_path / "out.onnx")
    for graph in (frontend.load(inside), frontend.load(outside, fed=from_statistics(MEAN, STD))):
        assert_matches_onnxruntime(graph, inside, float_input(PIXELS))


@pytest.mark.parametrize(("mean", "std"), [(128, 128), (MEAN.round(), STD)])
def test_integer_layers_pad_with_the_mean(mean, std, tmp_path):
    graph = frontend.load(torch_mobilenet(tmp_path / "model.onnx"), fed=from_statistics(mean, std))
    qgraph = quantize(graph, [PIXELS], SIZE, "channel", 16, 16)
    assert len(qgraph.layers) == 4
    exact, rounded = floating.run(graph, float_input(PIXELS)), integer.run(qgraph, integer_input(PIXELS))
    for name in (layer.name for layer in qgraph.layers):
        np.testing.assert_allclose(dequantize(qgraph.maps[name], rounded[name]), exact[name], atol=0.003)


def test_a_mean_between_two_pixel_values_pads_with_the_nearer(tmp_path):
    graph = frontend.load(torch_mobilenet(tmp_path / "model.onnx"), fed=from_statistics(MEAN, STD))
    qgraph = quantize(graph, [PIXELS], SIZE, "channel", 16, 16)
    first = qgraph.layers[0]
    assert np.array_equal(np.add(first.pad_value, 128), MEAN.round())
    exact, rounded = floating.run(graph, float_input(PIXELS)), integer.run(qgraph, integer_input(PIXELS))
    errors = dequantize(qgraph.maps[first.name], rounded[first.name]) - exact[first.name]
    assert abs(errors[:, 1:-1, 1:-1]).max() < 0.003


@pytest.mark.parametrize(
    ("mean", "std", "cause"),
    [(1, None, "both"), ([1, 2], 3, "three"), (100, 0, "above zero"), (0.5, 0.5, "multiply those of 0..1 by 255")],
)
def test_bad_mean_or_std(mean, std, cause):
    with pytest.raises(YolithError, match=cause):
        from_statistics(mean, std)


def signed_classifier(path, last="Softmax", **metadata):
    add = onnx_models.Builder(shape=(1, 3, 16, 16))
    value = add("GlobalAveragePool", add("Relu", add.conv("x", 3, 8, 3, strides=[2, 2], pads=[1] * 4)))
    return add.save(path, [add(last, add("Flatten", add.conv(value, 8, 5)))], names=list("abcde"), **metadata)


@pytest.mark.parametrize("shape", [(16, 16), (37, 90), (61, 23), (9, 12)])
def test_ultralytics_classifier_gets_the_input_that_its_tool_gives_it(shape, tmp_path, caplog):
    from tests.frontend import ultralytics_models  # noqa: F401 - keeps the package offline

    # isort: split
    from ultralytics.data.augment import classify_transforms

    path = signed_classifier(tmp_path / "m.onnx", author="Ultralytics", task="classify", stride=1)
    graph, picture = frontend.load(path), np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    theirs, (ours, _) = (
        classify_transforms(16)(Image.fromarray(picture)).numpy(),
        network_input(graph, picture, (16, 16)),
    )
    np.testing.assert_allclose(float_input(ours), theirs, atol=1.01 / 255)
    np.testing.assert_allclose(scores(graph, ours), onnx_models.run_onnxruntime(path, theirs)[0][0], atol=1e-3)
    assert graph.class_names == tuple("abcde") and not caplog.text


def test_yolov5_classifier_gets_imagenet_s_statistics(tmp_path):
    path, pixels = signed_classifier(tmp_path / "m.onnx", stride=32), np.resize(PIXELS, (16, 16, 3))
    graph, fed = frontend.load(path), np.float32((pixels - MEAN) / STD).transpose(2, 0, 1)
    np.testing.assert_allclose(scores(graph, pixels), onnx_models.run_onnxruntime(path, fed)[0][0], rtol=1e-4)
    assert graph.framing.fit == "crop"


def test_five_pooled_outputs_are_a_box_only_on_request(tmp_path):
    with pytest.raises(UnsupportedModel, match="do not fit --head box"):
        frontend.load(signed_classifier(tmp_path / "m.onnx"), head="box")
    path = signed_classifier(tmp_path / "m.onnx", "Identity")
    assert [frontend.load(path, head=flag).head.flag for flag in (None, "box")] == ["classifier", "box"]


@pytest.mark.parametrize("name", ["resnet18", "resnet50", "mobilenet_v2", "mobilenet_v3_small", "mobilenet_v3_large"])
def test_torchvision_classifier_gets_the_input_of_its_own_preset(name, tmp_path):
    torch.save(torchvision.models.get_model(name, num_classes=3).eval(), tmp_path / "m.pt")
    graph, preset = frontend.load(tmp_path / "m.pt"), torchvision.models.get_model_weights(name).DEFAULT.transforms()
    picture = np.random.default_rng(0).integers(0, 256, (300, 411, 3), np.uint8)
    ours = (network_input(graph, picture, graph.size)[0] - np.array(graph.feed.mean)) / graph.feed.std
    np.testing.assert_allclose(ours.transpose(2, 0, 1), preset(Image.fromarray(picture)), atol=1.01 / 57)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_exported_torchvision_classifier_is_cropped_as_its_checkpoint_is(tmp_path):
    model = torchvision.models.mobilenet_v2(num_classes=3).eval()
    torch.save(model, tmp_path / "m.pt")
    torch.onnx.export(model, torch.zeros(1, 3, 32, 32), tmp_path / "m.onnx", dynamo=False)
    assert frontend.load(tmp_path / "m.onnx").framing == frontend.load(tmp_path / "m.pt").framing


@pytest.mark.parametrize(("target", "bits"), [("kv260", 8), ("z7020", 16)])
def test_average_of_2048_channels_fits_the_input_ring(target, bits, tmp_path):
    add = onnx_models.Builder(shape=(1, 3, 7, 7))
    path = add.save(tmp_path / "m.onnx", [add("GlobalAveragePool", add("Relu", add.conv("x", 3, 2048)))])
    graph = onnx_models.assert_imports_as_it_runs(path, head="none")
    check(outline(graph, (7, 7), bits), TARGETS[target])


@pytest.mark.parametrize(("storage", "fused"), [("float32", RELU), ("float32", RELU6), ("int8", RELU), ("int8", 0)])
def test_tflite_resnet_follows_litert(storage, fused, tmp_path):
    """Keras pads its pool with zeros, and a converter may leave the ReLU to a quantised sum's saturation."""
    add = tflite_models.Builder(SIZE, storage)
    value = add.conv(add.input, 8, 3)
    value = add("PAD", [value, add.constant([[0, 0], [1, 1], [1, 1], [0, 0]])], add.map((1, 12, 15, 8), (0, 6)))
    window = {"filterHeight": 3, "filterWidth": 3, "strideH": 2, "strideW": 2, "padding": VALID}
    value = add("MAX_POOL_2D", [value], add.map((1, 5, 7, 8), (0, 6)), "Pool2DOptions", **window)
    branch = add.conv(value, 8, 3, activation=0, limits=(-16, 16))
    value = add("ADD", [value, branch], add.map((1, 5, 7, 8), (0, 20)), "AddOptions", fusedActivationFunction=fused)
    value = add("MEAN", [value, add.constant([1, 2])], add.map((1, 8), (0, 20)), "ReducerOptions")
    path = add.save(tmp_path / "m.tflite", value)
    graph = frontend.load(path, fed=CENTRED, head="none")
    (ours,) = (floating.run(graph, float_input(PIXELS))[name].ravel() for name in graph.head.outputs)
    fed, tolerance = (PIXELS - 128.0, 0.15) if storage == "int8" else (PIXELS / 127.5 - 1, 1e-4)
    np.testing.assert_allclose(ours, litert(path)(fed), atol=tolerance)


def test_pool_that_is_global_only_at_the_exported_size_is_named_as_the_cause(tmp_path):
    add = onnx_models.Builder(shape=(1, 3, 8, 8))
    value = add.conv(add("AveragePool", add.conv("x", 3, 8), kernel_shape=[8, 8]), 8, CLASSES)
    with pytest.raises(UnsupportedModel, match="at 9x9 it does not end in an average over the whole map"):
        frontend.load(add.save(tmp_path / "m.onnx", [value]), size=(9, 9))
