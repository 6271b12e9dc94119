"""Compares a core, the integer reference and the float model, and says in sentences which of them is at fault."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from yolith.debug.inspection import Check, Inspection, Mismatch, Share
from yolith.debug.probes import Probe, layer_numbers
from yolith.ir.scaling import dequantize
from yolith.network import Network
from yolith.quant import report
from yolith.reference import floating
from yolith.vision.letterbox import Pixels, float_input

MOST_NAMED = 5  # the most layers or instructions that one sentence lists


@dataclass(frozen=True, eq=False)
class Row:
    """One layer's row of the table.

    Its figures compare the reference with the float model, and so they include the error of earlier layers.

    A layer that computes only part of a float node has nothing to be compared with. It gets no figures, and the
    reference's map stands in for the float model's.
    """

    number: int  # its position among the layers that can be read
    check: Check
    float_map: NDArray[np.float32]  # the float model's output
    signal: NDArray[np.float32]  # the same, but clipped to the integers' range if it is an output of the network
    sqnr: float  # dB
    cosine: float
    saturated: float  # the share of the float model's values that lie beyond the integers' range
    note: str

    @property
    def name(self) -> str:
        return self.check.probe.name

    @property
    def shape(self) -> str:
        return "x".join(map(str, self.float_map.shape))

    @property
    def measured(self) -> bool:
        return bool(self.check.probe.layer.float_node)

    @property
    def figures(self) -> tuple[str, str, str]:
        return (f"{self.sqnr:.1f}", f"{self.cosine:.4f}", f"{self.saturated:.2%}") if self.measured else ("", "", "")

    @property
    def status(self) -> str:
        mismatch = self.check.mismatch
        if mismatch is None:
            return "exact"
        return f"{mismatch.count:,} differ at {mismatch.first}{', inherited' if mismatch.inherited else ''}"


@dataclass(frozen=True, eq=False)
class Findings:
    network: Network
    rows: tuple[Row, ...]
    asked: Row | None  # the layer that the user named
    exact: bool
    hardware_verdict: list[str]
    quantisation_verdict: str

    @property
    def shown(self) -> list[Row]:
        """The rows to print: all of them, or if the user named a layer, that one and the first that differs."""
        if self.asked is None:
            return list(self.rows)
        return [row for row in self.rows if row in (self.asked, self.first_wrong)]

    @property
    def first_wrong(self) -> Row | None:
        return next((row for row in self.rows if row.check.mismatch), None)


def assess(
    network: Network, pixels: Pixels, inspection: Inspection, probes: list[Probe], asked: Probe | None = None
) -> Findings:
    maps = floating.run(network.graph, float_input(pixels))
    sqnr = report.layer_sqnr(network.graph, network.qgraph, [pixels])
    numbers = layer_numbers(probes)
    rows = tuple(
        _row(network, numbers[check.probe.name], check, maps[check.probe.layer.float_node], sqnr[check.probe.name])
        if check.probe.layer.float_node
        else _step_row(network, numbers[check.probe.name], check)
        for check in inspection.checks
    )
    return Findings(
        network=network,
        rows=rows,
        asked=next((row for row in rows if asked and row.name == asked.name), None),
        exact=inspection.exact,
        hardware_verdict=hardware_verdict(inspection),
        quantisation_verdict=_quantisation_verdict(tuple(row for row in rows if row.measured)),
    )


def _row(network: Network, number: int, check: Check, floats: NDArray[np.float32], sqnr: float) -> Row:
    scaling, ends = network.qgraph.maps[check.probe.name], np.iinfo(check.reference.dtype)
    low, high = np.sort([dequantize(scaling, np.full((1, 1, 1), end)) for end in (ends.min, ends.max)], axis=0)
    half_step = abs(scaling.scale[:, None, None]) / 2
    saturated = float(np.mean((floats < low - half_step) | (floats > high + half_step)))
    is_output = check.probe.name in network.qgraph.outputs
    signal = floats.clip(low, high) if is_output else floats  # the SQNR is computed after the same clipping
    notes = check.probe.note, "an output: extreme logits are clipped on purpose" if is_output and saturated else ""
    cosine = _cosine(signal, dequantize(scaling, check.reference))
    return Row(number, check, floats, signal, sqnr, cosine, saturated, "; ".join(filter(None, notes)))


def _step_row(network: Network, number: int, check: Check) -> Row:
    values = dequantize(network.qgraph.maps[check.probe.name], check.reference)
    notes = check.probe.note, "a step that the float model does not have"
    return Row(number, check, values, values, np.nan, np.nan, np.nan, "; ".join(filter(None, notes)))


def _cosine(first: NDArray[np.float32], second: NDArray[np.float32]) -> float:
    left, right = first.ravel().astype(np.float64), second.ravel().astype(np.float64)
    lengths = np.linalg.norm(left) * np.linalg.norm(right)
    return float(left @ right / lengths) if lengths else float(np.array_equal(left, right))


def hardware_verdict(inspection: Inspection) -> list[str]:
    """Sentences that say how the hardware differs from the reference, with the most important first."""
    if inspection.exact:
        count = len(inspection.checks)
        return [f"The hardware equals the reference in {f'all {count} layers' if count > 1 else 'the layer'} compared."]
    sentences = []
    if inspection.differing:
        first, *others = inspection.differing
        assert first.mismatch is not None
        sentences += _describe(first, first.mismatch)
        own = [check.probe.name for check in others if check.mismatch and not check.mismatch.inherited]
        if own:
            sentences.append(f"Also wrong beyond what their inputs explain: {_first_few(own)}.")
        elif others:
            sentences.append(f"Every later difference follows from it (layers affected: {len(others)}).")
    if inspection.fault:
        sentences.append(f"The frame did not finish: {inspection.fault}.")
    if inspection.unread:
        sentences.append(
            f"Already overwritten, and so not compared: {_first_few(list(inspection.unread))}. Omit --layer."
        )
    if (corrupt := inspection.corrupt_constants).size:
        sentences.append(
            f"The weights and tables in device memory are not the program's (bytes that differ: {corrupt.size:,}, "
            f"the first at 0x{corrupt[0]:08x}): suspect the memory or the link to it, or a stray write."
        )
    return sentences


def _describe(check: Check, mismatch: Mismatch) -> list[str]:
    channel, row, column = mismatch.first
    sentences = [
        f"The first layer that differs is {check.probe.name}{f' ({check.probe.note})' if check.probe.note else ''}.",
        f"{mismatch.count:,} of {check.reference.size:,} values differ. The first is at channel {channel}, row {row}, "
        f"column {column}: {check.hardware[mismatch.first]} where the reference has {check.reference[mismatch.first]}.",
    ]
    sentences.append(" ".join(map(_describe_share, mismatch.shares)) or "The host computes this layer.")
    if mismatch.unwritten:
        sentences.append("The wrong values are what memory held before the frame: they were never written.")
    if mismatch.uninterrupted_only:
        sentences.append(
            "It is exact when the core stops after every layer, and wrong only in an uninterrupted frame: "
            "suspect a missing dependency, a later layer that overwrites it, or a fault that comes and goes."
        )
        if mismatch.on_chip:
            sentences.append(
                f"Only that frame keeps {_first_few(list(mismatch.on_chip))} on chip: suspect the local RAM too."
            )
    return sentences


def _describe_share(share: Share) -> str:
    where = f"Engine {share.engine}, rows {share.rows[0]} to {share.rows[1] - 1}"
    if not share.differences:
        return f"{where}: exact."
    listed = f"instruction{'s' * (len(share.instructions) > 1)} {_first_few(list(map(str, share.instructions)))}"
    return f"{where}: {share.differences:,} differ, from {listed}."


def _first_few(names: list[str]) -> str:
    return ", ".join(names[:MOST_NAMED]) + (f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else "")


def _quantisation_verdict(rows: tuple[Row, ...]) -> str:
    if not rows:
        return ""
    if warnings := report.collapse_warnings({row.name: row.sqnr for row in rows}):
        return f"On this picture, {warnings[0]}."
    worst = min(rows, key=lambda row: row.sqnr)
    return f"Against the float model, the lowest SQNR is {worst.sqnr:.1f} dB, at {worst.name}: no layer collapses."
