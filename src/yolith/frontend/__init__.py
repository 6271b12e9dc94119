"""Model files in, float graph out. Nothing after this package knows which format a model came from."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from yolith.errors import YolithError
from yolith.graph import Graph

MAX_MODEL_BYTES = 1 << 30


def load(path: str | Path) -> Graph:
    """Reads a trained model, without running any code that its file holds."""
    path = Path(path)
    if not path.is_file():
        raise YolithError(f"{path}: {'a folder, not a model file' if path.is_dir() else 'no such model file'}")
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise YolithError(f"{path}: larger than the limit of {MAX_MODEL_BYTES >> 20} MB for a model")
    if path.suffix.lower() == ".onnx":
        from yolith.frontend import onnx_import

        with _blaming(path, "a damaged ONNX model"):
            return onnx_import.to_graph(path)
    from yolith.frontend import checkpoint, modules

    contents = checkpoint.read(path)
    with _blaming(path, "a damaged checkpoint, or not a YOLOv5 model"):
        return modules.to_graph(contents)


@contextmanager
def _blaming(path: Path, otherwise: str) -> Iterator[None]:
    try:
        yield
    except YolithError as error:
        raise type(error)(f"{path}: {error}") from error
    except OSError as error:
        raise YolithError(f"{path}: {error.strerror}") from error
    except Exception as error:  # The file decides every type and shape that the walk meets.
        raise YolithError(f"{path}: {otherwise} ({error!r})") from error
