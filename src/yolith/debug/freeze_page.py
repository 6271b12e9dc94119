"""Writes the HTML page of `yolith freeze`, which shows each layer's maps side by side and plots the errors."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Normalize
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray

from yolith.debug import page
from yolith.debug.freeze import Findings, Row
from yolith.ir.scaling import dequantize
from yolith.quant.report import COLLAPSE_SQNR, MAX_SQNR
from yolith.vision.images import encode_image


@dataclass(frozen=True)
class Picture:
    title: str
    caption: str
    uri: str


def write_freeze_page(path: Path, findings: Findings, subject: dict[str, str]) -> None:
    """`subject` holds the captions at the top of the page, which say what was run."""
    measured = tuple(row for row in findings.rows if row.measured)
    focus = findings.asked or findings.first_wrong or min(measured, key=lambda row: row.sqnr, default=None)
    page.write_page(
        path,
        "freeze.html",
        findings=findings,
        subject=subject,
        focus=focus,
        pictures={row.number: _pictures(findings, row) for row in findings.shown if focus},
        plots=[_sqnr_plot(measured), _difference_plot(findings.rows)] if focus else [],
    )


def _pictures(findings: Findings, row: Row) -> list[Picture]:
    """Draws one channel of each map, on one colour scale: the first channel that differs, or else the most varied."""
    check, scaling = row.check, findings.network.qgraph.maps[row.name]
    maps = row.signal, dequantize(scaling, check.reference), dequantize(scaling, check.hardware)
    wrong = check.hardware != check.reference
    if row.float_map[0].size == 1:
        what, differences = "all channels", _square(wrong.astype(np.float32))
        floats, reference, hardware = map(_square, maps)
    else:
        channel = check.mismatch.first[0] if check.mismatch else int(row.signal.var(axis=(1, 2)).argmax())
        what, differences = f"channel {channel}", wrong.sum(axis=0, dtype=np.float32)
        floats, reference, hardware = (each[channel] for each in maps)
    low, high = float(np.nanmin([floats, reference])), float(np.nanmax([floats, reference]))
    error, most = reference - floats, int(np.nanmax(differences))
    reach, values = float(np.nanmax(abs(error))), f"{what}, {low:.3g} to {high:.3g}"
    # Any difference starts well up the colour scale, so that a single one shows.
    marked = np.where(differences > 0, differences + most, differences)
    pictures = [
        Picture("Float model", values, _png(floats, "viridis", low, high)),
        Picture("Integer reference", values, _png(reference, "viridis", low, high)),
        Picture("Hardware", values, _png(hardware, "viridis", low, high)),
        Picture(
            "Hardware against reference",
            f"wrong channels at each pixel, up to {most}" if most else "no difference in any channel",
            _png(marked, "Reds", 0, 2 * most or 1),
        ),
        Picture("Reference minus float", f"{what}, within ±{reach:.2g}", _png(error, "RdBu_r", -reach, reach or 1e-9)),
    ]
    return pictures if row.measured else pictures[1:-1]


def _square(vector: NDArray[np.float32]) -> NDArray[np.float32]:
    """Lays out the channels of a one-pixel map, such as a classifier's, as a square picture."""
    side = math.ceil(math.sqrt(vector.size))
    return np.pad(vector.ravel(), (0, -vector.size % side), constant_values=np.nan).reshape(-1, side)


def _png(values: NDArray[np.float32], colours: str, low: float, high: float) -> str:
    rgba = colormaps[colours].with_extremes(bad="white")(Normalize(low, high)(values), bytes=True)
    return page.data_uri("image/png", encode_image(np.ascontiguousarray(np.asarray(rgba)[..., :3]), ".png"))


def _sqnr_plot(rows: tuple[Row, ...]) -> Picture:
    figure, axes = page.new_plot(6, 2.3)
    axes.bar([row.number for row in rows], [row.sqnr for row in rows], color=page.BLUE)
    axes.axhline(COLLAPSE_SQNR, color=page.ORANGE, linestyle="--", linewidth=1)
    top = 1.15 * max([COLLAPSE_SQNR, *(row.sqnr for row in rows if row.sqnr < MAX_SQNR)])
    axes.set(xlabel="layer number", ylabel="SQNR, dB", ylim=(None, top))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return Picture("Reference against float", "Under the dashed line, a layer has collapsed.", page.svg(figure))


def _difference_plot(rows: tuple[Row, ...]) -> Picture:
    figure, axes = page.new_plot(6, 2.3)
    exact = [row.number for row in rows if not row.check.mismatch]
    axes.plot(exact, [0] * len(exact), ".", color=page.GREEN, clip_on=False, zorder=3)
    for row in rows:
        if mismatch := row.check.mismatch:
            colour, share = page.GREY if mismatch.inherited else page.RED, mismatch.count / row.float_map.size
            axes.bar(row.number, share, color=colour)
            if not mismatch.inherited:  # a bar for a few wrong values is too low to see
                axes.plot(row.number, share, "v", color=colour, clip_on=False, zorder=3)
    axes.set(xlabel="layer number", ylabel="values that differ", ylim=(0, 1 if len(exact) == len(rows) else None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    caption = "Green layers are exact. Red ones are at fault, and grey ones were given wrong inputs."
    return Picture("Hardware against reference", caption, page.svg(figure))
