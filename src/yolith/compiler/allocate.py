"""Gives each map its place in memory.

Usually no two maps share space. So any layer can be read after a frame, and a write never has to wait for a read. A map
that stays on chip has a place too, which only the debugger uses.

On a target whose memory is small, a map may reuse the space of one that nothing will read again. That is safe because
such a target has one engine, which has read a layer's input before it writes the next layer's output.
"""

from dataclasses import dataclass

from yolith.compiler.circular_buffer import MapGroup
from yolith.compiler.latencies import BURST_BEATS
from yolith.compiler.operation import Task, reads, writes
from yolith.hardware import layout
from yolith.ir.graph import IMAGE
from yolith.ir.program import Placement, Region
from yolith.ir.qgraph import QGraph, QReorg

ALIGNMENT = BURST_BEATS * layout.BEAT  # so that a map starts with a whole burst


@dataclass(frozen=True)
class Adjacent:
    """Maps that must lie one right after another, so that a layer can read them as one. Often there is just one."""

    sizes: dict[str, int]  # of each map, in bytes
    life: range  # the numbers of the tasks from the first that writes any of them to the last that reads any

    @property
    def size(self) -> int:
        return layout.align(sum(self.sizes.values()), ALIGNMENT)


def allocate(
    tasks: list[Task], graph: QGraph, following: dict[str, str], pitches: dict[str, int], reuse: bool
) -> tuple[dict[str, Placement], dict[Region, int]]:
    """Returns each map's place, and the bytes in each region. With `reuse`, maps whose lives do not meet share space.

    `following` and `pitches` are as `compiler.Prepared` describes them.
    """
    picture = graph.maps[IMAGE]
    places = {IMAGE: Placement(Region.INPUT, 0, picture.channels, picture.height, picture.width)}
    sizes = dict.fromkeys(Region, 0) | {Region.INPUT: layout.picture_bytes(picture.height, picture.width)}
    placed: dict[Region, list[tuple[int, Adjacent]]] = {Region.SCRATCH: [], Region.OUTPUT: []}
    for group in sorted(
        _adjacent_maps(tasks, graph, following, pitches), key=lambda group: -group.size if reuse else 0
    ):
        region = Region.OUTPUT if group.sizes.keys() & graph.outputs else Region.SCRATCH
        offset = 0
        for start, other in sorted(placed[region], key=lambda pair: pair[0]):
            apart = group.life.stop <= other.life.start or other.life.stop <= group.life.start
            if not (reuse and apart and region == Region.SCRATCH) and start < offset + group.size:
                offset = max(offset, start + other.size)
        placed[region].append((offset, group))
        sizes[region] = max(sizes[region], offset + group.size)
        for name, size in group.sizes.items():
            each = graph.maps[name]
            places[name] = Placement(region, offset, each.channels, each.height, each.width, graph.activation_bits)
            offset += size
    return places, {region: layout.align(size, layout.BEAT) for region, size in sizes.items()}


def on_chip_groups(tasks: list[Task], graph: QGraph, following: dict[str, str]) -> list[MapGroup]:
    """The maps that may stay on chip: a layer reads them, though not as its weights, and the host does not."""
    unread = {name for task in tasks for name in writes(task)} - {name for task in tasks for name in reads(task)}
    in_memory = {*graph.outputs, *unread}
    for task in tasks:
        if isinstance(task, QReorg):
            in_memory |= {*reads(task), task.name}
        elif task.weight_map:
            in_memory.add(task.weight_map.name)
    return [
        MapGroup(
            {name: layout.planes(graph.maps[name].channels, graph.activation_bits) for name in group.sizes},
            graph.maps[next(iter(group.sizes))].height,
            graph.maps[next(iter(group.sizes))].width,
        )
        for group in _adjacent_maps(tasks, graph, following, {})
        if not in_memory & group.sizes.keys()
    ]


def _adjacent_maps(
    tasks: list[Task], graph: QGraph, following: dict[str, str], pitches: dict[str, int]
) -> list[Adjacent]:
    first_write = {name: index for index, task in enumerate(tasks) for name in writes(task)}
    last_use = first_write | {name: index for index, task in enumerate(tasks) for name in reads(task)}
    groups = []
    for first in (name for name in first_write if name not in following.values()):
        names = [first]
        while names[-1] in following:
            names.append(following[names[-1]])
        sizes = {}
        for name in names:
            each = graph.maps[name]
            sizes[name] = layout.map_bytes(
                each.channels, 1, pitches.get(name, each.height * each.width), graph.activation_bits
            )
        groups.append(
            Adjacent(sizes, range(min(first_write[name] for name in names), max(last_use[name] for name in names) + 1))
        )
    return groups
