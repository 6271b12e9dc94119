"""Translates a TFLite file into an ONNX graph, operator by operator. The ONNX importer does the rest.

The graph keeps the file's channels-last order and its quantisation, which passes then remove as they do for ONNX.
"""

import ast
import json
import zipfile
from contextlib import suppress
from pathlib import Path

import onnx

from yolith.frontend.tflite_import.builder import Builder
from yolith.frontend.tflite_import.model import Model
from yolith.frontend.tflite_import.operators import translate_operator

_MAX_METADATA_BYTES = 1 << 20


def read_proto(path: Path) -> onnx.ModelProto:
    model = Model(path)
    builder = Builder(model)
    for operator in model.operators:
        translate_operator(builder, operator)
    return builder.proto(_metadata(path))


def _metadata(path: Path) -> dict[str, str]:
    """Ultralytics and YOLOv5 append a zip archive to the file. It holds a dictionary, as JSON or as Python's text."""
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        for member in (each for each in archive.infolist() if each.file_size <= _MAX_METADATA_BYTES):
            for parse in (json.loads, ast.literal_eval):
                with suppress(ValueError, SyntaxError):
                    if isinstance(entries := parse(archive.read(member).decode()), dict):
                        return {str(key): str(value) for key, value in entries.items()}
    return {}
