"""Trains the one-object head on a classifier's backbone, compiles it for k325t, and measures it on other pictures."""

import argparse
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from yolith import frontend, quant
from yolith.cli.numbers import positive
from yolith.compiler import lower
from yolith.errors import YolithError
from yolith.evaluation.dataset import read_sample
from yolith.files import check_destinations
from yolith.hardware.target_file import target
from yolith.inference.detector import Detector
from yolith.network import Network
from yolith.quant.report import layer_sqnr
from yolith.training.box_head import Corners, largest, train_box_head
from yolith.vision.images import find_images, read_image
from yolith.vision.letterbox import Pixels, network_input
from yolith.ylt.contents import Calibration

CALIBRATION_IMAGES = 128
type Examples = list[tuple[Pixels, Corners]]


def read_examples(folder: Path, class_id: int) -> Examples:
    samples = (read_sample(path, sys.maxsize) for path in find_images(folder))
    return [(read_image(sample.image), sample.corners[sample.class_ids == class_id]) for sample in samples]


def build(backbone: Path, examples: Examples, name: str, side: int | None, views: int, seed: int) -> Network:
    graph = train_box_head(frontend.load(backbone, size=(side, side) if side else None), examples, name, views, seed)
    assert graph.size
    inputs = [network_input(graph, picture, graph.size)[0] for picture, _ in examples[:CALIBRATION_IMAGES]]
    hardware = target("k325t")
    qgraph = quant.quantize(graph, inputs, graph.size, "channel", hardware.activation_bits, hardware.weight_bits)
    calibration = Calibration(len(inputs), "channel", layer_sqnr(graph, qgraph, inputs[:4]), ())
    return Network(graph, qgraph, lower(qgraph, hardware), calibration)


def predict(network: Network, examples: Examples) -> tuple[NDArray[np.float64], Corners]:
    """The integer reference's score and box for each picture."""
    scores, boxes = [], []
    with Detector(network, "ref", conf=0) as detector:
        for picture, _ in examples:
            (found,) = detector.detect(picture).detections
            scores.append(found.score)
            boxes.append(np.divide(found.box, np.tile(picture.shape[1::-1], 2)))
    return np.array(scores), np.array(boxes, np.float32)


def measure(scores: NDArray[np.float64], boxes: Corners, truths: Corners) -> dict[str, float]:
    """The figures, in per cent. A true box of zero size means that the picture shows no object."""

    def area(corners: Corners) -> Corners:
        return np.asarray((corners[:, 2:] - corners[:, :2]).clip(0).prod(axis=1))

    present = area(truths) > 0
    shared = area(np.hstack([np.maximum(boxes, truths)[:, :2], np.minimum(boxes, truths)[:, 2:]]))
    overlap = shared[present] / (area(boxes) + area(truths) - shared)[present]
    drawn = scores > 0.5
    shares = {
        "pictures rightly given a box or none": np.mean(drawn == present),
        "boxes drawn where there is an object": np.sum(drawn & present) / max(1, int(drawn.sum())),
        "pictures with an object that get a box": np.mean(drawn[present]),
        "mean IoU with the largest object, drawn or not": overlap.mean(),
        "largest objects drawn with IoU 0.5 or more": np.mean(drawn[present] & (overlap >= 0.5)),
    }
    return {name: 100 * float(share) for name, share in shares.items()}


def run(arguments: argparse.Namespace) -> None:
    check_destinations([arguments.output], [arguments.backbone])
    training, validation = (read_examples(folder, arguments.class_id) for folder in (arguments.train, arguments.val))
    count = sum(len(corners) > 0 for _, corners in validation)
    if not count:
        raise YolithError(f"{arguments.val}: no picture has a label of class {arguments.class_id}")
    network = build(arguments.backbone, training, arguments.name, arguments.imgsz, arguments.views, arguments.seed)
    network.save(arguments.output)

    truths = np.stack([largest(corners) for _, corners in validation])
    usual = np.median([largest(corners) for _, corners in training if len(corners)], axis=0)
    head = measure(*predict(network, validation), truths)
    blind = measure(np.ones(len(truths)), np.tile(usual, (len(truths), 1)), truths)
    print(f"wrote {arguments.output}; {count} of {len(validation)} validation pictures show a {arguments.name}")
    print(f"{'per cent':48}{'head':>6}  always the median box")
    for name in head:
        print(f"{name:48}{head[name]:6.1f}{blind[name]:8.1f}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backbone", type=Path, metavar="MODEL", help="a classifier, such as MobileNetV1")
    for flag in ("--train", "--val"):
        parser.add_argument(flag, type=Path, required=True, metavar="DIR", help="images, with YOLO labels")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="NET.ylt")
    parser.add_argument(
        "--class-id", type=int, default=0, help="the object's class in the labels (default: %(default)s)"
    )
    parser.add_argument("--name", default="person", help="the object's name (default: %(default)s)")
    parser.add_argument("--imgsz", type=positive, metavar="N", help="the input's side (default: the model's)")
    parser.add_argument("--views", type=positive, default=48, help="crops of each image (default: %(default)s)")
    parser.add_argument("--seed", type=positive, default=1)
    try:
        run(parser.parse_args())
    except YolithError as error:
        parser.exit(2, f"error: {error}\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
