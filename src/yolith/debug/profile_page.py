"""Writes the HTML page of `yolith profile`: a timeline of the engines and the DMA, a roofline, and the waits."""

from itertools import groupby
from pathlib import Path

import numpy as np
from matplotlib.ticker import EngFormatter, MaxNLocator, NullFormatter, StrMethodFormatter

from yolith.debug import page
from yolith.debug.profile import CAUSES, Profile

_ACTIVITIES = {
    "loads input": ("load_start", "load_end", (page.GREEN, "#a5d6bf")),
    "computes": ("compute_start", "compute_end", (page.BLUE, "#a3c2e8")),
    "last writes": ("compute_end", "retired", (page.ORANGE, "#f2cf8f")),
}
_COLOURS = dict(
    zip(("busy", *CAUSES), (page.BLUE, page.RED, page.GREEN, page.PURPLE, page.ORANGE, page.GREY), strict=True)
)
_LABEL_WIDTH = 0.014  # the share of the frame that a layer's number needs on the timeline
_LABELLED_POINTS = 12
_LABEL_GAP = 0.25  # the least distance between numbered dots, as the logarithm of a ratio


def write_profile_page(path: Path, profile: Profile, subject: dict[str, str]) -> None:
    """`subject` holds the captions at the top of the page, which say what was run."""
    plots = {"timeline": _timeline(profile), "roofline": _roofline(profile), "waits": _waits(profile)}
    page.write_page(path, "profile.html", profile=profile, subject=subject, causes=CAUSES, **plots)


def _timeline(profile: Profile) -> str:
    tracks = [(engine, activity) for engine in range(len(profile.target.engines)) for activity in _ACTIVITIES]
    figure, axes = page.new_plot(12, 0.7 + 0.33 * len(tracks))
    for track, (engine, activity) in enumerate(tracks):
        start, end, colours = _ACTIVITIES[activity]
        spans = [span for span in profile.spans if span.engine == engine]
        bars = [(getattr(span, start), getattr(span, end) - getattr(span, start)) for span in spans]
        axes.broken_barh(bars, (track - 0.4, 0.8), facecolors=[colours[span.layer % 2] for span in spans])
        for layer, group in groupby(spans if activity == "computes" else (), key=lambda span: span.layer):
            widest = max(group, key=lambda span: span.compute_end - span.compute_start)
            first, last = widest.compute_start, widest.compute_end
            if last - first > _LABEL_WIDTH * profile.frame.cycles:
                colour = "black" if layer % 2 else "white"
                axes.text(
                    (first + last) / 2,
                    track,
                    profile.layers[layer].label,
                    ha="center",
                    va="center",
                    size=8,
                    color=colour,
                )
    axes.set_yticks(range(len(tracks)), [f"engine {engine}: {activity}" for engine, activity in tracks])
    axes.set(xlabel="cycles from the start command", xlim=(0, profile.frame.cycles), ylim=(len(tracks) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(EngFormatter())
    return page.svg(figure)


def _roofline(profile: Profile) -> str:
    figure, axes = page.new_plot(6, 3.6)
    peak, bandwidth = profile.multipliers, profile.target.memory.bytes_per_cycle
    layers = {number: layer for number, layer in enumerate(profile.layers) if layer.macs}
    points = {number: (layer.macs / layer.total_bytes, layer.macs / layer.cycles) for number, layer in layers.items()}
    intensities = [peak / bandwidth, *(intensity for intensity, _ in points.values())]
    roof = np.array([min(intensities) / 2, peak / bandwidth, max(intensities) * 2])
    axes.plot(roof, np.minimum(roof * bandwidth, peak), color=page.RED)
    areas = [12 + 1500 * layer.cycles / profile.frame.cycles / max(1, 30 / len(layers)) for layer in layers.values()]
    across, up = np.reshape(list(points.values()), (-1, 2)).T
    axes.scatter(across, up, s=areas, color=page.BLUE, alpha=0.5, linewidths=0)
    labelled: list[tuple[float, float]] = []
    for number in sorted(layers, key=lambda each: layers[each].macs / peak - layers[each].cycles)[:_LABELLED_POINTS]:
        if all(abs(np.log(np.divide(points[number], other))).max() > _LABEL_GAP for other in labelled):
            axes.annotate(layers[number].label, points[number], xytext=(4, -8), textcoords="offset points", size=8)
            labelled.append(points[number])
    axes.set(xscale="log", yscale="log", xlabel="MACs per byte through the memory port", ylabel="MACs per cycle")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.3)
    return page.svg(figure)


def _waits(profile: Profile) -> str:
    figure, axes = page.new_plot(6, 3.6)
    bottom = np.zeros(len(profile.layers))
    for part, colour in _COLOURS.items():
        heights = np.array([layer.cycles * layer.time_shares[part] for layer in profile.layers])
        axes.bar(range(len(heights)), heights, bottom=bottom, color=colour, label=part)
        bottom = bottom + heights
    axes.set(xlabel="layer number", ylabel="cycles", ylim=(0, 1.05 * bottom.max()))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    labels = dict(enumerate(layer.label for layer in profile.layers))
    axes.xaxis.set_major_formatter(lambda position, _: labels.get(round(position), ""))
    axes.yaxis.set_major_formatter(EngFormatter())
    figure.legend(loc="outside upper center", ncols=len(_COLOURS), frameon=False, fontsize=8, columnspacing=1)
    return page.svg(figure)
