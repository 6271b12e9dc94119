"""torchvision's ResNets and MobileNets."""

from dataclasses import replace

from yolith.frontend import presets
from yolith.frontend.blocks import yolo
from yolith.frontend.blocks.block import Block, Nodes, emit, emits, refuse_unsupported
from yolith.frontend.checkpoint import StandIn, children, kind
from yolith.frontend.normalisation import IMAGENET, UNKNOWN
from yolith.frontend.passes.draft import Draft
from yolith.frontend.passes.steps import GlobalAverage, Multiply
from yolith.heads import ClassifierHead
from yolith.ir.graph import IMAGE, Conv


def whole_classifier(contents: object) -> Draft | None:
    """Reads a classifier that `torch.save(model)` wrote. Its input is cropped and scaled as torchvision does."""
    if not isinstance(contents, StandIn) or kind(contents) not in ("ResNet", "MobileNetV2", "MobileNetV3"):
        return None
    nodes: Nodes = []
    head = ClassifierHead(emit(nodes, "", contents, IMAGE))
    refuse_unsupported(nodes)
    stem, *_, last = (node for node in nodes if isinstance(node, Conv))
    channels, names = stem.weight.shape[1], tuple(map(str, range(len(last.weight))))
    size, framing = (presets.USUAL_SIDE,) * 2, presets.torchvision_framing(nodes) or presets.DEFAULT_FRAMING
    return Draft(channels, tuple(nodes), head, names, size, framing, IMAGENET if channels == 3 else UNKNOWN)


@emits("BasicBlock", "Bottleneck")
def _residual(block: Block, source: str) -> str:
    if not block.has("conv1"):  # YOLO has a block of this name too
        return yolo.bottleneck(block, source)
    output, depth = source, 3 if block.has("conv3") else 2
    for index in range(1, depth + 1):
        output = block.through(output, f"conv{index}", f"bn{index}")
        if index == depth:
            output = block.sum(output, block.through(source, *filter(block.has, ["downsample"])))
        output = replace(block.part("relu"), name=block.inside(f"relu{index}")).run(output)
    return output


@emits("InvertedResidual")
def _inverted(block: Block, source: str) -> str:
    if hasattr(block.module, "branch2"):  # ShuffleNetV2 has a block of this name too
        return _shuffle_unit(block, source)
    output = block.through(source, *children(block.module))
    return block.sum(source, output) if block.has("use_res_connect") else output


def _shuffle_unit(block: Block, source: str) -> str:
    half = len(block.part("branch2").parts()[0].module.weight)
    if block.module.stride == 1:
        bypass, source = (block.channels(f"half{index}", source, index * half, half) for index in (0, 1))
    else:
        bypass = block.through(source, "branch1")
    return block.shuffled(block.joined([bypass, block.through(source, "branch2")]), 2 * half, 2)


@emits("SqueezeExcitation")
def _squeeze_and_excite(block: Block, source: str) -> str:
    factors = block.through(source, "avgpool", "fc1", "activation", "fc2", "scale_activation")
    return block.append(Multiply(block.name, (source, factors)))


@emits("ResNet", "MobileNetV3")
def _classifier(block: Block, source: str) -> str:
    return block.through(source, *children(block.module))


@emits("MobileNetV2")
def _classifier_with_no_pool_of_its_own(block: Block, source: str) -> str:
    pooled = block.append(GlobalAverage(block.inside("avgpool"), (block.through(source, "features"),)))
    return block.through(pooled, "classifier")
