"""Compares a core with the integer reference, layer by layer, on the program that the driver has loaded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from yolith.debug.capture import Capture, corrupt_constants, stepped, uninterrupted
from yolith.debug.exposure import exposing
from yolith.debug.probes import Probe, find_probes, reads
from yolith.ir.program import Program
from yolith.ir.qgraph import Integers, QGraph
from yolith.reference import integer
from yolith.runtime.driver import Driver
from yolith.vision.letterbox import Pixels, integer_input


@dataclass(frozen=True)
class Share:
    """One engine's part of a layer."""

    engine: int
    rows: tuple[int, int]  # the first row, and one past the last
    differences: int
    instructions: tuple[int, ...]  # the instructions whose results differ


@dataclass(frozen=True)
class Mismatch:
    count: int
    first: tuple[int, int, int]  # channel, row, column
    inherited: bool  # the layer computed correctly, but from inputs that were already wrong
    unwritten: bool  # every wrong value is still what memory was filled with
    uninterrupted_only: bool  # the layer is exact if the core stops after every layer and keeps no map on chip
    on_chip: tuple[str, ...]  # the maps that the layer reads from the local RAM in a normal frame
    shares: tuple[Share, ...]


@dataclass(frozen=True, eq=False)
class Check:
    probe: Probe
    hardware: Integers
    reference: Integers
    mismatch: Mismatch | None


@dataclass(frozen=True, eq=False)
class Inspection:
    checks: tuple[Check, ...]  # each layer comes after the layers that it reads
    unread: tuple[str, ...]  # layers that ran, but were overwritten before the breakpoint
    fault: str | None  # where and why the core stopped, if it did
    corrupt_constants: NDArray[np.intp]  # their addresses; they are checked only if something else is wrong

    @property
    def differing(self) -> list[Check]:
        return [check for check in self.checks if check.mismatch]

    @property
    def exact(self) -> bool:
        return not self.differing and self.fault is None


def walk(driver: Driver, qgraph: QGraph, pixels: Pixels) -> Inspection:
    """Checks every layer twice, in two frames.

    One frame stops after each layer, with every map in external memory. That shows what a layer wrote before anything
    can overwrite it. But stopping empties the engines' pipelines, which hides a missing dependency, and that frame does
    not use the local RAM. So the other frame runs without a stop, exactly as it is deployed.
    """
    probes, reference = find_probes(qgraph, driver.program), integer.run(qgraph, integer_input(pixels))
    deployed = uninterrupted(driver, pixels, probes)
    with exposing(driver):
        frozen = stepped(driver, pixels, probes)
    if not _differs(frozen, reference):
        _trace_back(driver, pixels, probes, reference, deployed)
    return _judge(driver, qgraph, probes, reference, [frozen, deployed], unread=())


def inspect_layer(driver: Driver, qgraph: QGraph, pixels: Pixels, stop: int) -> Inspection:
    """Freezes before the instruction `stop`, and checks all that has been computed by then."""
    probes, reference = find_probes(qgraph, driver.program), integer.run(qgraph, integer_input(pixels))
    with exposing(driver):
        captures = [uninterrupted(driver, pixels, probes, stop)]
    if driver.program.on_chip and not _differs(captures[0], reference):
        with exposing(driver, {probe.name for probe in probes if probe.stop == stop}):
            captures.append(uninterrupted(driver, pixels, probes, stop))
        _trace_back(driver, pixels, [probe for probe in probes if probe.stop <= stop], reference, captures[1])
    unread = tuple(probe.name for probe in probes if probe.stop <= stop and not probe.readable(stop))
    return _judge(driver, qgraph, probes, reference, captures, unread)


def _trace_back(
    driver: Driver, pixels: Pixels, probes: Sequence[Probe], reference: Mapping[str, Integers], capture: Capture
) -> None:
    """If the capture has a wrong map, looks for an earlier wrong one among the maps that it lacks.

    A fault may have begun in a map that stayed on chip, or that was overwritten before the frame ended. Each such map
    is read in a frame of its own, and is added to the capture.
    """
    if not _differs(capture, reference):
        return
    for probe in probes:
        if probe.name not in capture.maps:
            with exposing(driver, {probe.name}):
                capture.maps |= uninterrupted(driver, pixels, [probe], probe.stop).maps
        if not np.array_equal(capture.maps.get(probe.name, reference[probe.name]), reference[probe.name]):
            return


def _differs(capture: Capture, reference: Mapping[str, Integers]) -> bool:
    return any(not np.array_equal(values, reference[name]) for name, values in capture.maps.items())


def _judge(
    driver: Driver,
    qgraph: QGraph,
    probes: Sequence[Probe],
    reference: Mapping[str, Integers],
    captures: Sequence[Capture],
    unread: tuple[str, ...],
) -> Inspection:
    """Compares the captures with the reference.

    A wrong layer is reported from the first capture in which it is wrong.
    """
    explained = [_explained(qgraph, capture, reference) for capture in captures]
    local = {name for group in driver.program.on_chip.groups for name in group} if driver.program.on_chip else set()
    checks = []
    for probe in probes:
        name, expected = probe.name, reference[probe.name]
        seen = [(capture, known) for capture, known in zip(captures, explained, strict=True) if name in capture.maps]
        for position, (capture, known) in enumerate(seen):
            values = capture.maps[name]
            wrong = values != expected
            if wrong.any():
                channel, row, column = map(int, np.unravel_index(wrong.argmax(), wrong.shape))
                mismatch = Mismatch(
                    count=int(wrong.sum()),
                    first=(channel, row, column),
                    inherited=name in known,
                    unwritten=bool((values[wrong].view(np.uint8) == capture.fill).all()),
                    uninterrupted_only=position > 0,
                    on_chip=tuple(each for each in reads(probe.layer) if each in local),
                    shares=_shares(driver.program, name, wrong),
                )
                checks.append(Check(probe, values, expected, mismatch))
                break
        else:
            checks += [Check(probe, capture.maps[name], expected, None) for capture, _ in seen[:1]]
    fault = next((capture.fault for capture in captures if capture.fault), None)
    suspect = fault or any(check.mismatch for check in checks)
    return Inspection(tuple(checks), unread, fault, corrupt_constants(driver) if suspect else np.zeros(0, np.intp))


def _explained(qgraph: QGraph, capture: Capture, reference: Mapping[str, Integers]) -> set[str]:
    """The wrong layers whose errors are inherited: given the hardware's wrong inputs, the reference agrees with it."""
    maps, wrong, explained = dict(reference), set[str](), set[str]()
    for layer in qgraph.layers:
        name = layer.name
        tainted = wrong.intersection(reads(layer))
        redone = integer.run_layer(layer, maps, qgraph.activation_bits) if tainted else reference[name]
        maps[name] = capture.maps.get(name, redone)
        if not np.array_equal(maps[name], reference[name]):
            wrong.add(name)
            if np.array_equal(maps[name], redone):
                explained.add(name)
    return explained


def _shares(program: Program, name: str, wrong: NDArray[np.bool_]) -> tuple[Share, ...]:
    steps = {index: step for index, step in enumerate(program.steps) if name in step.layers}
    counts = {index: int(wrong[:, slice(*step.rows), slice(*step.columns)].sum()) for index, step in steps.items()}
    shares = []
    for engine in sorted({step.engine for step in steps.values()}):
        own = [index for index, step in steps.items() if step.engine == engine]
        rows = min(steps[index].rows[0] for index in own), max(steps[index].rows[1] for index in own)
        shares.append(Share(engine, rows, sum(counts[i] for i in own), tuple(i for i in own if counts[i])))
    return tuple(shares)
