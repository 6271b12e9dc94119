"""What must hold of a draft before and after every pass, and the shapes of its maps."""

from yolith.errors import YolithError
from yolith.frontend.passes import steps
from yolith.frontend.passes.draft import Draft, DraftNode
from yolith.ir.graph import IMAGE, Attention, Concat, Conv, MaxPool, Reorg, Spread, Upsample
from yolith.ir.shapes import DEFAULT_SIZE, Shape, windows


def check(draft: Draft, after: str | None = None) -> None:
    """A fault in what the importer wrote is blamed on the file. One that appears `after` a pass is a bug in it."""
    try:
        if missing := set(draft.head.outputs) - channel_counts(draft).keys():
            raise YolithError(f"the head reads {min(missing)}, which nothing writes")
    except YolithError as error:
        if after:
            raise AssertionError(f"{after} broke the graph: {error}") from error
        raise


def channel_counts(draft: Draft) -> dict[str, int]:
    """The number of channels in every map, which does not depend on the input's size."""
    counts = {IMAGE: draft.channels}
    for node in draft.nodes:
        if node.name in counts:
            raise YolithError(f"{node.name}: written twice")
        if not node.inputs or not counts.keys() >= set(node.inputs):
            raise YolithError(f"{node.name}: reads a map that no node before it writes")
        counts[node.name] = _channels(node, [counts[name] for name in node.inputs])
    return counts


def map_shapes(draft: Draft) -> dict[str, Shape]:
    """The shape of every map at the draft's size."""
    sizes = {IMAGE: draft.size or DEFAULT_SIZE}
    for node in draft.nodes:
        sizes[node.name] = _size(node, [sizes[name] for name in node.inputs])
    return {name: (channels, *sizes[name]) for name, channels in channel_counts(draft).items()}


def _channels(node: DraftNode, inputs: list[int]) -> int:
    match node:
        case Conv():
            out, per_group, _, _ = node.weight.shape
            if per_group * node.groups != inputs[0] or out % node.groups or node.bias.shape != (out,):
                raise YolithError(f"{node.name}: weights of {node.weight.shape} do not fit {inputs[0]} channels")
            return int(out)
        case steps.Dilated():
            return _channels(node.conv, inputs)
        case steps.Shuffle():
            return len(node.order)
        case steps.DepthToSpace():
            return inputs[0] // 4
        case steps.TransposedConv():
            if len(node.weight) != inputs[0] or node.bias.shape != (node.weight.shape[1] * node.groups,):
                raise YolithError(f"{node.name}: weights of {node.weight.shape} do not fit {inputs[0]} channels")
            return len(node.bias)
        case steps.Channels():
            if not node.kept or not 0 <= min(node.kept) <= max(node.kept) < inputs[0]:
                raise YolithError(f"{node.name}: takes the channels in {node.kept} of {inputs[0]}")
            return len(node.kept)
        case steps.SpaceToDepth():
            return inputs[0] * len(node.offsets)
        case steps.Multiply():
            return max(inputs)
        case steps.Unsupported():
            return node.shape[0]
        case Concat():
            return sum(inputs)
        case Attention():
            return inputs[2]
        case Reorg():
            return inputs[0] * node.stride**2
    return inputs[0]


def _size(node: DraftNode, inputs: list[tuple[int, int]]) -> tuple[int, int]:
    height, width = size = inputs[0]
    match node:
        case Conv():
            return windows(node, size, (node.weight.shape[2], node.weight.shape[3]))
        case steps.Dilated():
            return windows(node.conv, size, node.kernel)
        case MaxPool():
            return windows(node, size, (node.kernel, node.kernel))
        case steps.AveragePool():
            return windows(MaxPool(node.name, (IMAGE,), 1, node.stride, node.padding), size, node.kernel)
        case steps.Pad(padding=(top, left, bottom, right)):
            return height + top + bottom, width + left + right
        case steps.Resize() | steps.TransposedConv():
            return node.output_size(size)
        case Upsample() | Spread() | steps.DepthToSpace():
            return 2 * height, 2 * width
        case steps.SpaceToDepth():
            return height // 2, width // 2
        case Reorg():
            return height // node.stride, width // node.stride
        case steps.GlobalAverage():
            return 1, 1
        case steps.Multiply():
            return max(inputs)
        case steps.Unsupported():
            return node.shape[1:]
    return size
