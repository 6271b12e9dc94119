"""How torchvision fits a picture to each of its classifiers: it scales the shorter side, then crops the middle."""

from collections.abc import Sequence

from yolith.frontend.passes.draft import DraftNode
from yolith.frontend.passes.steps import Multiply
from yolith.ir.framing import Framing
from yolith.ir.graph import Conv

USUAL_SIDE = 224
# The shorter side in the preset of each architecture's default weights. The key is the first convolution's filters and
# kernel, the last layer's inputs, and whether it has squeeze-and-excite; none of these changes in fine-tuning.
_SHORTER_SIDES = {
    (64, 7, 512, False): 256,  # ResNet-18 and 34
    (64, 7, 2048, False): 232,  # the deeper ResNets, ResNeXts and Wide ResNets
    (32, 3, 1280, False): 232,  # MobileNetV2
    (16, 3, 1280, True): 232,  # MobileNetV3-Large
    (16, 3, 1024, True): 256,  # MobileNetV3-Small
}
DEFAULT_FRAMING = Framing("crop", zoom=256 / USUAL_SIDE)  # of a preset that names no size


def torchvision_framing(nodes: Sequence[DraftNode]) -> Framing | None:
    """None if the classifier is none of torchvision's architectures."""
    convs = [node.weight.shape for node in nodes if isinstance(node, Conv)]
    gated = any(isinstance(node, Multiply) for node in nodes)
    side = _SHORTER_SIDES.get((convs[0][0], convs[0][2], convs[-1][1], gated))
    return Framing("crop", zoom=side / USUAL_SIDE) if side else None
