"""The models that can be trained, and the `ultralytics` package's name for each."""

MODELS = {"yolov5nu": "yolov5n.yaml", "yolo11n": "yolo11n.yaml", "yolo26n": "yolo26n.yaml"}
DEFAULT_MODEL = "yolov5nu"


def usual_weights(model: str | None) -> str:
    """The file name of a model's published checkpoint. YOLOv5nu starts from the classic YOLOv5n."""
    return f"{model or DEFAULT_MODEL}".removesuffix("u") + ".pt"
