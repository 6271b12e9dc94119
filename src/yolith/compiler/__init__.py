"""Lowers an integer graph to a program for one target. It needs numpy alone."""

import numpy as np

from yolith.compiler.allocate import allocate
from yolith.compiler.concat import limit_segments
from yolith.compiler.constants import Constants
from yolith.compiler.emit import emit
from yolith.compiler.limits import check_graph
from yolith.compiler.operation import to_operations
from yolith.compiler.schedule import schedule
from yolith.compiler.siblings import fuse_siblings
from yolith.errors import UnsupportedModel
from yolith.hardware import isa
from yolith.hardware.targets import Target
from yolith.program import Program, Region, Step
from yolith.qgraph import QGraph

__all__ = ["lower"]


def lower(graph: QGraph, target: Target, engines: tuple[int, ...] | None = None) -> Program:
    """`engines` keeps the program to some of the target's engines, for benchmarks and tests."""
    check_graph(graph)
    graph, chains = limit_segments(graph)
    maps, region_bytes = allocate(graph, chains)
    operations = fuse_siblings(to_operations(graph, maps))
    tiles, cycles = schedule(operations, target, engines or tuple(range(len(target.engines))))
    constants = Constants()
    instructions = [emit(tile, maps, constants) for tile in tiles]
    region_bytes[Region.CONSTANTS] = constants.size
    for region, size in region_bytes.items():
        if size > 16 << isa.OFFSET_BITS:
            raise UnsupportedModel(f"its {region.name.lower()} region takes {size >> 20} MiB; the core reaches 1024")
    return Program(
        target=target.name,
        fingerprint=target.fingerprint,
        instructions=np.stack([*instructions, isa.encode({"opcode": isa.Opcode.END})]),
        constants=constants.image(),
        region_bytes=tuple(region_bytes[region] for region in Region),
        maps=maps,
        outputs=graph.outputs,
        steps=tuple(
            Step(
                layers=tile.plan.operation.names,
                engine=tile.plan.index,
                rows=(tile.rows.start, tile.rows.stop),
                columns=(tile.columns.start, tile.columns.stop),
                macs=tile.plan.operation.macs_per_pixel * len(tile.rows) * len(tile.columns),
            )
            for tile in tiles
        ),
        estimated_cycles=cycles,
    )
