"""Works out where a program must stop for each layer's output to be read, and which layer a user's name means."""

from dataclasses import dataclass
from difflib import get_close_matches

from yolith.debug.exposure import exposed
from yolith.errors import YolithError
from yolith.hardware import layout
from yolith.ir.graph import Graph
from yolith.ir.program import Placement, Program
from yolith.ir.qgraph import Layer, QConv, QGraph


@dataclass(frozen=True)
class Probe:
    """A layer whose output is written to external memory, or can be redirected there, and when it can be read."""

    layer: Layer
    stop: int  # the instruction to freeze before
    kept_until: int | None  # the last breakpoint before its memory is reused; None if it never is
    fused: tuple[str, ...]  # the layers that are fused into this one, whose own outputs are never stored

    @property
    def name(self) -> str:
        return self.layer.name

    @property
    def note(self) -> str:
        """A remark for the user, if the map also holds the work of other layers."""
        notes = [f"includes {', '.join(self.fused)}, whose own output is never stored"] if self.fused else []
        if isinstance(self.layer, QConv) and self.layer.residual and self.layer.float_node not in (self.name, ""):
            notes.append(f"compared after its fused add, {self.layer.float_node}")
        return "; ".join(notes)

    def readable(self, stop: int) -> bool:
        """Whether its map is in memory once the instructions before `stop` have run."""
        return self.stop <= stop and (self.kept_until is None or stop <= self.kept_until)


def reads(layer: Layer) -> list[str]:
    others = (layer.residual, layer.weight_map) if isinstance(layer, QConv) else ()
    return [*(source.map for source in layer.sources), *filter(None, others)]


def find_probes(qgraph: QGraph, program: Program) -> list[Probe]:
    """The probes in the graph's order, so that each comes after the layers that it reads."""
    program = exposed(program)
    stops = {name: index + 1 for index, step in enumerate(program.steps) for name in step.layers}
    # The driver runs these before it reports the freeze.
    stops |= {step.target: step.before for step in program.host_steps}
    fused: dict[str, tuple[str, ...]] = {}
    for layer in qgraph.layers:
        hidden = (name for name in reads(layer) if name not in program.maps)
        fused[layer.name] = tuple(dict.fromkeys(each for name in hidden for each in (*fused[name], name)))
    return [
        Probe(layer, stops[layer.name], _kept_until(layer.name, stops[layer.name], program), fused[layer.name])
        for layer in qgraph.layers
        if layer.name in program.maps
    ]


def layer_numbers(probes: list[Probe]) -> dict[str, int]:
    """The number by which `freeze` and `profile` show each layer that can be read."""
    return {probe.name: number for number, probe in enumerate(probes)}


def _kept_until(name: str, stop: int, program: Program) -> int | None:
    overlapping = {other for other, place in program.maps.items() if _overlap(place, program.maps[name])}
    writers = [index for index, step in enumerate(program.steps) if overlapping.intersection(step.layers)]
    writers += [step.before - 1 for step in program.host_steps if step.target in overlapping]
    return min((index for index in writers if index >= stop), default=None)


def _overlap(first: Placement, second: Placement) -> bool:
    return first.region == second.region and first.offset < _end(second) and second.offset < _end(first)


def _end(place: Placement) -> int:
    return place.offset + layout.map_bytes(place.channels, place.height, place.width, place.bits)


def find_layer(name: str, graph: Graph, probes: list[Probe]) -> tuple[Probe, str]:
    """Finds the probe for the name of a layer, a node or a module of the model.

    If the probe has another name than the one that was asked for, the string explains why. Otherwise it is empty.
    """
    holders = {each: probe for probe in probes for each in (*probe.fused, probe.layer.float_node)}
    holders |= {probe.name: probe for probe in probes}
    if name in holders:
        probe = holders[name]
        if name == probe.name:
            return probe, ""
        return probe, f"{name} is fused or chained with {probe.name}, so the fused result is compared"
    if any(node.name == name for node in graph.nodes):
        reader = next((node.name for node in graph.nodes if name in node.inputs), None)
        if reader is None:
            raise YolithError(f"{name} is not computed by the core")
        probe, _ = find_layer(reader, graph, probes)
        return probe, f"{name} is never stored by itself, so {probe.name}, which is computed from it, is compared"
    if inside := [node.name for node in graph.nodes if node.name.startswith(f"{name}.")]:
        probe, _ = find_layer(inside[-1], graph, probes)
        return probe, f"{name} is a block, so its last layer, {probe.name}, is compared"
    nearest = get_close_matches(name, holders, n=3, cutoff=0)
    raise YolithError(f"no layer is called {name!r}; the nearest are {', '.join(nearest)} (`yolith info` lists all)")
