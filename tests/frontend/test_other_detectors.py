"""Trained models from other projects compute in float what their own runtimes do."""

import shutil

import numpy as np
import onnx
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType

import yolith
from tests.frontend.onnx_models import run_onnxruntime
from tests.hardware.checks import run_exactly
from yolith import frontend
from yolith.frontend import onnx_import, tflite_import
from yolith.frontend.normalisation import from_statistics
from yolith.frontend.onnx_import.trunk import Trunk
from yolith.hardware.targets import TARGETS
from yolith.reference import floating
from yolith.vision.images import read_image
from yolith.vision.letterbox import float_input, network_input


def our_outputs(path, graph, pixels):
    """The file's outputs. Where the graph ends at the last convolutions, the file's own nodes compute the rest."""
    maps = floating.run(graph, float_input(pixels))
    values = {label: maps[name][None] for label, name in zip(graph.head.labels, graph.head.maps, strict=True)}
    model = onnx_import.prepared((tflite_import if path.suffix == ".tflite" else onnx_import).read_proto(path))
    if graph.head.labels == model.outputs:
        for label in graph.head.last_steps:
            values[label] = np.exp(values[label] - np.logaddexp.reduce(values[label], axis=1))
    else:
        trunk = Trunk(model, graph.size)
        for node in trunk.tail:
            values |= model.evaluate(node, model.constants | values)
    return [values[name].transpose(0, 2, 3, 1) if name in model.reordered else values[name] for name in model.outputs]


def litert_outputs(path, real):
    interpreter = Interpreter(str(path), experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES)
    interpreter.allocate_tensors()
    (source,) = interpreter.get_input_details()
    scale, zero_point = source["quantization"]
    interpreter.set_tensor(
        source["index"], (np.rint(real / scale + zero_point) if scale else real).astype(source["dtype"])[None]
    )
    interpreter.invoke()
    for output in interpreter.get_output_details():
        scale, zero_point = output["quantization"]
        yield (interpreter.get_tensor(output["index"]).astype(float) - zero_point) * (scale or 1)


def decibels(found, expected):
    return 10 * np.log10(np.square(expected).sum() / np.square(found - expected).sum())


@pytest.mark.parametrize(
    ("name", "mean", "std"),
    [
        ("yolox_nano", 0, 1),
        ("ultraface_rfb_320", 127, 128),
        ("retinaface_mobilenet", (104, 117, 123), 1),
        ("yunet_n_320", 0, 1),
        ("scrfd_500m_kps", 127.5, 128),
        ("picodet_s_320", (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)),
        pytest.param("road_segmentation", 0, 1, marks=pytest.mark.full_size),
    ],
)
def test_onnx_model_computes_what_onnx_runtime_does(name, mean, std, shared, assets):
    path = shared / f"models/others/{name}.onnx"
    graph = frontend.load(path, head="none", fed=from_statistics(mean, std))
    pixels, _ = network_input(graph, read_image(assets / "zidane.jpg"), graph.size)
    real = np.float32((pixels - np.array(mean)) / std)
    expected = run_onnxruntime(path, real if name == "road_segmentation" else real.transpose(2, 0, 1))
    for ours, theirs in zip(our_outputs(path, graph, pixels), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=2e-4 * abs(theirs).max())


@pytest.mark.parametrize("name", ["blazeface_128", "yolov8n_192"])
def test_int8_tflite_model_follows_litert(name, shared, assets):
    """LiteRT rounds every map to 8 bits, so the two differ by its rounding noise."""
    path = shared / f"models/others/{name}.tflite"
    graph = frontend.load(path, head="none")
    pixels, _ = network_input(graph, read_image(assets / "zidane.jpg"), graph.size)
    for ours, theirs in zip(our_outputs(path, graph, pixels), litert_outputs(path, pixels / 255), strict=True):
        assert decibels(ours, theirs) > 15


def smaller_segmenter(path, folder):
    """At 512x896 it takes too long to simulate. Its resizes have their sizes built in, so those are made for 64x128."""
    model = onnx.load(path)
    for each in model.graph.initializer:
        if each.data_type == onnx.TensorProto.INT64 and list(each.dims) == [2]:
            rows = onnx.numpy_helper.to_array(each)[0]
            each.CopyFrom(onnx.numpy_helper.from_array(np.array([rows // 8, rows // 4]), each.name))
    onnx.save(model, folder / "smaller.onnx")
    return folder / "smaller.onnx"


@pytest.mark.full_size
@pytest.mark.parametrize(
    ("name", "flags"),
    [
        *((f"{name}.tflite", {}) for name in ("blazeface_128", "yolov8n_192")),
        *((f"{name}.onnx", {}) for name in ("ultraface_rfb_320", "yunet_n_320", "yolox_nano")),
        ("picodet_s_320.onnx", {"head": "picodet"}),
        ("retinaface_mobilenet.onnx", {"head": "retinaface"}),
        ("scrfd_500m_kps.onnx", {"head": "scrfd"}),
        ("road_segmentation.onnx", {"head": "none", "mean": 0, "std": 1}),
    ],
)
def test_model_compiles_and_the_core_equals_the_reference_at_every_layer(name, flags, shared, assets, tmp_path):
    shutil.copy(assets / "bus.jpg", tmp_path)
    path = shared / "models/others" / name
    if name == "road_segmentation.onnx":
        path, flags = smaller_segmenter(path, tmp_path), flags | {"imgsz": (64, 128)}
    yolith.compile(path, tmp_path, **flags).save(tmp_path / "m.ylt")
    network = yolith.load(tmp_path / "m.ylt")
    pixels, _ = network_input(network.graph, read_image(assets / "zidane.jpg"), network.size)
    _, cycles = run_exactly(network.qgraph, pixels, TARGETS["z7100"])
    print(f"{name}: {cycles:,} cycles")


def test_model_that_swaps_its_channels_needs_no_layer_for_that(shared):
    path = shared / "faults/models/swapped_inside.onnx"
    graph, pixels = frontend.load(path, head="none"), np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    np.testing.assert_allclose(our_outputs(path, graph, pixels), run_onnxruntime(path, float_input(pixels)), atol=1e-4)
    assert len(graph.nodes) == 5
