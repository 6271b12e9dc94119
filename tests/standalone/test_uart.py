"""The `uart` back end against the system's Verilog, over a pseudo-terminal and over a line that damages bytes."""

import json
import os
import random
import select
import struct
import threading
import tty
from collections import Counter
from types import SimpleNamespace

import pytest
import serial

from tests.standalone.box_networks import box_network
from yolith.errors import HardwareFault
from yolith.hardware.board_registers import MEMORY_WINDOW, Board
from yolith.hardware.registers import Register
from yolith.runtime import uart, uart_link
from yolith.runtime.uart_link import END, Link, Operation, Refused, Verdict, decode, encode
from yolith.standalone import pins
from yolith.vision.images import read_image

SOME = bytes(range(256)) + b"\xc0\xdb\xdc\xdd\xdb\xc0\xdb\xdb" * 4


@pytest.fixture
def terminal():
    """A pseudo-terminal: `path` is for the host, and `far` is the board's end."""
    far, near = os.openpty()
    tty.setraw(near)
    yield SimpleNamespace(far=far, path=os.ttyname(near))
    os.close(far)
    os.close(near)


@pytest.fixture
def cable(board, terminal, monkeypatch):
    """Joins the terminal to the board. It drops or corrupts the share `rate` of the bytes each way, and counts them."""
    cable = SimpleNamespace(path=terminal.path, rate=0.0, faults=Counter(), waveform=None)
    chance, unplugged = random.Random(1), threading.Event()
    simulating, read = threading.Lock(), serial.Serial.read

    def read_in_simulated_time(port, size):
        """The line is not quiet while the board still works on a request, however busy this computer is."""
        while not (data := read(port, size)):
            with simulating:
                if not select.select([terminal.far, port], [], [], 0)[0]:
                    break
        return data

    monkeypatch.setattr(serial.Serial, "read", read_in_simulated_time)

    def carry(data, way):
        carried = bytearray()
        for byte in data:
            fault = chance.choice(["dropped", "corrupted"]) if chance.random() < cable.rate else None
            cable.faults[way, fault] += 1
            if fault != "dropped":
                carried.append(byte ^ (1 << chance.randrange(8) if fault else 0))
        return bytes(carried)

    def serve():
        while not unplugged.is_set():
            if select.select([terminal.far], [], [], 0.05)[0]:
                with simulating:
                    sent = os.read(terminal.far, 4096)
                    board.write(carry(sent, "down"))
                    os.write(terminal.far, carry(board.read(4096), "up"))
                    if (
                        cable.waveform is not None and struct.pack("<I", Board.TICKS) in sent
                    ):  # the host has begun to wait
                        board.play_camera(cable.waveform)
                        cable.waveform = None

    thread = threading.Thread(target=serve)
    thread.start()
    yield cable
    unplugged.set()
    thread.join()


def test_run_equals_the_reference_despite_dropped_and_corrupted_bytes(cable, command, pictures, tmp_path):
    box_network().save(tmp_path / "net.ylt")
    cable.rate = 1 / 1500
    results = {}
    for backend, device in (("ref", ()), ("uart", ("--device", cable.path))):
        images = [pictures / name for name in ("00.png", "01.png")]
        done = command("run", tmp_path / "net.ylt", *images, "--backend", backend, *device, "--json", tmp_path / "out")
        assert done.status == 0, done.err
        results[backend] = json.loads((tmp_path / "out").read_text())["images"]
    hashes = {backend: [image["output_sha256"] for image in images] for backend, images in results.items()}
    assert hashes["uart"] == hashes["ref"] and len(set(hashes["ref"])) == 2
    assert all(image["cycles"] for image in results["uart"])
    assert cable.faults["down", "dropped"] and cable.faults["down", "corrupted"]


def test_memory_survives_a_bad_line_in_both_directions(cable):
    device = uart.UartDevice(uart.open_link(cable.path))
    cable.rate = 1 / 500
    for index in range(16):
        device.write_memory(4096 * index, SOME[index:])
        assert device.read_memory(4096 * index, len(SOME) - index) == SOME[index:]
    device.close()
    assert all(cable.faults[way, fault] for way in ("up", "down") for fault in ("dropped", "corrupted"))
    assert device.link.retries


def test_the_command_arms_a_board_and_can_ask_it_later(cable, command, assets, tmp_path):
    box_network().save(tmp_path / "net.ylt")
    cable.waveform = pins.camera_frame(read_image(assets / "bus.jpg")[:240, :320])
    armed = command("standalone", tmp_path / "net.ylt", "--device", cable.path)
    assert armed.status == 0 and "1 frames run; 0 torn" in armed.out and "box from" in armed.out
    assert command("standalone", tmp_path / "net.ylt", "--device", cable.path, "--status").out == armed.out
    uart.UartDevice(uart.open_link(cable.path)).close()
    assert (
        "not running by itself" in command("standalone", tmp_path / "net.ylt", "--device", cable.path, "--status").err
    )


def exchange(board, frame):
    """The verdict and the data of the one reply."""
    board.write(frame)
    (reply,) = (decode(each) for each in board.read(4096).split(END) if each)
    return Verdict(reply[-2]), reply[:-4]


def request(sequence, operation, address, words=1, data=b""):
    return encode(struct.pack("<HBBI", sequence, words - 1, operation, address) + data)


def test_a_retried_write_is_answered_and_not_done_twice(board):
    for sequence, data in ((7, b"once"), (7, b"more")):
        assert exchange(board, request(sequence, Operation.WRITE, MEMORY_WINDOW, 1, data)) == (Verdict.OKAY, b"")
    assert exchange(board, request(8, Operation.READ, MEMORY_WINDOW)) == (Verdict.OKAY, b"once")
    for _ in range(2):
        assert exchange(board, request(9, Operation.WRITE, Board.IDENTITY, 1, b"oops"))[0] == Verdict.REFUSED


def test_a_damaged_request_does_nothing(board):
    exchange(board, request(1, Operation.WRITE, MEMORY_WINDOW, 2, b"original"))
    good = request(2, Operation.WRITE, MEMORY_WINDOW, 2, b"replaced")
    inside = range(1, len(good) - 1)
    frames = [good[:at] + good[at + 1 :] for at in inside]
    frames += [good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :] for at in inside]
    frames += [request(2, Operation.WRITE, MEMORY_WINDOW, words, b"replaced") for words in (1, 3)]
    frames += [request(2, 2, MEMORY_WINDOW), request(2, Operation.WRITE, MEMORY_WINDOW, 2, b"replaced" * 257)]
    assert {exchange(board, frame) for frame in frames} == {(Verdict.DAMAGED, b"")}
    assert exchange(board, request(3, Operation.READ, MEMORY_WINDOW, 2)) == (Verdict.OKAY, b"original")


def test_memory_takes_any_bytes_anywhere(device):
    seams = [2**20, 2**20 + 2**18, len(device.memory) - 1100]  # between the banks, and the end
    contents = {seam - 1100: bytearray(random.Random(seam).randbytes(2200)) for seam in [1100, *seams]}
    for address, data in contents.items():
        device.write_memory(address, bytes(data))
        for start, size in ((1, 1), (6, 3), (1097, 9), (12, 0)):
            data[start : start + size] = SOME[-size:][:size]
            device.write_memory(address + start, bytes(data[start : start + size]))
    for address, data in contents.items():
        assert device.read_memory(address, len(data)) == data
        assert device.read_memory(address + 1095, 6) == data[1095:1101]
    with pytest.raises(HardwareFault, match="outside the board's memory"):
        device.read_memory(len(device.memory) - 1, 2)


def test_an_access_to_nothing_is_refused_and_the_link_goes_on(device):
    for address in (0x8_0000 - 4, Board.BOX_Y + 4, Board.CONTROL + 2, MEMORY_WINDOW + len(device.memory), 0x8000_0000):
        with pytest.raises(Refused):
            device.link.read_word(address)
        with pytest.raises(Refused):
            device.link.write_words(address, 0)
    device.write_register(Register.SCRATCH, 0xC0DB_C0DB)
    assert device.read_register(Register.SCRATCH) == 0xC0DB_C0DB
    assert not device.wait_interrupt(3000)


def test_a_reply_that_comes_twice_is_not_taken_for_the_next(board):
    class Echoing:
        in_waiting, write, last = 4096, board.write, b""

        def read(self, size):
            earlier, self.last = self.last, board.read(size)
            return earlier + self.last

    link = Link(Echoing(), "board")
    link.read_word(Board.IDENTITY)
    link.write(MEMORY_WINDOW, b"thisthat")
    assert [link.read(MEMORY_WINDOW + at, 4) for at in (0, 4)] == [b"this", b"that"]


def test_a_backlog_of_damaged_frames_costs_one_retry(board):
    """Were each complaint answered at once, each new request would arrive while the board is busy complaining."""
    board.write((END + bytes(40)) * 2 * uart_link.ATTEMPTS)
    link = Link(board, "board")
    assert link.read(Board.IDENTITY, 4) == b"1KLY"
    assert link.retries == 1


def test_a_port_that_only_babbles_is_given_up():
    port = SimpleNamespace(in_waiting=64, write=len, read=lambda _: b"$GPGGA,some other device\r\n")
    with pytest.raises(HardwareFault, match="check the baud rate"):
        Link(port, "port").read_word(0)


def test_mistakes_with_the_port_are_named(command, terminal, pictures, tmp_path, monkeypatch):
    box_network().save(tmp_path / "net.ylt")
    monkeypatch.setattr(uart_link, "ATTEMPTS", 2)

    def run(*device):
        done = command("run", tmp_path / "net.ylt", pictures / "00.png", "--backend", "uart", *device)
        return done.status, done.err

    for device, status, message in (
        ((), 2, "give the board's serial port"),
        (("--device", tmp_path / "absent"), 2, "No such file"),
        (("--device", tmp_path / "net.ylt"), 2, "not a serial port"),
        (("--device", f"{terminal.path}@2000000"), 1, f"{terminal.path}: no answer"),
    ):
        found, said = run(*device)
        assert found == status and message in said
    held = uart.open_link(terminal.path)
    assert "another program" in run("--device", terminal.path)[1]
    held.close()
