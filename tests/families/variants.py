"""The rows of the table in docs/models.md. Each is tried as its row says."""

from typing import NamedTuple

_CLASSES = {"detect": 80, "segment": 80, "pose": 1, "oriented boxes": 15, "classify": 1000}  # as in the stock models
_TASKS = {"-seg": "segment", "-pose": "pose", "-obb": "oriented boxes", "-cls": "classify"}
_FAMILIES = {"yolov3": "YOLOv3u", "yolov5": "YOLOv5u", "yolov6": "YOLOv6", "yolov8": "YOLOv8", "yolov9": "YOLOv9"}
_FAMILIES |= {"yolov10": "YOLOv10", "yolo11": "YOLO11", "yolo26": "YOLO26"}


class Variant(NamedTuple):
    family: str
    task: str
    model: str
    file: str | None = None  # of trained weights, in the outside models' folder
    nms_free: bool = False
    target: str = "z7100"

    @property
    def classes(self):
        return _CLASSES[self.task]

    @property
    def formats(self):
        suffix = "." + (self.file or (".weights" if self.family == "Darknet" else ".pt")).rpartition(".")[2]
        return (suffix, ".onnx") if suffix == ".pt" else (suffix,)

    @property
    def cells(self):
        """Those that say what is tried. The figures follow."""
        model = self.model + ", NMS-free" * self.nms_free
        return self.family, self.task, model, ", ".join(self.formats), "trained" if self.file else "seeded"

    def __str__(self):
        model = self.model + "-darknet" * (self.family == "Darknet" and not self.file)
        return model + "-nms-free" * self.nms_free + "-trained" * bool(self.file)


def _ultralytics(words):
    """A model's name, with `!` after it for its NMS-free head, or `.pt` if it is trained."""
    for word in words.split():
        name = word.removesuffix("!").removesuffix(".pt")
        family = next(family for start, family in _FAMILIES.items() if name.startswith(start))
        task = next((task for part, task in _TASKS.items() if part in name), "detect")
        yield Variant(family, task, name, f"ultralytics/{word}" if word.endswith(".pt") else None, word.endswith("!"))


ULTRALYTICS = (
    *_ultralytics("yolov3-tiny yolov5n yolov6n"),
    *_ultralytics("yolov8n.pt yolov8s yolov8n-p2 yolov8n-p6 yolov8n-seg.pt yolov8n-seg-p6 yolov8n-pose"),
    *_ultralytics("yolov8n-obb yolov8n-cls yolov8n-ghost yolov8n-ghost-p2 yolov8n-ghost-p6 yolov9t yolov10n yolov10s!"),
    *_ultralytics("yolo11n.pt yolo11s yolo11n-seg yolo11n-pose.pt yolo11n-obb yolo11n-cls"),
    *_ultralytics("yolo26n.pt yolo26n! yolo26s yolo26n-p2 yolo26n-p6! yolo26n-seg! yolo26n-pose yolo26n-pose!"),
    *_ultralytics("yolo26n-obb! yolo26n-cls"),
)
TORCHVISION = (Variant("ResNet", "classify", "resnet18"), Variant("MobileNetV3", "classify", "mobilenet_v3_small"))
OTHERS = (
    Variant("YOLOv5", "detect", "yolov5n", "yolov5n.pt"),
    Variant("Darknet", "detect", "yolo-fastest-1.1", "darknet/yolo-fastest-1.1.weights"),
    Variant("Darknet", "detect", "yolov3-tiny"),
    Variant("MobileNetV1", "classify", "0.25/128", "mobilenet/mobilenet_v1_0.25_128_quant.tflite", target="k325t"),
)
ALL = (OTHERS[0], *ULTRALYTICS, *OTHERS[1:], *TORCHVISION)
