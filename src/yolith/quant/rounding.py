"""Rounds weights so that their errors cancel on inputs like the calibration pictures'.

Weights are rounded one input at a time, and each error is made up for by the weights not yet rounded, as far as their
inputs are correlated with it. This is the method of GPTQ (Frantar et al., 2022).
"""

import numpy as np
import torch
from numpy.typing import NDArray

LIMIT = 127  # two products share a DSP, which leaves no room for -128
DAMPING = 0.01
INPUT_NOISE = 1 / 12  # the variance that rounding adds to each input, in its own steps
_BLOCK = 64


def round_weights(weight: NDArray[np.float64], covariance: torch.Tensor) -> NDArray[np.float64]:
    """`weight` is [group, output, input], and `covariance` [group, input, input], both in integer steps."""
    variance = covariance.diagonal(dim1=1, dim2=2)
    order = variance.sum(0).argsort(descending=True, stable=True).numpy()
    damping = DAMPING * variance.mean(1).clamp(min=0)[:, None, None] + INPUT_NOISE
    damped = covariance[:, order][:, :, order] + damping * torch.eye(len(order))
    try:
        factor = torch.linalg.cholesky(torch.cholesky_inverse(torch.linalg.cholesky(damped)), upper=True).numpy()
    except torch.linalg.LinAlgError:  # type: ignore[attr-defined]
        # The inputs are so large, or so steady, that sums in float32 have lost their covariance.
        return weight.round()
    spread = factor / factor.diagonal(axis1=1, axis2=2)[:, :, None]  # [group, rounded input, input that makes up]

    weight = weight[:, :, order].copy()
    errors = np.zeros_like(weight)
    for start in range(0, len(order), _BLOCK):
        end = min(start + _BLOCK, len(order))
        weight[:, :, start:end] -= errors[:, :, :start] @ spread[:, :start, start:end]
        for index in range(start, end):
            wanted = weight[:, :, index] - (errors[:, :, start:index] @ spread[:, start:index, index, None])[:, :, 0]
            weight[:, :, index] = wanted.round().clip(-LIMIT, LIMIT)
            errors[:, :, index] = wanted - weight[:, :, index]
    return weight[:, :, np.argsort(order)]
