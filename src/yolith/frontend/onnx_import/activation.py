"""Recognises an activation by its values, so that it does not matter which operators it is made of.

The operators are run on a row of sample values, `PROBE`. The result is called their curve.
"""

from collections.abc import Callable

import numpy as np

from yolith.frontend.onnx_import.model import Array
from yolith.ir.graph import Activation

OPERATORS = (
    *("Sigmoid", "Swish", "Relu", "LeakyRelu", "PRelu", "Clip", "HardSigmoid", "HardSwish", "Mish"),
    *("Add", "Sub", "Mul", "Div", "Max", "Min"),
)
# These may be part of an activation too. After a last convolution, they belong to the head's decoding instead.
POINTWISE = (*OPERATORS, "Softplus", "Tanh", "Exp", "Log", "Neg", "Abs")
SUPPORTED = "SiLU, Mish, ReLU, ReLU6, leaky ReLU, PReLU, hard-swish, sigmoid and hard sigmoid"

# The far samples reveal a clip that the near ones would miss.
PROBE = np.concatenate([[0, 1, -1, 1000, -1000], np.linspace(-12, 12, 97)]).astype(np.float32).reshape(1, 1, 1, -1)


def _sigmoid(x: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(x / 2))


_FUNCTIONS: dict[Activation, Callable[[Array], Array]] = {
    Activation("silu"): lambda x: x * _sigmoid(x),
    Activation("mish"): lambda x: x * np.tanh(np.logaddexp(0, x)),
    Activation("relu6"): lambda x: np.clip(x, 0, 6),
    Activation("hardswish"): lambda x: x * np.clip(x + 3, 0, 6) / 6,
    Activation("sigmoid"): _sigmoid,
    Activation("hardsigmoid"): lambda x: np.clip(x + 3, 0, 6) / 6,
}


def _same(curve: Array, expected: Array) -> bool:
    """The tolerance allows for constants that were stored in half precision."""
    return bool(np.isfinite(curve).all()) and np.allclose(curve, expected, rtol=1e-3, atol=1e-3)


def as_line(curve: Array) -> tuple[float, float] | None:
    """The gain and the offset, if the curve is a straight line."""
    offset, gain = float(curve.flat[0]), float(curve.flat[3] - curve.flat[4]) / 2000
    return (gain, offset) if _same(curve, gain * PROBE + offset) else None


def is_known(curve: Array) -> bool:
    return bool(as_line(curve) or recognise(curve))


def recognise(curve: Array) -> Activation | None:
    slope = -float(curve.flat[2])
    if _same(curve, np.where(PROBE < 0, slope * PROBE, PROBE)):
        return Activation("leaky", slope) if slope else Activation("relu")
    return next((activation for activation, function in _FUNCTIONS.items() if _same(curve, function(PROBE))), None)
