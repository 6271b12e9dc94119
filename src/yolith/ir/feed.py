"""What a model expects of its input's values. The float graph has this folded in, and keeps it as a record."""

from dataclasses import dataclass
from typing import Literal

# given:    the user said so.
# file:     the model's own arithmetic or its input's type shows it.
# exporter: the tool that wrote the file always feeds its models so.
# head:     the description of its head gives the one that the model's family uses.
# assumed:  it is the usual one, and nothing in the file speaks of it.
# unknown:  there is no usual one, so the model can be sized but not compiled.
type Basis = Literal["given", "file", "exporter", "head", "assumed", "unknown"]


@dataclass(frozen=True)
class Feed:
    """The model takes (pixel - mean) / std, for pixels in 0..255. Each is one number, or three for R, G and B."""

    mean: tuple[float, ...] = (0.0,)
    std: tuple[float, ...] = (255.0,)
    range_basis: Basis = "assumed"
    bgr: bool = False  # the model takes blue first
    order_basis: Basis = "assumed"
