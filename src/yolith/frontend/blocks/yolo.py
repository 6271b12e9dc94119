"""The blocks of YOLOv5 and of the `ultralytics` package."""

from dataclasses import replace

from yolith.errors import UnsupportedModel, YolithError
from yolith.frontend.blocks.block import Block, emits
from yolith.frontend.checkpoint import children
from yolith.frontend.passes.steps import FOCUS_OFFSETS, Activate, Affine, AveragePool, Multiply, Resize, SpaceToDepth
from yolith.ir.graph import Activation, Attention, Concat, MaxPool, Padding


def _norm_and_activation(block: Block, source: str) -> str:
    """Applies batch norm, unless the model has been fused, and then the activation."""
    return block.through(source, *filter(block.has, ("bn", "act")))


@emits("Conv", "DWConv")
def _conv(block: Block, source: str) -> str:
    return _norm_and_activation(block, replace(block, module=block.module.conv).run(source))


@emits("ConvTranspose")
def _transposed(block: Block, source: str) -> str:
    return _norm_and_activation(block, replace(block, module=block.module.conv_transpose).run(source))


@emits("Focus")
def _focus(block: Block, source: str) -> str:
    return block.through(block.append(SpaceToDepth(block.name, (source,), FOCUS_OFFSETS)), "conv")


@emits("Concat")
def _concat(block: Block, *inputs: str) -> str:
    if block.module.d != 1:
        raise UnsupportedModel(
            f"{block.name}: concatenation along axis {block.module.d}; only the channels' is supported"
        )
    return block.append(Concat(block.name, inputs))


def _shortcut(block: Block, source: str, output: str, name: str = "") -> str:
    return block.sum(source, output, name) if block.has("add") else output


@emits("RepBottleneck")
def bottleneck(block: Block, source: str) -> str:
    return _shortcut(block, source, block.through(source, "cv1", "cv2"))


@emits("CIB")
def _cib(block: Block, source: str) -> str:
    return _shortcut(block, source, block.through(source, "cv1"))


@emits("RepVGGDW")
def _two_kernels(block: Block, source: str) -> str:
    output = block.through(source, "conv")
    if block.has("conv1"):
        output = block.sum(output, block.through(source, "conv1"))
    return block.through(output, "act")


@emits("RepConv")
def _rep_conv(block: Block, source: str) -> str:
    if block.has("conv"):  # the model has been fused
        return block.through(source, "conv", "act")
    output = block.sum(block.through(source, "conv1"), block.through(source, "conv2"), "sum")
    if block.has("bn"):
        output = block.sum(output, block.through(source, "bn"))
    return block.through(output, "act")


@emits("GhostConv")
def _ghost(block: Block, source: str) -> str:
    first = block.through(source, "cv1")
    return block.joined([first, block.through(first, "cv2")])


@emits("GhostBottleneck")
def _ghost_bottleneck(block: Block, source: str) -> str:
    return block.sum(block.through(source, "conv"), block.through(source, "shortcut"))


def _smoothed(block: Block, source: str) -> str:
    return block.append(AveragePool(block.inside("mean"), (source,), (2, 2), 1, Padding(), Padding()))


@emits("AConv")
def _smooth_and_halve(block: Block, source: str) -> str:
    return block.through(_smoothed(block, source), "cv1")


@emits("ADown")
def _smooth_and_halve_two_ways(block: Block, source: str) -> str:
    smoothed, half = _smoothed(block, source), block.module.cv1.conv.weight.shape[1]
    first, second = (block.channels(f"half{index}", smoothed, index * half, half) for index in (0, 1))
    pooled = block.append(MaxPool(block.inside("pool"), (second,), 3, 2, Padding(1, 1, 1, 1)))
    return block.joined([block.through(first, "cv1"), block.through(pooled, "cv2")])


@emits("ChannelAttention")
def _channel_attention(block: Block, source: str) -> str:
    return block.append(Multiply(block.name, (source, block.through(source, "pool", "fc", "act"))))


@emits("SCDown")
def _separable(block: Block, source: str) -> str:
    return block.through(source, "cv1", "cv2")


@emits("C3", "C3k", "C3x", "C3Ghost", "RepCSP")
def _c3(block: Block, source: str) -> str:
    main, bypass = (block.through(source, child) for child in ("cv1", "cv2"))
    return block.through(block.joined([block.through(main, "m"), bypass]), "cv3")


def _halves(block: Block, source: str) -> list[str]:
    both, half = block.through(source, "cv1"), len(block.module.cv1.conv.weight) // 2
    return [block.channels(f"cv1.{index}", both, index * half, half) for index in (0, 1)]


@emits("C2")
def _c2(block: Block, source: str) -> str:
    main, bypass = _halves(block, source)
    return block.through(block.joined([block.through(main, "m"), bypass]), "cv2")


@emits("C2f", "C3k2", "C2fCIB", "C2fPSA")
def _c2f(block: Block, source: str) -> str:
    parts = _halves(block, source)
    for inner in block.part("m").parts():
        parts.append(inner.run(parts[-1]))
    return block.through(block.joined(parts), "cv2")


@emits("RepNCSPELAN4", "ELAN1")
def _elan(block: Block, source: str) -> str:
    parts = _halves(block, source)
    for child in ("cv2", "cv3"):
        parts.append(block.through(parts[-1], child))
    return block.through(block.joined(parts), "cv4")


@emits("SPPELAN")
def _spp_elan(block: Block, source: str) -> str:
    parts = [block.through(source, "cv1")]
    for child in ("cv2", "cv3", "cv4"):
        parts.append(block.through(parts[-1], child))
    return block.through(block.joined(parts), "cv5")


@emits("BottleneckCSP")
def _csp(block: Block, source: str) -> str:
    joined = block.joined([block.through(source, "cv1", "m", "cv3"), block.through(source, "cv2")])
    return block.through(joined, "bn", "act", "cv4")


@emits("SPP")
def _spp(block: Block, source: str) -> str:
    first = block.through(source, "cv1")
    return block.through(block.joined([first, *(pool.run(first) for pool in block.part("m").parts())]), "cv2")


@emits("SPPF")
def _sppf(block: Block, source: str) -> str:
    parts = [block.through(source, "cv1")]
    if (pools := getattr(block.module, "n", 3)) > block.module.cv2.conv.weight.shape[1]:
        raise YolithError(f"{block.name}: claims {pools} pools, and its convolution has fewer inputs")
    for index in range(pools):
        parts.append(replace(block.part("m"), name=block.inside(f"m.{index}")).run(parts[-1]))
    return _shortcut(block, source, block.through(block.joined(parts), "cv2"))


@emits("Attention")
def _attention(block: Block, source: str) -> str:
    heads, depth, width = (int(getattr(block.module, what)) for what in ("num_heads", "key_dim", "head_dim"))
    if min(heads, depth, width) < 1 or heads * (2 * depth + width) != len(block.module.qkv.conv.weight):
        raise YolithError(f"{block.name}: its {heads} heads do not fit its weights")
    projected, outputs, values = block.through(source, "qkv"), [], []
    for head in range(heads):
        first = head * (2 * depth + width)
        queries = block.channels(f"q{head}", projected, first, depth)
        queries = block.append(Affine(f"{queries}.scaled", (queries,), float(block.module.scale), 0.0))
        keys = block.channels(f"k{head}", projected, first + depth, depth)
        values.append(block.channels(f"v{head}", projected, first + 2 * depth, width))
        outputs.append(block.append(Attention(block.inside(f"head{head}"), (queries, keys, values[-1]))))
    positions = block.through(block.joined(values, "v"), "pe")
    return block.through(block.sum(block.joined(outputs), positions, "sum"), "proj")


def _attend_and_feed(block: Block, source: str, shortcuts: bool) -> str:
    for child in ("attn", "ffn"):
        output = block.through(source, child)
        source = block.sum(source, output, f"{child}.add") if shortcuts else output
    return source


@emits("PSABlock")
def _psa_block(block: Block, source: str) -> str:
    return _attend_and_feed(block, source, block.has("add"))


@emits("PSA", "C2PSA")
def _psa(block: Block, source: str) -> str:
    bypass, main = _halves(block, source)
    main = block.through(main, "m") if block.has("m") else _attend_and_feed(block, main, shortcuts=True)
    return block.through(block.joined([bypass, main]), "cv2")


@emits("Proto")
def _prototypes(block: Block, source: str) -> str:
    return block.through(source, "cv1", "upsample", "cv2", "cv3")


@emits("Proto26")
def _prototypes_of_all_levels(block: Block, finest: str, *coarser: str) -> str:
    for level, (refine, source) in enumerate(zip(block.part("feat_refine").parts(), coarser, strict=True)):
        source = block.append(Resize(refine.inside(f"up{level}"), (refine.run(source),), (2 << level, 2 << level)))
        finest = refine.sum(finest, source, "add")
    return _prototypes(block, block.through(finest, "feat_fuse"))


@emits("ResNetBlock")
def _residual(block: Block, source: str) -> str:
    total = block.sum(block.through(source, "cv1", "cv2", "cv3"), block.through(source, "shortcut"))
    return block.append(Activate(block.inside("relu"), (total,), Activation("relu")))


@emits("ResNetLayer", "TorchVision")
def _wrapper(block: Block, source: str) -> str:
    if block.has("split"):
        raise UnsupportedModel(f"{block.name}: gives several maps; export the model to ONNX and compile that")
    return block.through(source, *children(block.module))
