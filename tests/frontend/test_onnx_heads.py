"""The head of an ONNX model is found by structure."""

import numpy as np
import onnx
import pytest

from tests.frontend.onnx_models import Builder, assert_imports_as_it_runs, run_onnxruntime
from yolith import frontend
from yolith.errors import UnsupportedModel
from yolith.reference import floating
from yolith.vision.boxes import decode

ANCHORS = (((5, 7), (11.5, 3)), ((20, 9), (14, 30)))


def anchor_logits(op, classes):
    fine = op("Relu", op.conv("x", 3, 8, 4, strides=[4, 4]))
    coarse = op("Relu", op.conv(fine, 8, 8, 2, strides=[2, 2]))
    return [op.conv(level, 8, 2 * (5 + classes)) for level in (fine, coarse)]


def decoded(op, classes, size=lambda op, x: op("Pow", op("Mul", op("Sigmoid", x), 2.0), 2.0)):
    """In the manner of YOLOv5 v6.0, which slices, and takes the half from the offset and not from the grid."""
    tables = []
    for logits, stride, anchors in zip(anchor_logits(op, classes), (4, 8), ANCHORS, strict=True):
        rows, columns = 16 // stride, 24 // stride
        cells = op("Transpose", op("Reshape", logits, [1, 2, -1, rows, columns]), perm=[0, 1, 3, 4, 2])
        xy, wh, scores = (op("Slice", cells, [start], [end], [4]) for start, end in ((0, 2), (2, 4), (4, 999)))
        grid = np.stack(np.meshgrid(range(columns), range(rows)), -1).astype(float)
        xy = op("Mul", op("Add", op("Sub", op("Mul", op("Sigmoid", xy), 2.0), 0.5), grid), float(stride))
        wh = op("Mul", size(op, wh), np.array(anchors, float).reshape(2, 1, 1, 2))
        tables.append(op("Reshape", op("Concat", xy, wh, op("Sigmoid", scores), axis=4), [1, -1, 5 + classes]))
    return op("Concat", *tables, axis=1)


@pytest.mark.parametrize("classes", [1, 2, 16, 80])
def test_anchors_and_classes_come_from_the_decoding(tmp_path, classes):
    op, names = Builder(), tuple(f"défaut '{index}'" for index in range(classes))
    graph = frontend.load(op.save(tmp_path / "m.onnx", [decoded(op, classes)], names=dict(enumerate(names))))
    assert (graph.head.strides, graph.head.anchors, graph.class_names) == ((4, 8), ANCHORS, names)


def test_classes_without_names_are_numbered(tmp_path):
    op = Builder()
    assert frontend.load(op.save(tmp_path / "m.onnx", [decoded(op, 3)])).class_names == ("0", "1", "2")


def test_another_kind_of_decoding_is_refused(tmp_path):
    op = Builder()
    with pytest.raises(UnsupportedModel, match="not decoded as a supported head"):
        frontend.load(op.save(tmp_path / "m.onnx", [decoded(op, 2, size=lambda op, x: op("Exp", x))]))


def test_bare_head_takes_its_anchors_from_metadata(tmp_path):
    op = Builder()
    outputs = anchor_logits(op, 4)
    with pytest.raises(UnsupportedModel, match="no anchors"):
        frontend.load(op.save(tmp_path / "m.onnx", outputs))
    graph = assert_imports_as_it_runs(op.save(tmp_path / "m.onnx", outputs, anchors=ANCHORS))
    assert (graph.head.anchors, len(graph.class_names)) == (ANCHORS, 4)


def test_bias_in_a_node_of_its_own_belongs_to_the_head(tmp_path):
    op = Builder()
    outputs = [op("Add", op.conv("x", 3, width), np.arange(width * 1.0).reshape(-1, 1, 1)) for width in (64, 2)]
    assert_imports_as_it_runs(op.save(tmp_path / "m.onnx", outputs))


def test_yolov5n_cut_at_its_last_convolutions_warns_of_its_anchors(shared, tmp_path, caplog):
    whole = shared / "models/yolov5n.onnx"
    ends = [f"/model.24/m.{level}/Conv_output_0" for level in range(3)]
    onnx.utils.extract_model(whole, tmp_path / "cut.onnx", ["images"], ends)
    graph = frontend.load(tmp_path / "cut.onnx")
    assert "usual anchors are assumed" in caplog.text
    assert graph.head == frontend.load(whole).head


def test_yolov5n_decodes_as_onnx_runtime_does(shared):
    path = shared / "models/yolov5n.onnx"
    graph, image = frontend.load(path), np.random.default_rng(0).random((3, 640, 640), np.float32)
    ours, (theirs,) = decode(graph.head, floating.run(graph, image), conf=-1), run_onnxruntime(path, image)[0]
    np.testing.assert_allclose(ours.corners[:, 2:], theirs[:, :2] + theirs[:, 2:4] / 2, atol=0.02)
    np.testing.assert_allclose(ours.scores, theirs[:, 4] * theirs[:, 5:].max(axis=1), atol=1e-5)
