"""The head of an ONNX model is found by structure."""

import re

import numpy as np
import onnx
import pytest

from tests.frontend.onnx_models import Builder, assert_imports_as_it_runs, run_onnxruntime
from yolith import frontend
from yolith.errors import UnsupportedModel, YolithError
from yolith.heads.recognition import flags
from yolith.reference import floating

ANCHORS = (((5, 7), (11.5, 3)), ((20, 9), (14, 30)))


def anchors_of(graph):
    return tuple(level.anchors for level in graph.head.levels)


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
    assert (graph.head.strides, anchors_of(graph), graph.class_names) == ((4, 8), ANCHORS, names)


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
    graph = assert_imports_as_it_runs(op.save(tmp_path / "m.onnx", outputs, anchors=ANCHORS), head="yolov5")
    assert (anchors_of(graph), len(graph.class_names)) == (ANCHORS, 4)


def test_bias_in_a_node_of_its_own_belongs_to_the_head(tmp_path):
    op = Builder()
    outputs = [op("Add", op.conv("x", 3, width), np.arange(width * 1.0).reshape(-1, 1, 1)) for width in (64, 2)]
    assert_imports_as_it_runs(op.save(tmp_path / "m.onnx", outputs))


def test_yolov5n_cut_at_its_last_convolutions_needs_its_anchors(shared, tmp_path):
    whole = shared / "models/yolov5n.onnx"
    ends = [f"/model.24/m.{level}/Conv_output_0" for level in range(3)]
    onnx.utils.extract_model(whole, tmp_path / "cut.onnx", ["images"], ends)
    with pytest.raises(UnsupportedModel, match="--anchors yolov5"):
        frontend.load(tmp_path / "cut.onnx")
    assert frontend.load(tmp_path / "cut.onnx", anchors="yolov5").head == frontend.load(whole).head


def test_yolov5n_decodes_as_onnx_runtime_does(shared):
    path = shared / "models/yolov5n.onnx"
    graph, image = frontend.load(path), np.random.default_rng(0).random((3, 640, 640), np.float32)
    ours, (theirs,) = graph.head.decode(floating.run(graph, image), conf=-1), run_onnxruntime(path, image)[0]
    np.testing.assert_allclose(ours.corners[:, 2:], theirs[:, :2] + theirs[:, 2:4] / 2, atol=0.02)
    np.testing.assert_allclose(ours.scores, theirs[:, 4] * theirs[:, 5:].max(axis=1), atol=1e-5)


def anchor_free(path, sides, classes, squash=False, **metadata):
    op = Builder()
    boxes, scores = op.conv("x", 3, sides), op.conv("x", 3, classes)
    return op.save(path / "m.onnx", [boxes, op("Sigmoid", scores) if squash else scores], **metadata)


@pytest.mark.parametrize(
    ("sides", "classes", "evidence", "flag"),
    [
        (64, 80, {}, None),
        (64, 4, {"squash": True}, None),
        (64, 4, {"names": list("abcd")}, None),
        (64, 64, {"squash": True}, None),
        (32, 3, {"author": "Ultralytics", "names": list("abc")}, None),
        (64, 4, {}, "dfl"),
        (64, 64, {}, "dfl"),
        (32, 3, {}, "dfl"),
        (4, 80, {}, "ltrb"),
        (4, 80, {"squash": True}, "ltrb"),
        (4, 64, {}, "ltrb"),
        (4, 64, {"squash": True}, "ltrb"),
    ],
)
def test_bare_anchor_free_head_is_certain_or_needs_its_flag(tmp_path, sides, classes, evidence, flag):
    path = anchor_free(tmp_path, sides, classes, **evidence)
    if flag:
        with pytest.raises(UnsupportedModel, match=f"do not show which head.*--head {flag} "):
            frontend.load(path)
    graph = frontend.load(path, head=flag)
    assert (graph.head.outputs[0], graph.head.coding.box.bins, len(graph.class_names)) == ("v0.0", sides // 4, classes)


def test_plain_distances_decode_from_the_cell_s_centre(tmp_path):
    head = frontend.load(anchor_free(tmp_path, 4, 2), head="ltrb").head
    outputs = dict(
        zip(head.outputs, (np.float32(each).reshape(-1, 1, 1) for each in ([1, 2, 3, 4], [-9, 9])), strict=True)
    )
    assert head.decode(outputs, 0.5).corners.tolist() == [[-0.5, -1.5, 3.5, 4.5]]


def test_bare_anchors_are_yolov5_s_only_where_the_file_shows_it(tmp_path):
    op, path = Builder(), tmp_path / "m.onnx"
    outputs = anchor_logits(op, 4)
    op.save(path, outputs, anchors=ANCHORS, names=list("abcd"))
    with pytest.raises(UnsupportedModel, match=r"--head darknet .*--head region .*--head yolov5 "):
        frontend.load(path)
    with pytest.raises(UnsupportedModel, match="do not fit --head dfl"):
        frontend.load(path, head="dfl")
    graph = frontend.load(path, head="darknet")
    logits = {name: np.full((2, 9, 1, 1), -30, np.float32) for name in graph.head.outputs}
    logits[graph.head.outputs[0]][0, :6, 0, 0] = 0, 0, np.log(6), 0, 9, 9
    boxes = graph.head.decode({name: each.reshape(18, 1, 1) for name, each in logits.items()}, 0.5)
    np.testing.assert_allclose(boxes.corners, [[2 - 15, 2 - 3.5, 2 + 15, 2 + 3.5]], atol=1e-4)
    assert graph.framing.border == 128

    assert frontend.load(op.save(path, outputs, anchors=ANCHORS, stride=8, names=list("abcd"))).head.flag == "yolov5"
    assert frontend.load(op.save(path, [op("Sigmoid", x) for x in outputs], anchors=ANCHORS)).head.flag == "yolov5"


def test_flag_cannot_overrule_what_a_file_shows(tmp_path, small_model):
    op = Builder()
    with pytest.raises(UnsupportedModel, match="do not fit --head darknet; they fit --head yolov5"):
        frontend.load(op.save(tmp_path / "m.onnx", [decoded(op, 2)]), head="darknet")
    with pytest.raises(YolithError, match="its head is yolov5, not dfl"):
        frontend.load(small_model, head="dfl")
    with pytest.raises(YolithError, match=r"no head is called 'v5'; there are .*yolov5, "):
        frontend.load(small_model, head="v5")


def bare(path, *widths, squashed=(), towers=None, **metadata):
    """Three levels of these last convolutions. `towers` numbers the map that each reads; by default, one each."""
    op, outputs, towers = Builder(shape=(1, 3, 32, 32)), [], towers or range(len(widths))
    for stride in (8, 16, 32):
        maps = [op("Relu", op.conv("x", 3, 4, strides=[stride] * 2)) for _ in set(towers)]
        for index, (width, tower) in enumerate(zip(widths, towers, strict=True)):
            end = op.conv(maps[tower], 4, width)
            outputs.append(op("Sigmoid", end) if index in squashed else end)
    return op.save(path / "m.onnx", outputs, **metadata)


def test_lost_anchors_are_never_assumed(tmp_path):
    path = bare(tmp_path, 21)
    for flag in (None, "yolov5", "darknet"):
        with pytest.raises(UnsupportedModel, match="its anchors with --anchors"):
            frontend.load(path, head=flag)
    assert anchors_of(frontend.load(path, head="yolov5", anchors="yolov5"))[2][2] == (373, 326)
    for anchors in ("1,2, 3,4, 5,6.5", "[[1, 2], [3, 4], [5, 6.5]]", [(1, 2), (3, 4), (5, 6.5)]):
        graph = frontend.load(path, head="darknet", anchors=anchors)
        assert (anchors_of(graph), len(graph.class_names)) == ((((1, 2),), ((3, 4),), ((5, 6.5),)), 16)


@pytest.mark.parametrize(
    ("anchors", "cause"),
    [("1,2,3", "widths and heights"), ("v5", "widths and heights"), ("0,1", "widths"), ([9] * 12, "6 anchors, which")],
)
def test_bad_anchors_are_refused(tmp_path, anchors, cause):
    with pytest.raises(YolithError, match=cause):
        frontend.load(bare(tmp_path, 21), head="yolov5", anchors=anchors)


def test_anchors_cannot_overrule_a_file_s_own(tmp_path):
    op = Builder()
    path = op.save(tmp_path / "m.onnx", [decoded(op, 2)])
    assert anchors_of(frontend.load(path, anchors=ANCHORS)) == ANCHORS
    with pytest.raises(YolithError, match=r"its own anchors, 5,7,11\.5,3,"):
        frontend.load(path, anchors="yolov5")
    with pytest.raises(YolithError, match="has no anchors"):
        frontend.load(anchor_free(tmp_path, 64, 2), anchors="yolov5")


@pytest.mark.parametrize(
    ("widths", "options", "offered"),
    [
        ((4, 1, 80), {"squashed": (1, 2), "towers": (0, 0, 1)}, {"yolox"}),  # YOLOX, as its own tool exports it
        ((4, 1, 80), {"towers": (0, 0, 1)}, {"yolox"}),  # and cut before its sigmoids
        ((4, 1, 3), {"squashed": (1, 2)}, {"yolox"}),
        ((64, 15, 1), {"squashed": (1, 2)}, {"obb"}),
        ((4, 15, 1), {"squashed": (1,)}, {"obb26"}),
        ((4, 2, 51), {"squashed": (1,)}, {"pose26"}),
        ((64, 2, 51), {"squashed": (1,)}, {"pose"}),
        ((21,), {"squashed": (0,), "anchors": [9] * 18}, {"yolov5"}),
    ],
)
def test_head_is_offered_and_accepted_only_if_it_fits_in_full(tmp_path, widths, options, offered):
    path, accepted = bare(tmp_path, *widths, **options), set()
    for flag in flags().keys() - {"none"}:
        try:
            accepted.add(frontend.load(path, head=flag).head.flag)
        except UnsupportedModel as error:
            assert set(re.findall(r"--head (\w+) \(", str(error))) == offered
    assert accepted == offered


def test_oriented_boxes_are_not_stretched(tmp_path):
    with pytest.raises(YolithError, match="oriented box"):
        frontend.load(bare(tmp_path, 64, 15, 1), head="obb", fit="stretch")
