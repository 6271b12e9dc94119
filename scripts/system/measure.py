"""Runs frames through a simulated system, checks them against the reference, and counts their cycles."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from typing import Any
from unittest import mock

from scripts.system.bench import Bench
from scripts.system.wires import Faults
from yolith.errors import HardwareFault
from yolith.hardware.gateway import Status
from yolith.inference.detector import Detector, Result
from yolith.network import Network
from yolith.runtime.litex.device import LitexDevice
from yolith.runtime.litex.packets import Channel, Commands
from yolith.vision.letterbox import Pixels

PCIE_BYTES_PER_SECOND = 2e9  # four lanes of Gen2
MISTREATED = 0.02  # the share of the Ethernet frames, in each direction, that the last run loses or repeats


class Counting:
    """Counts the bytes of the commands and of what they read. Headers, checks, polls and retries are not counted."""

    def __init__(self, channel: Channel) -> None:
        self._channel, self.name, self.sent, self.received = channel, channel.name, 0, 0

    def status(self) -> dict[Status, int]:
        return self._channel.status()

    def exchange(self, packets: Sequence[Commands]) -> bytes:
        self.sent += sum(len(each.words) for each in packets)
        self.received += sum(4 * each.reads for each in packets)
        return self._channel.exchange(packets)

    def close(self) -> None:
        self._channel.close()


@dataclass(frozen=True)
class Frames:
    network: Network
    pictures: Sequence[Pixels]
    expected: Sequence[Result]  # from the reference

    def __call__(self, bench: Bench) -> dict[str, Any]:
        """The figures of frames whose outputs come back whole, and under `sifted` those that bring back only boxes."""
        channel, link = Counting(bench.channel), bench.simulator.twin.link
        with (
            mock.patch("yolith.inference.runner.open_device", return_value=LitexDevice(channel)),
            closing(Detector(self.network, "litex", whole_outputs=True)) as detector,
        ):
            figures = self._run(detector, bench, channel, hashed=True)
            with mock.patch.object(detector, "_least_score", 0.25):
                figures["sifted"] = self._run(detector, bench, channel, hashed=False)
            if link.kind == "ethernet":
                bench.wire.faults = faults = Faults(MISTREATED)
                figures["with_faults"] = self._run(detector, bench, channel, hashed=True) | faults.counts
                if len(faults.counts) < 2:
                    raise HardwareFault("too few packets were lost or repeated to show anything")
            if link.kind == "pcie":
                figures["interrupts"] = bench.wire.interrupts
        return figures

    def _run(self, detector: Detector, bench: Bench, channel: Counting, hashed: bool) -> dict[str, Any]:
        times, core_cycles, channel.sent, channel.received = [], [], 0, 0
        for result, expected in zip(detector.detect_all(self.pictures), self.expected, strict=True):
            times.append(bench.simulator.cycles)
            core_cycles.append(result.cycles or 0)
            if result.detections != expected.detections or (hashed and result.output_sha256 != expected.output_sha256):
                raise HardwareFault(f"frame {len(times)} differs from the reference")
        twin, frames = bench.simulator.twin, len(self.pictures)
        sent, received = channel.sent / frames, channel.received / frames
        seconds = {
            "uart": (sent + received) * 10 / twin.link.baud,  # its bridge takes turns
            "ethernet": max(sent, received) / 125e6,
            "pcie": max(sent, received) / PCIE_BYTES_PER_SECOND,
        }[twin.link.kind]
        frame_cycles = max(later - earlier for earlier, later in pairwise(times))
        return {
            "core_cycles": round(sum(core_cycles) / frames),
            "wire_cycles": round(seconds * twin.clock_hz),
            "frame_cycles": frame_cycles,
            "frames_per_second": round(twin.clock_hz / frame_cycles, 2),
            "bytes_sent": round(sent),
            "bytes_received": round(received),
            "boxes": sum(len(each.detections) for each in self.expected),
        }
