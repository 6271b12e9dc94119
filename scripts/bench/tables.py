"""The pieces of the page that every target has."""

from collections.abc import Mapping

from scripts import synth
from scripts.bench.frames import Run
from scripts.generate import table
from yolith.hardware.targets import Target

_COLUMNS = {"dsp": "DSP", "lut": "LUT", "ff": "FF", "bram36": "BRAM36", "uram": "URAM"}


def timing(cycles: int, macs: int, multipliers: int, target: Target) -> list[object]:
    return [f"{cycles:,}", f"{cycles / target.clock_mhz / 1000:.3f}", f"{macs / multipliers / cycles:.1%}"]


def timing_header(target: Target) -> list[str]:
    return ["cycles", f"ms at {target.clock_mhz} MHz", "multipliers busy"]


def frames(target: Target, rows: list[tuple[str, Run, str]]) -> str:
    """Each row is a label, its run, and what has been published for it."""
    body = []
    for label, run, published in rows:
        multipliers = target.multipliers * 8 // run.program.activation_bits
        error = run.program.estimated_cycles / run.cycles - 1
        body.append(
            [label, *timing(run.cycles, run.profile.frame.macs, multipliers, target), f"{error:+.1%}", published]
        )
    return table(["frame", *timing_header(target), "estimate's error", "published"], body)


def waits(run: Run) -> list[str]:
    """Where the time went that the multipliers were not busy."""
    frame = run.profile.frame
    shares = ", ".join(f"{cause} {share:.1%}" for cause, share in frame.time_shares.items() if cause != "busy")
    port, local = frame.total_bytes / 1e6, frame.local_bytes / 1e6
    return [
        f"In the table's first frame, the engines take a pixel in {frame.time_shares['busy']:.1%} of their cycles. "
        f"They wait in the rest, for [these causes](debugging.md#profile): {shares}. The frame moves {port:.1f} MB "
        f"through the memory port, and {local:.1f} MB through the local RAM."
    ]


def resources(target: Target, published: Mapping[str, list[str]]) -> list[str]:
    report = synth.estimate(target)
    columns = {key: title for key, title in _COLUMNS.items() if key != "uram" or target.uram}
    levels = f"The most LUTs on a path of the second clock is {report['fast_lut_levels']}. " * (target.dsp_rate == 2)
    rows: list[list[object]] = [
        [name, *(f"{block[column]:,g}" for column in columns)]
        for name, block in report["blocks"].items()
        if any(block.values())
    ]
    rows.append(["**total**", *(f"**{report[column]:,g}**" for column in columns)])
    rows += [[name, *figures] for name, figures in published.items()]
    name = target.name if target.built_in else f"{target.name}.toml"
    return [
        "### Resources",
        f"These are from `make synth TARGET={name}`, on `{report['top']}` (sources {report['sources'][:12]}). "
        f"The logic delay is **{report['logic_delay_ns']:.2f} ns**. {levels}"
        f"The largest fan-out is {report['fanout']:,} cells. A LUT counts towards the block whose register it feeds.",
        table(["block", *columns.values()], rows),
    ]
