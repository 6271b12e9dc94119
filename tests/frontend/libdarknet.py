"""Debian's build of Darknet, as the oracle for the importer."""

import ctypes
from pathlib import Path

import numpy as np
import pytest

LIBRARY = Path("/usr/lib/darknet/libdarknet.so")
_FLOATS = ctypes.POINTER(ctypes.c_float)


class _Image(ctypes.Structure):
    _fields_ = (("w", ctypes.c_int), ("h", ctypes.c_int), ("c", ctypes.c_int), ("data", _FLOATS))


class _Detection(ctypes.Structure):
    _fields_ = (
        ("box", ctypes.c_float * 4),
        ("classes", ctypes.c_int),
        ("prob", _FLOATS),
        ("mask", _FLOATS),
        ("objectness", ctypes.c_float),
        ("sort_class", ctypes.c_int),
    )


def stock_cfg(name):
    """One of the cfg files that come with Darknet."""
    if not (path := Path(f"/usr/share/darknet/cfg/{name}.cfg")).exists():
        pytest.skip(f"needs {path}, from Debian's package `darknet`")
    return path


class Darknet:
    """A network after one frame. `image` is float32 [channels, height, width], at the cfg's size."""

    def __init__(self, cfg, weights, image):
        if not LIBRARY.exists():
            pytest.skip(f"needs {LIBRARY}, from Debian's package `darknet`")
        self._library = library = ctypes.CDLL(LIBRARY)
        library.load_network.restype = ctypes.c_void_p
        library.get_network_image_layer.restype = _Image
        library.get_network_boxes.restype = ctypes.POINTER(_Detection)
        self._network = ctypes.c_void_p(library.load_network(bytes(cfg), bytes(weights), 0))
        self._size = image.shape[1:]
        library.set_batch_network(self._network, 1)
        library.network_predict(self._network, np.ascontiguousarray(image).ctypes.data_as(_FLOATS))

    def layer(self, index):
        image = self._library.get_network_image_layer(self._network, index)
        return np.ctypeslib.as_array(image.data, (image.c, image.h, image.w)).copy()

    def boxes(self, classes, conf):
        """Corners, score and class of everything that scores above `conf`, before suppression."""
        count, conf = ctypes.c_int(), ctypes.c_float(conf)
        found = self._library.get_network_boxes(
            self._network, *self._size[::-1], conf, conf, None, 0, ctypes.byref(count)
        )
        rows = []
        for each in found[: count.value]:
            x, y, w, h = each.box
            scores = each.prob[:classes]  # a region layer leaves `each.classes` unset
            rows += [(x - w / 2, y - h / 2, x + w / 2, y + h / 2, p, index) for index, p in enumerate(scores) if p]
        return np.array(rows).reshape(-1, 6)

    def close(self):
        self._library.free_network(self._network)
