"""Lowers an integer graph to a program for one target. It needs numpy alone."""

import numpy as np
from numpy.typing import NDArray

from yolith.compiler.addresses import Addresses
from yolith.compiler.allocate import allocate, inner_maps
from yolith.compiler.concat import limit_segments
from yolith.compiler.constants import Constants
from yolith.compiler.emit import emit
from yolith.compiler.focus import apply_focus
from yolith.compiler.fuse import fuse_pools, fuse_siblings
from yolith.compiler.operation import Task, to_operations
from yolith.compiler.schedule import check_schedule, schedule
from yolith.compiler.style import Style
from yolith.compiler.tile import Tile
from yolith.compiler.weight_maps import pad_weight_maps
from yolith.hardware import isa
from yolith.hardware.limits import check_graph, check_memory
from yolith.hardware.targets import Target
from yolith.ir.program import OnChip, Placement, Program, Region, Step
from yolith.ir.qgraph import QConv, QGraph

__all__ = ["check", "lower"]


def lower(
    graph: QGraph,
    target: Target,
    engines: tuple[int, ...] | None = None,
    chain: bool = True,
    alone: bool = False,
    style: Style | None = None,
) -> Program:
    """For benchmarks and tests, `engines` keeps to some of the target's engines, without `chain` no map stays
    on chip, `alone` schedules each layer to run with no neighbour to hide its start and its end, and `style` is
    taken wherever it fits, even if another is faster.
    """
    check_graph(graph, target)
    graph, pitches = pad_weight_maps(graph)
    graph, following = limit_segments(graph)
    tasks = _fused_tasks(graph, following, target)
    local = inner_maps(tasks, graph, following) if chain and target.local_beats and not target.onchip else []
    plan = schedule(tasks, target, engines or tuple(range(len(target.engines))), local, alone, style)
    maps, region_bytes = allocate(tasks, graph, following, pitches, reuse=target.onchip)
    constants = Constants()
    for name, values in graph.constants.items():
        channels, height, width = values.shape
        maps[name] = Placement(Region.CONSTANTS, constants.map(values), channels, height, width, graph.activation_bits)
    instructions, on_chip = _instructions(plan.tiles, Addresses(target, maps, pitches, plan.rings), constants), None
    if plan.rings:
        groups = dict.fromkeys(tuple(ring.rows.planes) for ring in plan.rings.values())
        exposed = _instructions(plan.tiles, Addresses(target, maps, pitches, {}), constants)
        on_chip = OnChip(tuple({name: maps[name] for name in group} for group in groups), exposed)
    region_bytes[Region.CONSTANTS] = constants.size
    check_memory(region_bytes, target)
    return Program(
        target=target.name,
        fingerprint=target.fingerprint,
        instructions=instructions,
        constants=constants.image(),
        region_bytes=tuple(region_bytes[region] for region in Region),
        maps={name: place for name, place in maps.items() if name not in plan.rings and name not in pitches},
        outputs=graph.outputs,
        steps=tuple(map(_step, plan.tiles)),
        estimated_cycles=plan.cycles,
        activation_bits=graph.activation_bits,
        host_steps=plan.host_steps,
        on_chip=on_chip,
    )


def check(graph: QGraph, target: Target) -> None:
    """Refuses what `lower` would, as far as shapes quickly show it. Memory is counted from below."""
    check_graph(graph, target)
    weights = sum(layer.weight.size for layer in graph.layers if isinstance(layer, QConv) and not layer.weight_map)
    weights *= target.weight_bits // 8 if graph.activation_bits == 16 else 1
    graph, pitches = pad_weight_maps(graph)
    graph, following = limit_segments(graph)
    tasks = _fused_tasks(graph, following, target)
    _, region_bytes = allocate(tasks, graph, following, pitches, reuse=target.onchip)
    check_memory(region_bytes | {Region.CONSTANTS: weights}, target, "at least ")
    check_schedule(tasks, target)


def _fused_tasks(graph: QGraph, following: dict[str, str], target: Target) -> list[Task]:
    tasks = apply_focus(to_operations(graph, following), target)
    return fuse_siblings(fuse_pools(tasks, graph, target))


def _instructions(tiles: list[Tile], maps: Addresses, constants: Constants) -> NDArray[np.uint32]:
    return np.stack([*(emit(tile, maps, constants) for tile in tiles), isa.encode({"opcode": isa.Opcode.END})])


def _step(tile: Tile) -> Step:
    operation = tile.plan.operation
    return Step(
        layers=operation.fused + operation.names,
        engine=tile.plan.index,
        rows=(tile.rows.start, tile.rows.stop),
        columns=(tile.columns.start, tile.columns.stop),
        macs=operation.macs_per_pixel * len(tile.rows) * len(tile.columns) * operation.rows.pool**2,
    )
