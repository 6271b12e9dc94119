"""TFLite detectors in each way of storing their numbers, against LiteRT."""

import json
import zipfile

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.frontend.test_other_detectors import decibels
from tests.frontend.tflite_models import SAME, Builder, litert, table
from yolith import frontend
from yolith.frontend.normalisation import from_statistics
from yolith.reference import floating
from yolith.vision.letterbox import float_input

SIZE = (16, 24)
PIXELS = np.random.default_rng(0).integers(0, 256, (*SIZE, 3), np.uint8)
LOGITS = (-20, 20)


def detector(path, storage, output):
    """An anchor-free head whose decoding has been cut off. `output` chooses the one that LiteRT is asked for."""
    add = Builder(SIZE, storage)
    features = add.conv(add.conv(add.input, 8, 3, 2), 8, 3, 2, depthwise=True)
    outputs = [add.conv(features, width, 1, activation=0, limits=LOGITS) for width in (64, 2)]
    return add.save(path, *(outputs if output is None else [outputs[output]]))


@pytest.mark.parametrize(("storage", "floor"), [("float32", 100), ("float16", 100), ("int8", 25)])
def test_detector_follows_litert(storage, floor, tmp_path):
    fed = None if storage == "int8" else from_statistics(127.5, 127.5)
    graph = frontend.load(detector(tmp_path / "m.tflite", storage, None), fed=fed)
    assert (graph.head.flag, graph.head.strides) == ("dfl", (4,))
    maps = floating.run(graph, float_input(PIXELS))
    for index, name in enumerate(graph.head.outputs):
        run = litert(detector(tmp_path / "one.tflite", storage, index))
        expected = run(PIXELS - 128.0 if storage == "int8" else PIXELS / 127.5 - 1)
        assert decibels(maps[name].transpose(1, 2, 0).ravel(), expected) > floor


@pytest.mark.parametrize(("member", "write"), [("metadata.json", json.dumps), ("temp_meta.txt", str)])
def test_names_come_from_the_archive_that_ultralytics_appends(member, write, tmp_path):
    path = detector(tmp_path / "m.tflite", "float32", None)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr(member, write({"author": "Ultralytics", "imgsz": SIZE, "names": {0: "café", 1: "bus"}}))
    graph = frontend.load(path)
    assert (graph.class_names, graph.feed.range_basis) == (("café", "bus"), "exporter")


def test_sparse_weights_are_expanded_as_litert_does(tmp_path):
    """They are stored in blocks of two input channels, and the last axis lists the blocks that are not zero."""
    add = Builder(SIZE)
    features = add.conv(add.input, 8, 3)
    kept = add.random.random((5, 4)) < 0.5
    stored = add.tensor((5, 1, 1, 8), "float32", add.random.normal(size=2 * kept.sum()))
    listing = table(
        "DimensionMetadata",
        format=schema.DimensionType.SPARSE_CSR,
        arraySegmentsType=schema.SparseIndexVector.Int32Vector,
        arraySegments=table("Int32Vector", values=[0, *kept.sum(1).cumsum().tolist()]),
        arrayIndicesType=schema.SparseIndexVector.Uint8Vector,
        arrayIndices=table("Uint8Vector", values=kept.nonzero()[1].tolist()),
    )
    *outer, block = (table("DimensionMetadata", denseSize=size) for size in (5, 1, 1, 2))
    levels = {"traversalOrder": [0, 1, 2, 3, 4], "blockMap": [3], "dimMetadata": [*outer, listing, block]}
    add.tensors[stored].sparsity = table("SparsityParameters", **levels)
    inputs = [features, add("DENSIFY", [stored], add.map((5, 1, 1, 8), None)), add.constant([0] * 5, "float32")]
    output = add("CONV_2D", inputs, add.map((1, *SIZE, 5), None), "Conv2DOptions", padding=SAME, strideH=1, strideW=1)
    path = add.save(tmp_path / "m.tflite", output)
    graph = frontend.load(path, head="none")
    found = floating.run(graph, float_input(PIXELS))[graph.head.outputs[0]]
    np.testing.assert_allclose(found.transpose(1, 2, 0).ravel(), litert(path)(PIXELS / 255), atol=1e-4)
