"""Which maps must agree in their scales or zero points, and how far their channels may differ."""

from collections.abc import Iterable
from enum import IntEnum

from yolith.ir.graph import Conv, Gate, MaxPool, Product, Reorg, Spread
from yolith.quant.folding import FOLDED
from yolith.quant.stages import Stage
from yolith.quant.tables import PROPORTIONAL


class Freedom(IntEnum):
    """How many scales a map's channels may have, given that its layer has one table."""

    ONE = 1
    TWO = 2
    THREE = 3
    FOUR = 4
    ANY = 5


def freedom(stage: Stage) -> Freedom:
    if isinstance(stage.node, Reorg | Product):  # one mixes channels, and the other's two tables serve them all
        return Freedom.ONE
    if not isinstance(stage.node, Conv) or stage.node.activation.kind in PROPORTIONAL:
        return Freedom.ANY
    return Freedom.FOUR if stage.node.activation.kind in FOLDED else Freedom.ONE


def scale_owners(stages: list[Stage]) -> dict[str, str]:
    """For each layer, the layer that sets its scale. One that only moves values keeps its source's scale."""
    owners: dict[str, str] = {}
    for stage in stages:
        moves = isinstance(stage.node, MaxPool | Reorg | Spread)
        owners[stage.name] = owners[stage.sources[0].map] if moves else stage.name
    return owners


def proportional_groups(stages: list[Stage], owners: dict[str, str]) -> list[list[str]]:
    """A residual has one multiplier, so its channels' scales are in the same proportions as the sum's."""
    return _groups(owners, ([stage.name, stage.residual] for stage in stages if stage.residual))


def padded_groups(stages: list[Stage], owners: dict[str, str]) -> list[list[str]]:
    """A convolution pads with one value, so all its sources must have their zero there."""
    padded = (stage for stage in stages if isinstance(stage.node, Conv) and any(stage.node.padding))
    return _groups(owners, ([source.map for source in stage.sources if source.map in owners] for stage in padded))


def fixed_zero_points(stages: list[Stage], owners: dict[str, str]) -> dict[str, int]:
    """A gate cannot subtract a zero point, so its source has none. A rectified sum saturates at its zero."""
    gated = {owners[stage.sources[0].map]: 0 for stage in stages if isinstance(stage.node, Gate)}
    return gated | {stage.name: -128 for stage in stages if stage.rectified}


def unpinned(stages: list[Stage]) -> set[str]:
    """Maps whose channels may each have a zero point of their own, since only biases ever see those."""

    def linear(stage: Stage) -> bool:
        return isinstance(stage.node, Conv) and stage.node.activation.kind == "linear" and not stage.rectified

    pinned = {stage.residual for stage in stages if not linear(stage)}
    for stage in stages:
        if not isinstance(stage.node, Conv) or any(stage.node.padding):
            pinned |= {source.map for source in stage.sources}
    return {stage.name for stage in stages if linear(stage) and stage.name not in pinned}


def reversible(stages: list[Stage]) -> set[str]:
    """Maps of leaky ReLU in which a channel may be stored with its sign reversed, since only weights ever see that."""
    others = {stage.residual for stage in stages}
    others |= {name for stage in stages if not isinstance(stage.node, Conv) for name in stage.reads}
    return {
        stage.name
        for stage in stages
        if isinstance(stage.node, Conv) and stage.node.activation.slope > 0 and not stage.residual
    } - others


def _groups(owners: dict[str, str], links: Iterable[list[str]]) -> list[list[str]]:
    """Joins the owners of linked maps into groups. An owner with no link is a group by itself."""
    leaders = {name: name for name in owners.values()}
    for link in links:
        joined = {leaders[owners[name]] for name in link}
        leaders = {name: min(joined) if leader in joined else leader for name, leader in leaders.items()}
    return [[name for name in leaders if leaders[name] == leader] for leader in dict.fromkeys(leaders.values())]
