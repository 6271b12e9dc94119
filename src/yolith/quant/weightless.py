"""The layers of each stage that has no learned weights."""

from yolith.ir.graph import Attention, Gate, MaxPool, Product, Reorg, Spread
from yolith.ir.qgraph import QMaxPool, QReorg
from yolith.quant.assembly import Assembly
from yolith.quant.attention import assemble_attention
from yolith.quant.calibrate import AttentionStatistics
from yolith.quant.gate import assemble_gate
from yolith.quant.product import assemble_product
from yolith.quant.spread import assemble_spread
from yolith.quant.stages import Stage


def assemble_weightless(parts: Assembly, stage: Stage, seen: AttentionStatistics) -> None:
    match node := stage.node:
        case MaxPool():
            parts.layers.append(
                QMaxPool(node.name, (stage.sources[0],), node.kernel, node.stride, node.padding, node.name)
            )
        case Reorg():
            parts.layers.append(QReorg(node.name, (stage.sources[0],), node.stride, node.name))
        case Spread():
            assemble_spread(parts, stage)
        case Gate():
            assemble_gate(parts, stage)
        case Product():
            assemble_product(parts, stage)
        case Attention():
            assemble_attention(parts, stage, seen)
