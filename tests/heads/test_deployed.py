"""The detectors that people deploy: our float boxes are those of each family's own decoding, and C's are Python's."""

import inspect
import re

import cv2
import numpy as np
import pytest

import yolith
from tests.c.networks import noise
from tests.families.agreeing import in_float
from tests.frontend.onnx_models import run_onnxruntime
from tests.heads import decodings, seeded
from yolith import frontend
from yolith.errors import UnsupportedModel
from yolith.heads.description import named
from yolith.vision.boxes import overlap
from yolith.vision.images import read_image

FAMILIES = "yolox", "ultraface", "retinaface", "blazeface", "scrfd", "yunet", "picodet", "nanodet"
# By file: its head, and whether the file proves it.
TRAINED = {
    "yolox_nano.onnx": ("yolox", True),
    "ultraface_rfb_320.onnx": ("ultraface", True),
    "retinaface_mobilenet.onnx": ("retinaface", False),
    "scrfd_500m_kps.onnx": ("scrfd", True),
    "yunet_n_320.onnx": ("yunet", True),
    "picodet_s_320.onnx": ("picodet", True),
    "blazeface_128.tflite": ("blazeface", True),
    "yolov8n_192.tflite": ("dfl", True),
}
EVERY_FORM, UNDECODED = ("usual", "cut", "decoded", "nms"), ("usual", "cut")
# A family, the input's size, the forms of export, and how the model differs from the family's best known one.
RELATIVES = [
    ("yolox", (64, 96), EVERY_FORM, {}),
    ("yolox", (64, 64), EVERY_FORM, {"classes": 1}),
    ("yolox", (128, 64), UNDECODED, {"classes": 4, "strides": (8, 16, 32, 64)}),
    ("ultraface", (120, 160), EVERY_FORM, {}),
    ("ultraface", (96, 128), UNDECODED, {"classes": 2}),
    ("retinaface", (64, 96), EVERY_FORM, {}),
    ("retinaface", (64, 96), UNDECODED, {"points": 0}),
    ("retinaface", (100, 150), UNDECODED, {"sides": decodings.FOUR_LEVELS}),
    ("blazeface", (64, 64), UNDECODED, {}),
    ("blazeface", (48, 48), UNDECODED, {"levels": ((4, 1),)}),
    ("blazeface", (64, 64), UNDECODED, {"points": 0}),
    ("scrfd", (64, 96), UNDECODED, {}),
    ("scrfd", (64, 96), ("usual",), {"points": 4, "classes": 2, "gain": 0.87}),
    ("scrfd", (128, 256), UNDECODED, {"points": 0, "per_cell": 1, "strides": (8, 16, 32, 64, 128)}),
    ("yunet", (64, 96), UNDECODED, {}),
    ("yunet", (64, 96), UNDECODED, {"points": 0}),
    ("picodet", (96, 160), EVERY_FORM, {}),
    ("picodet", (64, 64), ("usual", "decoded"), {"bins": 11, "levels": 3}),
    ("picodet", (96, 96), EVERY_FORM, {"second_version": True}),
    ("nanodet", (96, 160), EVERY_FORM, {}),
    ("nanodet", (64, 64), EVERY_FORM, {"plus": False, "classes": 32}),
]


def assert_decodes_as(network, picture, theirs, restore, conf):
    """Every prior above `conf`, with no suppression. Scores that all but tie may change places."""
    corners, scores, points = theirs
    points = np.empty((len(corners), 0, 2)) if points is None else points
    places = restore(np.hstack([corners.reshape(-1, 2, 2), points])).reshape(len(corners), -1)
    expected = np.column_stack([scores.argmax(axis=1), 50 * scores.max(axis=1), places])[scores.max(axis=1) > conf]
    with yolith.Detector(network, "float", conf=conf, iou=1, max_detections=len(corners)) as detector:
        found = np.array(
            [
                (each.class_id, 50 * each.score, *each.box, *(xy for point in each.keypoints or () for xy in point[:2]))
                for each in detector.detect(picture).detections
            ]
        )
    assert found.shape == expected.shape and len(found) > 1
    errors = abs(found[:, None] - expected[None]).max(axis=2)
    assert max(errors.min(axis=0).max(), errors.min(axis=1).max()) < 0.05


def run_onnx(path, image):
    return [each[0] for each in run_onnxruntime(path, image.transpose(2, 0, 1))]


def check_relative(folder, family, size, forms, options):
    """The picture has the input's size, so that only the range and the order of its channels play a part."""
    build, decode = getattr(seeded, family), getattr(decodings, family)
    picture = cv2.resize(noise(0, 9, 11), size[::-1])
    image, restore = decodings.fed(family, picture, size)
    outputs = run_onnx(build(folder / "usual.onnx", "usual", size, **options), image)
    theirs = decode(
        outputs, size, **{key: options[key] for key in options.keys() & inspect.signature(decode).parameters}
    )
    for form in forms:
        network = in_float(build(folder / f"{form}.onnx", form, size, **options), None, family)
        assert network.size == size
        conf = np.sort(theirs[1].max(axis=1))[::-1][:300][-2:].mean()
        assert_decodes_as(network, picture, theirs, restore, conf)


@pytest.mark.parametrize(
    ("family", "size", "forms", "options"), RELATIVES, ids=lambda each: re.sub(r"\W+", "", str(each))
)
def test_a_seeded_relative_gives_its_family_s_boxes(family, size, forms, options, tmp_path):
    check_relative(tmp_path, family, size, forms, options)


@pytest.mark.parametrize(
    ("family", "form", "certain", "accepted"),
    [
        ("yolox", "usual", False, {"yolox"}),
        ("yolox", "nms", True, {"yolox"}),
        ("ultraface", "usual", False, {"ultraface"}),
        ("ultraface", "decoded", True, {"ultraface"}),
        ("retinaface", "usual", False, {"retinaface"}),
        ("retinaface", "decoded", True, {"retinaface"}),
        ("blazeface", "usual", True, {"blazeface"}),
        ("scrfd", "usual", False, {"scrfd"}),
        ("yunet", "usual", False, {"yunet"}),
        ("picodet", "usual", False, {"picodet", "nanodet"}),
        ("nanodet", "decoded", True, {"nanodet"}),
    ],
)
def test_a_head_is_taken_only_if_it_fits_and_without_a_flag_only_if_certain(family, form, certain, accepted, tmp_path):
    path = getattr(seeded, family)(tmp_path / "m.onnx", form, (96, 160))
    for flag in named().keys() - accepted:
        with pytest.raises(UnsupportedModel):
            frontend.load(path, head=flag)
    assert {frontend.load(path, head=flag).head.flag for flag in accepted} == accepted
    if certain:
        assert frontend.load(path).head.flag == family
    else:
        with pytest.raises(UnsupportedModel) as refusal:
            frontend.load(path)
        assert set(re.findall(r"--head (\w+) \(", str(refusal.value))) == accepted


def test_a_file_s_own_anchors_and_the_user_s_flags_overrule_the_family_s(tmp_path):
    sides = [[10, 20], [32, 64], [128, 256]]
    decoded, cut = (seeded.retinaface(tmp_path / f"{form}.onnx", form, (64, 96), sides) for form in ("decoded", "cut"))
    for graph in (
        frontend.load(decoded, head="retinaface"),
        frontend.load(cut, head="retinaface", anchors=np.repeat(sides, 2)),
    ):
        np.testing.assert_allclose([each.anchors for each in graph.head.levels], np.dstack([sides] * 2), atol=1e-3)
    graph = frontend.load(cut, head="retinaface", bgr=False, fit="stretch")
    assert (graph.feed.mean, graph.feed.bgr, graph.framing.fit) == ((123, 117, 104), False, "stretch")
    graph, _ = yolith.pipeline.load_model(cut, None, head="retinaface", mean=0, std=255)
    assert (graph.feed.std, graph.feed.bgr) == ((255,), True)


@pytest.mark.parametrize("file", [each for each in TRAINED if each.endswith(".onnx")])
def test_a_trained_file_gives_its_family_s_boxes(file, shared, assets):
    (family, certain), path = TRAINED[file], shared / "models/others" / file
    network, picture = in_float(path, None, None if certain else family), read_image(assets / "zidane.jpg")
    assert network.graph.head.flag == family
    image, restore = decodings.fed(family, picture, network.size)
    options = {"decoded": True} if family == "ultraface" else {}
    theirs = getattr(decodings, family)(run_onnx(path, image), network.size, **options)
    assert_decodes_as(network, picture, theirs, restore, 0.25)


def run_litert(path, image):
    """Runs the model, and gives a function that finds a tensor by its shape, as floats."""
    from ai_edge_litert.interpreter import Interpreter

    model = Interpreter(str(path), num_threads=1, experimental_preserve_all_tensors=True)
    model.allocate_tensors()
    (given,) = model.get_input_details()
    scale, zero_point = given["quantization"]
    pixels = np.rint(image / scale + zero_point) if scale else image
    model.set_tensor(given["index"], pixels[None].astype(given["dtype"]))
    model.invoke()

    def last_of_shape(*shape):
        found = [each for each in model.get_tensor_details() if tuple(each["shape"]) == (1, *shape) and each["name"]][
            -1
        ]
        scale, zero_point = found["quantization"]
        values = model.get_tensor(found["index"])[0].astype(np.float32)
        return (values - zero_point) * scale if scale else values

    return last_of_shape


@pytest.mark.parametrize("file", [each for each in TRAINED if each.endswith(".tflite")])
def test_a_trained_tflite_file_gives_its_family_s_boxes(file, shared, assets):
    """LiteRT computes these in 8 bits. So our decoder gets its logits, and our best float box is only near its own."""
    family, path = TRAINED[file][0], shared / "models/others" / file
    network, picture = in_float(path, None), read_image(assets / "zidane.jpg")
    assert network.graph.head.flag == family
    picture = np.ascontiguousarray(picture[:, 560:])  # BlazeFace finds only large faces
    image, restore = decodings.fed(family, picture, network.size)
    if family == "blazeface":  # This file was quantised for 0..1, and is fed so by OpenMV, whose file it is.
        image = (image + 1) / 2
    tensor, head = run_litert(path, image), network.graph.head
    if family == "blazeface":
        outputs = [np.concatenate([tensor(512, width), tensor(384, width)]) for width in (16, 1)]
        theirs, pixels, score = decodings.blazeface(outputs, network.size), 1e-3, 1e-5
        maps = [
            tensor(rows, width).reshape(side, side, -1) for width in (1, 16) for rows, side in ((512, 16), (384, 8))
        ]
    else:  # Its own decoding rounds five times to steps of about a pixel, and its scores twice to steps of 1/256.
        theirs, pixels, score = decodings.ultralytics_tflite([tensor(5, 756)], network.size), 2.5, 1 / 256
        maps = [tensor(side, side, 65)[..., part] for part in (np.s_[:64], np.s_[64:]) for side in (24, 12, 6)]
    logits = {name: each.transpose(2, 0, 1) for name, each in zip(head.outputs, maps, strict=True)}
    decoded, (corners, scores, points) = head.decode(logits, 0.3, size=network.size), theirs
    assert len(decoded.scores) > 3
    for index, box in enumerate(decoded.corners):
        alike = (abs(corners - box).max(axis=1) < pixels) & (abs(scores[:, 0] - decoded.scores[index]) < score)
        assert alike.any()
        assert points is None or np.allclose(points[alike.argmax()], decoded.points[index], atol=pixels)

    with yolith.Detector(network, "float") as detector:
        ours = detector.detect(picture)
    assert overlap(restore(corners[scores.argmax()].reshape(2, 2)).ravel(), ours.boxes).max() > 0.9
