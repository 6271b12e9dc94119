"""Model files in, float graph out. Nothing after this package knows which format a model came from."""

from pathlib import Path

from yolith.errors import YolithError
from yolith.graph import Graph

MAX_MODEL_BYTES = 1 << 30


def load(path: str | Path) -> Graph:
    """Reads a trained model, without running any code that its file holds."""
    from yolith.frontend import checkpoint, modules

    path = Path(path)
    if not path.is_file():
        raise YolithError(f"{path}: {'a folder, not a model file' if path.is_dir() else 'no such model file'}")
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise YolithError(f"{path}: larger than the limit of {MAX_MODEL_BYTES >> 20} MB for a model")
    contents = checkpoint.read(path)
    try:
        return modules.to_graph(contents)
    except YolithError as error:
        raise type(error)(f"{path}: {error}") from error
    except Exception as error:  # The file decides every type and shape that the walk meets.
        raise YolithError(f"{path}: a damaged checkpoint, or not a YOLOv5 model ({error!r})") from error
