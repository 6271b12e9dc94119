"""The video block's slots and registers, and how it recovers from each fault of the camera and of the memory."""

import random

import cocotb
import pytest

from tb.blocks.bench import FLAT_OUT, PACES, Pace, chance, job
from tb.video.rig import COUNTS, DECERR, SLVERR, Rig, Setup, beats, started
from yolith.hardware.video_registers import (
    DESCRIPTIONS,
    IDENTITY,
    MIN_WIDTH,
    NO_SLOT,
    Control,
    Format,
    Register,
    Status,
)

SMALL = Setup((5, 8), (9, 7), Format.YUYV)
STALLED = Pace(0, 1)


def with_line(row, length):
    """Gives one line another length."""
    return lambda frame: beats([[*line, *line][: length if y == row else len(line)] for y, line in enumerate(frame)])


def cut(pixels):
    """The frame stops after so many pixels, and the next one follows at once."""
    return lambda frame: beats(frame)[:pixels]


def random_damage(setup):
    """A fault, and the count that it raises."""
    lines, width = setup.source
    return random.choice(
        [
            (with_line(random.randrange(lines), random.randrange(1, width)), "short_lines"),
            (with_line(random.randrange(lines), width + random.randint(1, width)), "long_lines"),
            (cut(random.randrange(1, lines * width)), "early_starts"),
        ]
    )


@cocotb.test()
async def the_registers_are_as_described(dut):
    rig = Rig(dut)
    await rig.reset()
    fixed = {Register.IDENTITY: IDENTITY, Register.MAX_WIDTH: job().MAX_WIDTH, Register.TAKEN: NO_SLOT}
    settings = SMALL.settings() | {Register.SLOT0: 0xFFFF_E000, Register.SLOT1: 4096}
    assert settings.keys() == {register for register, (access, _) in DESCRIPTIONS.items() if access == "set"}
    assert not any(rig[f"m_axi_{name}"] for name in ("awvalid", "awaddr", "wvalid", "wdata", "wstrb", "wlast"))
    for register, value in settings.items():
        assert await rig.read(register) == 0, "this test is the first, so the block has just powered up"
        await rig.write(register, value)
    for register in Register.SLOT0, Register.SLOT1:
        await rig.write(register, 2048, SLVERR)
    for width in MIN_WIDTH - 1, job().MAX_WIDTH + 1, 4096 + MIN_WIDTH:
        await rig.write(Register.SOURCE_SIZE, 1 << 16 | width, SLVERR)
    for address in max(Register) + 4, 0x80 + Register.CONTROL, 0x800 + Register.BORDER, Register.BORDER + 1:
        await rig.write(address, 1, SLVERR)
        await rig.read(address, SLVERR)
    await rig.read(Register.COMMAND, SLVERR)
    await rig.write(0x80 + Register.COMMAND, 0, SLVERR)
    for register, (access, _) in DESCRIPTIONS.items():
        if access == "ro":
            await rig.write(register, 1, SLVERR)
        if access != "wo":
            assert await rig.read(register) == (fixed | settings).get(register, 0), register
    await rig.write(Register.CONTROL, Control.RUN)
    assert (await rig.read(Register.CONTROL), await rig.read(Register.STATUS)) == (Control.RUN, Status.BUSY)
    for register, value in settings.items():
        await rig.write(register, value + 4096, SLVERR)
        assert await rig.read(register) == value


@cocotb.test()
async def the_newest_picture_waits_and_a_held_one_is_left_alone(dut):
    rig = await started(dut, SMALL)

    async def frames(count):
        for _ in range(count):
            rig.send()
        await rig.drain()

    assert await rig.take() is None
    await frames(3)
    assert await rig.read(Register.STATUS) == Status.BUSY | Status.WAITING
    first, number = await rig.take()
    assert number == 2 and await rig.take() is None
    await frames(3)  # the first has the other slot, which it keeps
    assert await rig.read(Register.STATUS) == Status.BUSY | Status.WAITING | Status.HELD0 << first
    assert await rig.take() == (1 - first, 3)
    await frames(1)
    assert await rig.read(Register.STATUS) == Status.BUSY | Status.HELD0 | Status.HELD1
    await rig.release(first)
    await frames(1)
    assert await rig.take(also=rig.forget(1 - first)) == (first, 7)
    await rig.release(first)
    await frames(1)
    rig.send(with_line(4, 7))  # a newer frame that is not whole does not displace the one that waits
    await rig.expect(8)
    assert await rig.counts() == {"frames": 10, "pictures": 6, "skipped": 3, "short_lines": 1}


@cocotb.test()
async def only_a_command_takes_or_releases_and_only_a_start_withdraws(dut):
    rig = await started(dut, SMALL)
    rig.send()
    await rig.drain()
    slot, _ = await rig.take()
    rig.send()
    await rig.drain()
    for register, value, busy in (
        (Register.CONTROL, Control.RUN, Status.BUSY),  # it runs already
        (Register.CONTROL, 0, 0),
        (Register.CONTROL, 0, 0),
        (Register.BORDER, 255, 0),  # which has the bits of every command
        (Register.COMMAND, 0, 0),
    ):
        await rig.write(register, value)
        assert await rig.read(Register.STATUS) == busy | Status.WAITING | Status.HELD0 << slot
        assert (await rig.read(Register.TAKEN), await rig.read(Register.TAKEN_FRAME)) == (slot, 0)
        assert await rig.counts() == {"frames": 2, "pictures": 2}
    await rig.write(Register.BORDER, SMALL.framing.border)
    await rig.write(Register.CONTROL, Control.RUN)
    assert await rig.take() is None and await rig.read(Register.TAKEN_FRAME) == 0
    rig.sent.clear()
    for number in range(2):  # each slot is written while the host holds the other
        rig.send()
        await rig.drain()
        assert await rig.take() == (1 - slot, number)
        await rig.release(slot)
        slot = 1 - slot


@cocotb.test()
async def a_fault_of_the_stream_drops_that_frame_alone(dut):
    rig = await started(dut, SMALL)
    rig.pace(latency=20)
    wanted = {"frames": 0, "pictures": 0}
    for damage, count in (
        (with_line(0, 1), "short_lines"),
        (with_line(2, 7), "short_lines"),
        (with_line(4, 6), "short_lines"),
        (with_line(0, 9), "long_lines"),
        (with_line(4, 10), "long_lines"),
        (cut(1), "early_starts"),
        (cut(16), "early_starts"),
        (cut(39), "early_starts"),
    ):
        rig.send(damage)
        rig.send()
        await rig.expect(len(rig.sent) - 1)
        wanted |= {"frames": len(rig.sent), "pictures": len(rig.sent) // 2, count: wanted.get(count, 0) + 1}
        assert await rig.counts() == wanted
    assert rig.camera.stalls == 0


@cocotb.test()
async def a_frame_with_no_start_is_counted_and_passed_over(dut):
    rig = await started(dut, SMALL)
    rig.camera.items += beats(SMALL.frame())[1:]  # joining a running camera is no fault
    rig.send(frame_gap=0)
    rig.camera.items += beats(SMALL.frame(), starts=False)
    await rig.expect(0)
    rig.send()
    await rig.expect(1)
    assert await rig.counts() == {"frames": 2, "pictures": 2, "lost_starts": 1}
    for _ in range(3):
        rig.camera.items += beats(SMALL.frame(), starts=False)
    rig.send(with_line(1, 2))
    rig.camera.items += beats(SMALL.frame(), starts=False)
    rig.send(lambda frame: beats([frame[0][:3], frame[0][3:], *frame[1:]]))  # a stray `tlast` is no lost start
    rig.send()
    await rig.expect(4)
    assert await rig.counts() == {"frames": 5, "pictures": 3, "lost_starts": 5, "short_lines": 2}


@cocotb.test()
async def a_frame_that_began_before_run_is_passed_over(dut):
    """The first pixel of a YUYV pair waits for the second, so it could outlast the stop."""
    rig = await started(dut, SMALL)
    await rig.stop()
    first, *rest = beats(SMALL.frame())
    rig.camera.items.append(first)
    await rig.write(Register.CONTROL, 0)
    await rig.write(Register.CONTROL, Control.RUN)
    await rig.tick(2)
    rig.camera.items += rest
    rig.send()
    await rig.expect(0)
    assert await rig.counts() == {"frames": 1, "pictures": 1}


@cocotb.test()
async def an_error_response_drops_that_frame_alone(dut):
    rig = await started(dut, SMALL)
    rig.pace(latency=30)
    rig.send()
    await rig.expect(0)
    bursts = rig.memory.answered
    for burst, response in (0, SLVERR), (bursts - 1, DECERR):
        rig.memory.responses[rig.memory.answered + burst] = response
        rig.send()
        await rig.drain()
        assert not rig["irq"]
    rig.memory.responses[rig.memory.answered] = SLVERR  # it comes after the next frame has started
    rig.send(cut(3))
    rig.send()
    await rig.expect(4)
    assert await rig.counts() == {"frames": 5, "pictures": 2, "write_errors": 2, "early_starts": 1}


@cocotb.test()
async def a_stalled_memory_drops_frames_and_never_stalls_the_camera(dut):
    lines = job().QUEUE * job().AXI_BITS // 32 // 16 + 8
    rig = await started(dut, Setup((lines, 16), (lines, 16)))
    for stalled, frames in (rig.memory.aw, 1), (rig.memory.w, 2):
        stalled.stall = 1
        for _ in range(frames):
            rig.send(frame_gap=30)
        await rig.until(lambda: not rig.camera.items)
        stalled.stall = 0
        await rig.drain()
        assert not rig["irq"]
        rig.send(line_gap=4)
        await rig.expect(len(rig.sent) - 1)
    assert rig.camera.stalls == 0 and await rig.counts() == {"frames": 5, "pictures": 2, "overruns": 3}


@cocotb.test()
async def a_picture_is_not_offered_before_its_last_answer(dut):
    rig = await started(dut, Setup((4, 8), (48, 16)))  # more bursts than the block leaves unanswered
    rig.memory.idle = 1
    rig.send()
    await rig.tick(900)
    while not rig.memory.quiet:
        assert not rig["irq"]
        rig.memory.idle = 0
        await rig.tick()
    await rig.expect(0)


@cocotb.test()
async def stopping_is_safe_at_any_time(dut):
    rig = await started(dut, SMALL)
    rig.send()
    await rig.drain()
    await rig.stop()
    held, _ = await rig.take()  # a picture that waits outlives a stop, and a held slot outlives a start
    for delay in range(0, 100, job().stride):
        await rig.write(Register.CONTROL, Control.RUN)
        assert await rig.read(Register.STATUS) == Status.BUSY | Status.HELD0 << held and not await rig.counts()
        rig.sent.clear()
        rig.pace(random.choice(PACES), 10)
        rig.send()
        await rig.tick(delay)
        if chance(0.5):  # start again at once, with the old frame's bursts still in flight
            rig.pace(STALLED)
            await rig.write(Register.CONTROL, 0)
            await rig.write(Register.CONTROL, Control.RUN)
            await rig.until(lambda: not rig.camera.items)
            rig.pace(FLAT_OUT)
            await rig.drain()
        else:
            await rig.stop()
            await rig.until(lambda: not rig.camera.items)
            await rig.write(Register.CONTROL, Control.RUN)
        assert not rig["irq"]
        rig.sent.clear()
        rig.send()
        await rig.expect(0)
        await rig.stop()
    assert rig.camera.stalls == 0


@cocotb.test()
async def a_stop_abandons_even_a_frame_that_is_about_to_be_offered(dut):
    """A stop takes effect one cycle after its answer. It comes in each of the cycles around the frame's end."""
    rig = await started(dut, SMALL)
    began = rig.cycle
    rig.send()
    await rig.until(lambda: rig["irq"])
    due, offered = rig.cycle - began, set()
    for early in range(8):
        await rig.start(SMALL)
        rig.send()
        await rig.tick(due - early)
        await rig.write(Register.CONTROL, 0)
        await rig.tick()
        waited = rig["irq"]
        await rig.drain()
        assert rig["irq"] == waited == bool(await rig.take())
        offered.add(waited)
    assert offered == {0, 1}


@cocotb.test()
async def every_frame_is_counted_once_whatever_happens(dut):
    """The camera, the memory and the host all misbehave at random. Every picture taken must be its frame's."""
    setup = Setup((10, 20), (13, 18), Format.YUYV)
    rig, held, numbers = await started(dut, setup), [], []
    for _ in range(job().frames):
        rig.send(random_damage(setup)[0] if chance(0.3) else None, frame_gap=random.choice([2, 60]))
    rig.memory.responses = {random.randrange(10 * job().frames): SLVERR for _ in range(job().frames // 6)}
    while rig.camera.items:
        rig.pace(random.choice([*PACES, FLAT_OUT, STALLED]), random.choice([0, 40]))
        await rig.tick(random.randrange(200))
        if chance(0.7) and (taken := await rig.take()):
            held.append(taken[0])
            numbers.append(taken[1])
        if held and chance(0.6):
            await rig.release(held.pop(random.randrange(len(held))))
    rig.pace()
    await rig.drain()
    for slot in held:
        await rig.release(slot)
    rig.memory.responses.clear()
    rig.send(line_gap=4)
    await rig.expect(job().frames)
    frames, *outcomes, lost_starts = [await rig.read(each) for each in COUNTS]
    assert frames == sum(outcomes) == job().frames + 1 and lost_starts == 0
    assert numbers == sorted(set(numbers)) and len(numbers) <= outcomes[0] and rig.camera.stalls == 0


@pytest.mark.parametrize(
    ("bits", "stride", "frames"),
    [(64, 23, 8), *(pytest.param(bits, 1, 120, marks=pytest.mark.long) for bits in (32, 64, 128, 256))],
)
def test_video_faults(video, bits, stride, frames):
    parameters = {"AXI_BITS": bits, "MAX_WIDTH": 256, "QUEUE": 32 if bits < 128 else 256}
    video(parameters, {"stride": stride, "frames": frames})
