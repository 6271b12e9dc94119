"""The .ylt container: a zip of JSON documents and .npy arrays. Nothing in it is pickled, and nothing is extracted.

A document is a dataclass, field by field. A head, or a member of a union, carries its class's name as `_type`, and an
array is the name of its .npy member. So renaming a stored class or field changes the format and needs a
step in `migrations`, and a new field needs a default.
"""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from cattrs.preconf.json import JsonConverter, make_converter
from cattrs.strategies import configure_tagged_union, configure_union_passthrough
from numpy.typing import NDArray

from yolith.errors import YolithError
from yolith.files import writing
from yolith.heads import ClassifierHead, DetectorHead, NoHead
from yolith.ir.graph import Head, Node
from yolith.ir.qgraph import Layer
from yolith.ylt.migrations import migrate

VERSION = 3
MAX_BYTES = 2 << 30  # unpacked
_HEADER = "format.json"
_HEADS: dict[str, type[Head]] = {kind.__name__: kind for kind in (DetectorHead, ClassifierHead, NoHead)}
_DTYPES = (np.int8, np.uint8, np.int16, np.int32, np.uint32, np.float32, np.float64, np.signedinteger)


class Archive:
    def __init__(self, members: zipfile.ZipFile, version: int = VERSION) -> None:
        self._members = members
        self.version = version
        self._converter = self._make_converter()

    def put(self, name: str, document: object) -> None:
        contents = self._converter.dumps(document, indent=1)
        self._members.writestr(zipfile.ZipInfo(name), contents, zipfile.ZIP_DEFLATED)

    def get[T](self, name: str, kind: type[T]) -> T:
        return self._converter.structure(migrate(name, json.loads(self._members.read(name)), self.version), kind)

    def _put_array(self, array: NDArray[Any]) -> str:
        # It has no date, so that saving gives the same bytes.
        member = zipfile.ZipInfo(f"arrays/{len(self._members.filelist)}.npy")
        member.compress_type = zipfile.ZIP_DEFLATED
        with self._members.open(member, "w") as file:
            np.save(file, array, allow_pickle=False)
        return member.filename

    def _get_array(self, name: str, kind: object) -> NDArray[Any]:
        (dtype,) = (dtype for dtype in _DTYPES if kind == NDArray[dtype])  # type: ignore[valid-type]
        with self._members.open(name) as file:
            array = np.lib.format.read_array(file, allow_pickle=False)
            if file.read(1):  # reading to the end is also what checks the CRC
                raise ValueError(f"{name} is longer than its header says")
        if not np.issubdtype(array.dtype, dtype):
            raise TypeError(f"{name} holds {array.dtype}")
        return array.astype(array.dtype.newbyteorder("="), copy=False)

    def _put_head(self, head: Head) -> dict[str, Any]:
        return {**self._converter.unstructure(head, type(head)), "_type": type(head).__name__}

    def _get_head(self, document: dict[str, Any], _: object) -> Head:
        return self._converter.structure(document, _HEADS[document["_type"]])

    def _make_converter(self) -> JsonConverter:
        converter = make_converter()
        arrays = [NDArray[dtype] for dtype in _DTYPES]  # type: ignore[valid-type]
        converter.register_structure_hook_func(arrays.__contains__, self._get_array)
        converter.register_unstructure_hook_func(arrays.__contains__, self._put_array)
        converter.register_unstructure_hook(int, int)  # NumPy's scalars are not JSON
        converter.register_unstructure_hook(float, float)
        converter.register_structure_hook_func(lambda kind: kind is Head, self._get_head)
        converter.register_unstructure_hook_func(lambda kind: kind is Head, self._put_head)
        configure_union_passthrough(int | float, converter)
        for union in (Node, Layer):
            configure_tagged_union(union.__value__, converter)
        return converter


@contextmanager
def create(path: Path) -> Iterator[Archive]:
    with writing(path) as file, zipfile.ZipFile(file, "w") as members:
        archive = Archive(members)
        archive.put(_HEADER, {"format": "yolith", "version": VERSION})
        yield archive


@contextmanager
def read(path: Path) -> Iterator[Archive]:
    """Any failure to read a document, within the block, is reported as damage to the file."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise YolithError(f"{path}: {error.strerror}") from error
    try:
        with file, zipfile.ZipFile(file) as members:
            yield Archive(members, _checked_version(path, members))
    except YolithError:
        raise
    except Exception as error:  # zip, zlib, JSON, NumPy and cattrs each have their own errors for bad bytes
        raise YolithError(
            f"{path}: not a .ylt file, or a truncated or damaged one; `yolith compile` makes one"
        ) from error


def _checked_version(path: Path, members: zipfile.ZipFile) -> int:
    if sum(member.file_size for member in members.filelist) > MAX_BYTES:
        raise YolithError(f"{path}: unpacks to more than the limit of {MAX_BYTES >> 30} GB")
    header = json.loads(members.read(_HEADER))
    if header["format"] != "yolith":
        raise ValueError("another format")
    if header["version"] > VERSION:
        raise YolithError(
            f"{path}: format version {header['version']}; this Yolith reads up to {VERSION}, so upgrade it"
        )
    return int(header["version"])
