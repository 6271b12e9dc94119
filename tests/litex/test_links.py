"""The back end's own code, at the pins of simulated systems."""

import json
from functools import partial

import numpy as np
import pytest
import serial

import yolith
from scripts.system import bench
from scripts.system.wires import Faults
from tests.frontend.onnx_models import Builder
from tests.litex import work
from yolith.compiler import lower
from yolith.errors import HardwareFault, YolithError
from yolith.hardware import gateway, target_file
from yolith.hardware.gateway import Operation
from yolith.hardware.registers import Register
from yolith.runtime.backends import open_device
from yolith.runtime.driver import Driver
from yolith.runtime.litex import etherbone, pcie
from yolith.runtime.litex.device import LitexDevice
from yolith.runtime.litex.packets import Commands, Sealed, command
from yolith.selftest import known

EVERY_FAULT = "lost", "repeated", "cut", "damaged"
over_uart = pytest.mark.parametrize("board", ["uart"], indirect=True)


def loaded(board):
    driver = Driver(LitexDevice(board.channel))
    driver.load(lower(known.graph(), board.target))
    return driver


def test_the_commands_work_over_ethernet(board, command, monkeypatch, tmp_path, pictures):
    monkeypatch.setattr(etherbone, "connect", lambda *_: board.wire)
    core, net, picture = tmp_path / "core.toml", tmp_path / "net.ylt", pictures / "00.png"
    core.write_text(target_file.text(board.target))
    op = Builder(shape=(1, 3, 16, 16))
    first = op("Relu", op("Conv", "x", op.random.normal(0, 0.3, (8, 3, 3, 3)), strides=[2, 2], pads=[1] * 4))
    logits = op("Conv", first, op.random.normal(0, 1, (20, 8, 1, 1)), [-4.0] * 16 + [1.0] * 4)
    (tmp_path / "head.toml").write_text('maps = [["classes", "box"]]\nbox.distances = { span = [0, 4] }\n')
    model = op.save(tmp_path / "m.onnx", [logits])
    network = yolith.compile(model, pictures, head=tmp_path / "head.toml", mean=0, std=255, target=core)
    network.save(net)
    on_board = "--backend", "litex", "--device", gateway.BOARD_ADDRESS

    done = command("selftest", *on_board, "--target", core)
    assert done.status == 0 and "equal to the reference" in done.out, done.err
    assert command("run", net, picture, *on_board, "--json", tmp_path / "board.json").status == 0
    assert command("run", net, picture, "--backend", "ref", "--json", tmp_path / "ref.json").status == 0
    found, expected = (json.loads((tmp_path / name).read_text())["images"][0] for name in ("board.json", "ref.json"))
    assert expected["output_sha256"] and found["cycles"] and found | {"cycles": None} == expected
    done = command("freeze", net, picture, *on_board, "-o", tmp_path / "freeze")
    assert done.status == 0, done.out + done.err
    assert command("profile", net, picture, *on_board, "--json", tmp_path / "profile.json").status == 0
    assert json.loads((tmp_path / "profile.json").read_text())["cycles"] == pytest.approx(found["cycles"], rel=0.1)

    scores = sorted(each["score"] for each in expected["detections"])
    conf = scores[len(scores) // 2]
    with yolith.Detector(network, "ref", conf=conf) as reference:
        wanted = reference.detect(picture)
    with yolith.Detector(network, "litex", device=gateway.BOARD_ADDRESS, conf=conf) as detector:
        sifted = detector.detect(picture)
    assert wanted.detections and sifted.detections == wanted.detections and sifted.output_sha256 is None


def test_any_bytes_at_any_address_are_kept_and_their_neighbours_too(board):
    device, random = LitexDevice(board.channel), np.random.default_rng(0)
    model = bytearray(random.bytes(6000))
    device.write_memory(0, bytes(model))
    for address, size, kept in [(1, 1, 4), (15, 2, 4), (37, 2001, 4), (64, 3200, 3), (1024, 4800, 1), (16, 16, 3)]:
        data = (random.integers(1, 256, size) * (np.arange(size) % 4 < kept)).astype(np.uint8).tobytes()
        device.write_memory(address, data)
        model[address : address + size] = data
        assert device.read_memory(0, len(model)) == model
        assert device.read_memory(address, size) == data
    with pytest.raises(HardwareFault, match="outside the board's memory"):
        device.read_memory(len(device.memory) - 1, 2)


def test_the_board_scans_and_gathers_as_numpy_does(board):
    device, random = LitexDevice(board.channel), np.random.default_rng(1)
    cells = random.integers(-128, 128, (300, 16), np.int8)
    device.write_memory(160, cells.tobytes())
    limits = [np.full(16, 127, np.int8) for _ in range(4)]
    limits[0][:], limits[1][5], limits[2][15] = random.integers(110, 128, 16), -100, cells[7, 15]
    found = device.scan([(160 + 16 * start, 300 - start, each.tobytes()) for start, each in enumerate(limits)])
    for start, (hits, each) in enumerate(zip(found, limits, strict=True)):
        assert np.array_equal(hits, (cells[start:] > each).any(axis=1))
    assert device.gather([(160 + 32, 70, 4), (160, 3, 100)]) == cells[2:282:4].tobytes() + cells[::100].tobytes()
    device.write_memory(16 << 16, b"far" * 16)
    assert device.gather([(0, 2, 1 << 16)])[16:] == (b"far" * 16)[:16]


def test_frames_survive_lost_repeated_cut_and_damaged_packets(board):
    board.wire.faults = faults = Faults(0.12, EVERY_FAULT)
    assert work.frames(board.target, board.channel, 3) == [known.SHA256] * 3
    assert min(faults.counts[kind] for kind in EVERY_FAULT) >= 3


def test_a_packet_runs_once_and_only_in_its_turn_and_only_if_it_is_whole(board):
    bridge = board.channel._bridge

    def writing(value, position):
        words = command(Operation.WRITE_REGISTERS, Register.SCRATCH, 1, data=bytes([value, 0, 0, 0]))
        return Sealed(Commands(words), position, 0).data

    damaged = bytearray(writing(4, 2))
    damaged[12] ^= 1
    for data in (writing(1, 0), writing(5, 1)[:-4], writing(2, 1), writing(1, 0), writing(3, 3), bytes(damaged)):
        bridge.write(gateway.INBOX, data)
    assert board.channel.status()[gateway.Status.POSITION] == 2
    assert LitexDevice(board.channel).read_register(Register.SCRATCH) == 2


def test_reads_of_the_whole_outbox_do_not_block_the_host_s_answer_to_arp(board):
    spans = [(gateway.OUTBOX + at, 255) for at in range(0, 2040, 255)] + [(gateway.STATUS, 1)]
    assert None not in board.channel._bridge.read(spans)
    assert board.simulator.cycles < 100_000


def test_a_pulled_cable_is_named_and_the_program_must_then_be_loaded_again(board, monkeypatch):
    monkeypatch.setattr(etherbone, "WAITS", 1)
    driver = loaded(board)
    board.wire.faults = Faults(1, ("lost",))
    with pytest.raises(HardwareFault, match="does not answer; check its cable"):
        driver.run(known.picture())
    board.wire.faults = Faults()
    with pytest.raises(YolithError, match="load this one again"):
        driver.run(known.picture())
    driver.load(lower(known.graph(), board.target))
    assert known.digest(driver.run(known.picture()).outputs) == known.SHA256


def test_a_board_that_was_reset_gives_no_frame(board):
    driver = loaded(board)
    board.simulator.reset()
    with pytest.raises(HardwareFault, match="has been reset"):
        driver.run(known.picture())


@over_uart
def test_frames_run_over_the_serial_line_and_survive_a_lost_byte(board, monkeypatch):
    monkeypatch.setattr(serial, "Serial", lambda *_, **__: board.wire)
    board.wire.timeout, board.wire.turnaround = 0.11, 0
    write, dropped = board.wire.write, []

    def lose_one_byte(data):
        if len(data) > 500 and not dropped:
            dropped.append(data[100])
            data = data[:100] + data[101:]
        write(data)

    monkeypatch.setattr(board.wire, "write", lose_one_byte)
    driver = Driver(open_device("litex", board.target, "/dev/ttyUSB0@1500000"))
    driver.load(lower(known.graph(), board.target))
    assert known.digest(driver.run(known.picture()).outputs) == known.SHA256 and dropped


def test_frames_run_over_pcie_with_its_dma_and_its_interrupt(system):
    built = system("pcie")
    found = bench.simulate(built.twin, partial(work.pcie_session, built.target))
    assert found["digests"] == [known.SHA256] * 2 and found["registers"] == [built.target.fingerprint] * 90
    assert found["memory holds"] and found["memory holds afterwards"] and found["buffers used"] > pcie.BUFFERS
    assert found["interrupts"] > 90 and found["timeouts"] == 4  # for the three greetings, and the draining
