"""Expands the weights of a pruned model, which TFLite stores without their zeros."""

from typing import Any

import numpy as np
import tflite
from numpy.typing import NDArray

_VECTORS = {
    tflite.SparseIndexVector.Int32Vector: tflite.Int32Vector,
    tflite.SparseIndexVector.Uint16Vector: tflite.Uint16Vector,
    tflite.SparseIndexVector.Uint8Vector: tflite.Uint8Vector,
}


def densified(values: NDArray[Any], shape: tuple[int, ...], sparsity: Any) -> NDArray[Any]:
    """The values are the leaves of a tree, which has a level for each axis and one more for each axis of a block.

    At a dense level, every node has all its children. At a sparse level, two arrays list the children of each node.
    """
    indices: dict[int, NDArray[np.int64]] = {}  # of every node at the current level, along each axis so far
    sides, nodes = {}, 1
    for level, axis in enumerate(sparsity.TraversalOrderAsNumpy().tolist()):
        metadata = sparsity.DimMetadata(level)
        if metadata.Format() == tflite.DimensionType.DENSE:
            sides[axis] = metadata.DenseSize()
            if nodes * sides[axis] > np.prod(shape):
                raise ValueError("a sparse tensor has more values than its shape")
            counts, own = np.full(nodes, sides[axis]), np.tile(np.arange(sides[axis]), nodes)
        else:
            counts = np.diff(_vector(metadata.ArraySegmentsType(), metadata.ArraySegments()))
            own = _vector(metadata.ArrayIndicesType(), metadata.ArrayIndices())
        indices, nodes = {each: index.repeat(counts) for each, index in indices.items()} | {axis: own}, len(own)
    for block in range(sparsity.BlockMapLength()):
        axis, within = sparsity.BlockMap(block), len(shape) + block
        indices[axis] = indices[axis] * sides[within] + indices[within]
    dense = np.zeros(shape, values.dtype)
    dense[tuple(indices[axis] for axis in range(len(shape)))] = values
    return dense


def _vector(kind: int, table: Any) -> NDArray[np.int64]:
    vector = _VECTORS[kind]()
    vector.Init(table.Bytes, table.Pos)
    return np.asarray(vector.ValuesAsNumpy(), np.int64)
