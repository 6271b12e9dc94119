"""The back end's host side, against LiteX's own definitions, and with boards that misbehave."""

import dataclasses
import socket
import struct
import subprocess
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import litepcie
import numpy as np
import pytest
from litex.tools.remote.etherbone import EtherbonePacket

from tests.c.networks import described, headed
from yolith.errors import HardwareFault, YolithError
from yolith.hardware import gateway, layout
from yolith.hardware.gateway import Flag, Status
from yolith.heads.logits import Logits
from yolith.ir.program import Placement, Region
from yolith.ir.qgraph import Map
from yolith.runtime.litex import etherbone, pcie
from yolith.runtime.litex.device import LitexDevice
from yolith.runtime.litex.window import WindowChannel
from yolith.runtime.sifting import read_sifted

BOARD, STRANGER = "127.0.0.2", "127.0.0.3"


def bound(address, port=0):
    peer = socket.socket(type=socket.SOCK_DGRAM)
    peer.bind((address, port))
    peer.settimeout(5)
    return peer


def test_records_are_litex_s_and_only_the_board_s_replies_are_taken():
    with bound(BOARD) as board, bound(STRANGER, port := board.getsockname()[1]) as stranger:
        link = etherbone.connect(BOARD, port)
        with closing(bridge := etherbone.Etherbone(link, "board")):
            host = link.getsockname()
            assert host == ("127.0.0.1", port)
            bridge.write(5, struct.pack("<2I", 0x11223344, 7))
            packet = EtherbonePacket(init=board.recv(2048))
            packet.decode()
            assert (packet.records[0].writes.base_addr, packet.records[0].writes.get_datas()) == (20, [0x11223344, 7])

            header = bytes.fromhex("4e6f1044 00000000 000f0100") + (4 * ((bridge._tag + 1) % 2**30)).to_bytes(4)
            board.sendto(b"short", host)
            stranger.sendto(header + b"evil", host)
            board.sendto(header + b"good", host)
            assert bridge.read([(9, 1)]) == [b"doog"]
            packet = EtherbonePacket(init=board.recv(2048))
            packet.decode()
            assert packet.records[0].reads.get_addrs() == [36]
            with pytest.raises(YolithError, match="another program is using"):
                etherbone.connect(BOARD, port)


@pytest.mark.parametrize(
    ("device", "message"),
    [
        ([], "give the board with --device"),
        (["--device", "192.168.1"], "not an IPv4 address"),
        (["--device", "127.0.0.2:70000"], "not the address of one board"),
        (["--device", "/nowhere/litepcie0"], "no such device; build and load the driver"),
        (["--device", "/nowhere/ttyUSB0"], "No such file"),
    ],
)
def test_a_wrong_device_is_named(command, device, message):
    done = command("selftest", "--backend", "litex", *device)
    assert done.status == 2 and message in done.err


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({Status.IDENTITY: 0x6F}, "not one from this release's `yolith build`"),
        ({Status.FLAGS: Flag.DRAM_TESTED | Flag.DRAM_FAILED}, "DRAM has failed its test"),
        ({Status.FLAGS: 0}, "DRAM is never reported ready"),
        ({}, "gives no sound reply"),
    ],
)
def test_a_board_that_cannot_run_a_frame_is_named(changes, message):
    """This board accepts every packet, and never replies."""
    status = dict.fromkeys(Status, 1000) | {Status.IDENTITY: gateway.IDENTITY, Status.FLAGS: 1} | changes

    def write(*_):
        status[Status.POSITION] += 1

    def read(spans):
        status[Status.TICKS] += 100
        return [struct.pack("<7I", *status.values()) if at == gateway.STATUS else bytes(4 * n) for at, n in spans]

    with pytest.raises(HardwareFault, match=message):
        LitexDevice(WindowChannel(SimpleNamespace(name="board", read=read, write=write))).read_register(0)


def test_the_ioctls_and_the_buffers_are_those_of_litepcie_s_driver(tmp_path):
    names = "REG DMA DMA_WRITER DMA_READER MMAP_DMA_INFO LOCK MMAP_DMA_WRITER_UPDATE"
    values = [*(f"LITEPCIE_IOCTL_{name}" for name in names.split()), "DMA_BUFFER_SIZE", "DMA_BUFFER_COUNT"]
    prints = "".join(f'printf("%lu ", (unsigned long){each});' for each in values)
    includes = "".join(f"#include <{name}.h>\n" for name in ("stdint", "stdio", "sys/ioctl", "litepcie"))
    (tmp_path / "main.c").write_text(f"{includes}int main(void) {{{prints}}}")
    for name in ("csr.h", "soc.h"):
        (tmp_path / name).touch()
    kernel = Path(litepcie.__file__).parent / "software/kernel"
    subprocess.run(["cc", "main.c", "-I.", f"-I{kernel}"], cwd=tmp_path, check=True)
    printed = subprocess.check_output(tmp_path / "a.out").split()
    assert list(map(int, printed)) == [*(each.code for each in pcie.Request), gateway.DMA_BUFFER_BYTES, pcie.BUFFERS]


class Memory:
    """Scans and gathers as tests/litex/test_links.py shows that a board does."""

    def __init__(self, data):
        self.cells, self.gathered = np.frombuffer(data, np.int8).reshape(-1, 16), 0

    def scan(self, regions):
        return [(self.cells[at // 16 :][:n] > np.frombuffer(limits, np.int8)).any(axis=1) for at, n, limits in regions]

    def gather(self, columns):
        self.gathered += sum(count for _, count, _ in columns)
        return b"".join(self.cells[at // 16 :: step][:count].tobytes() for at, count, step in columns)


@pytest.mark.parametrize("dtype", [np.int8, np.int16])
@pytest.mark.parametrize("kind", ["yolov5", "region", "dfl", *range(12)])
def test_what_a_sieve_leaves_behind_changes_no_box(kind, dtype):
    network = headed(kind) if isinstance(kind, str) else described(kind)
    head = dataclasses.replace(network.graph.head, coding=dataclasses.replace(network.graph.head.coding, nms=True))
    random, top = np.random.default_rng(0), np.iinfo(dtype).max
    scalings, values, places, data = {}, {}, {}, b""
    for name in head.outputs:
        count = network.qgraph.maps[name].channels
        scalings[name] = Map(count, 5, 7, random.uniform(4, 20, count) / top, random.uniform(-0.3, 0.3, count) * top)
        highest = np.where(random.random((5, 7)) < 0.3, top, -top // 2)  # most positions hold nothing
        values[name] = random.integers(-top - 1, highest, (count, 5, 7), endpoint=True).astype(dtype)
        places[name] = Placement(Region.OUTPUT, len(data), count, 5, 7, 8 * values[name].itemsize)
        data += layout.pack_map(values[name])

    def boxes(maps, conf):
        found = head.decode({name: Logits(maps[name], scalings[name]) for name in maps}, conf, every_class=True)
        return found.corners.tolist(), found.scores.tolist(), found.class_ids.tolist()

    scores = sorted(boxes(values, 0)[1])
    edges = np.float32(scores[:: -len(scores) // 10])
    for conf in (0, 1e-40, 1, *edges.tolist(), *np.nextafter(edges, 0).tolist(), 0.5):
        memory, sieves = Memory(data), head.sieves(scalings, conf)
        sifted = read_sifted(memory, sieves, places, lambda name: places[name].offset)
        assert boxes(values | sifted, conf) == boxes(values, conf)
    assert bool(sieves) == ("objectness" in head.coding.places or head.coding.score.function == "sigmoid")
    assert not sieves or 0 < memory.gathered < 0.7 * len(memory.cells)
