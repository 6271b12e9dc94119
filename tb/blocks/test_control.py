"""The AXI-Lite slave, the registers and the scheduler, as the host and the engines see them."""

import random

import cocotb

from tb.blocks.bench import FLAT_OUT, PACES, Agent, Bench, Sink, Source, chance
from tb.blocks.script import Script
from tb.blocks.words import pack, unpack
from tb.golden.instructions import Instruction
from yolith.hardware import isa, registers
from yolith.hardware.isa import Opcode
from yolith.hardware.registers import Command, Error, Interrupt, Register, Status, Trace

FINGERPRINT, INSTRUCTIONS = 0x1234ABCD, 8
OKAY, SLVERR, DECERR = 0, 2, 3
AT_RESET = dict.fromkeys(Register, 0) | {
    Register.IDENTITY: registers.IDENTITY,
    Register.FINGERPRINT: FINGERPRINT,
    Register.BREAKPOINT: registers.NO_BREAKPOINT,
}
BASES = [Register[f"BASE{index}"] for index in range(4)]
WRITABLE = {Register.SCRATCH: 2**32 - 1, Register.INTERRUPT_ENABLE: 7, Register.BREAKPOINT: 0xFFF}
WRITABLE |= dict.fromkeys(BASES, 0xFFFFF000)
PROGRAM = [Instruction(opcode=Opcode.CONV, engine=e, wide=1, weights=i, target1=i) for i, e in enumerate([0, 1, 1, 0])]


class Engines(Agent):
    """Stand-ins for the engines. Each holds two instructions, and retires one with probability `speed` a cycle."""

    def __init__(self, bench):
        super().__init__(bench)
        self.speed, self.held, self.pushed, self.running = 0.1, [0, 0], [], 0
        bench.set(has_room=3, retire=0)

    def drive(self):
        retire = [count > 0 and chance(self.speed) for count in self.held]
        self.held = [count - done for count, done in zip(self.held, retire, strict=True)]
        self.bench.set(retire=pack(retire, 1), has_room=pack([count < 2 for count in self.held], 1))

    def sample(self):
        bench = self.bench
        self.running += bench["busy"] and not bench["frozen"]
        assert bench["busy"] or bench["engine_rst"], "the engines run between frames"
        assert not (bench["frozen"] and any(self.held)), "frozen with an instruction under way"
        if bench["push"]:
            assert bench["push"] & bench["has_room"] and bench["wide_frame"]
            self.pushed.append((bench["push"], bench["instr"]))
            self.held[bench["push"] >> 1] += 1
        if bench["engine_rst"]:
            self.held = [0, 0]


class Host:
    def __init__(self, dut, pace):
        bench = self.bench = Bench(dut, memory_idle=1, read_response=0, write_response=0)
        self.aw = Source(bench, "s_axil_awvalid", "s_axil_awready", "s_axil_awaddr", idle=pace.idle)
        self.w = Source(bench, "s_axil_wvalid", "s_axil_wready", ("s_axil_wdata", "s_axil_wstrb"), idle=pace.idle)
        self.ar = Source(bench, "s_axil_arvalid", "s_axil_arready", "s_axil_araddr", idle=pace.idle)
        self.b = Sink(bench, "s_axil_bvalid", "s_axil_bready", "s_axil_bresp", pace.stall)
        self.r = Sink(bench, "s_axil_rvalid", "s_axil_rready", ("s_axil_rresp", "s_axil_rdata"), pace.stall)
        self.engines = Engines(bench)

    async def _answers(self, sink, count):
        await self.bench.until(lambda: len(sink.items) == count)
        answers, sink.items = sink.items, []
        return answers

    async def write(self, values, strobes=15, response=OKAY):
        """All are offered back to back."""
        self.aw.items += values
        self.w.items += [(value, strobes) for value in values.values()]
        assert await self._answers(self.b, len(values)) == [response] * len(values)

    async def check(self, values, response=OKAY):
        self.ar.items += values
        answers = dict(zip(values, await self._answers(self.r, len(values)), strict=True))
        assert answers == {address: (response, value) for address, value in values.items()}

    async def load(self, program, start=0):
        for index, instr in enumerate(program, start):
            words = enumerate(unpack(int(instr), 32, isa.WORDS))
            await self.write({registers.instruction_offset(index, word): value for word, value in words})

    async def start(self):
        self.engines.pushed, self.engines.running = [], 0
        await self.write({Register.COMMAND: Command.START})
        await self.bench.tick(2)

    async def ends(self, status, interrupt, error=Error.NONE):
        await self.bench.until(lambda: self.bench["irq"])
        await self.check({Register.STATUS: status, Register.INTERRUPT: interrupt, Register.ERROR: error})

    async def runs_a_whole_frame(self):
        self.engines.speed = 0.05
        await self.start()
        await self.finishes()

    async def finishes(self, flags=0):
        await self.ends(Status.DONE | flags, Interrupt.DONE)
        assert self.engines.pushed == [(1 << instr.engine, int(instr)) for instr in PROGRAM]
        assert self.bench["retired"] == pack([2, 2], 12)
        await self.check({Register.PC: len(PROGRAM), Register.CYCLES: self.engines.running + 1})


async def start(dut, pace=FLAT_OUT):
    host = Host(dut, pace)
    await host.bench.reset()
    assert not host.bench["irq"], "a reset interrupts the host"
    return host


async def start_loaded(dut):
    host = await start(dut)
    await host.load([*PROGRAM, Instruction(opcode=Opcode.END)])
    await host.write({Register.INTERRUPT_ENABLE: 7})
    return host


@cocotb.test()
@cocotb.parametrize(pace=PACES)
async def registers_keep_their_own_bits(dut, pace):
    host = await start(dut, pace)
    await host.check(AT_RESET)
    for values in (dict.fromkeys(WRITABLE, 2**32 - 1), {each: random.getrandbits(32) for each in WRITABLE}):
        await host.write(values)
        await host.check(AT_RESET | {each: value & WRITABLE[each] for each, value in values.items()})
        assert host.bench["bases"] == pack([values[each] >> 12 for each in BASES], 20)


@cocotb.test()
async def a_wrong_access_is_refused_and_changes_nothing(dut):
    host = await start(dut, PACES[-1])
    nowhere = [
        0x2C,
        Register.SCRATCH + 1,
        Register.SCRATCH + 2,
        *(Register.SCRATCH + (1 << bit) for bit in range(6, 18)),
    ]
    read_only = [each for each, (access, _) in registers.DESCRIPTIONS.items() if access == "ro"]
    instructions = [registers.instruction_offset(*place) for place in ((INSTRUCTIONS, 0), (0, isa.WORDS))]
    traces = [registers.trace_offset(0, INSTRUCTIONS, 0), *(registers.TRACE_WINDOW + at for at in (1, 4 * len(Trace)))]
    await host.write(
        dict.fromkeys([*nowhere, *read_only, *instructions, registers.TRACE_WINDOW], 2**32 - 1), response=SLVERR
    )
    for strobes in (0, 7, 14):
        await host.write({Register.SCRATCH: 2**32 - 1}, strobes, SLVERR)
    await host.check(dict.fromkeys([*nowhere, *traces, registers.INSTRUCTION_WINDOW], 0), SLVERR)
    await host.check(AT_RESET)


@cocotb.test()
async def the_trace_window_reaches_each_engine(dut):
    host = await start(dut)
    places = [(engine, index, column) for engine in (0, 1) for index in (0, INSTRUCTIONS - 1) for column in Trace]
    await host.check({registers.trace_offset(*each): each[0] << 20 | registers.trace_offset(*each) for each in places})


@cocotb.test()
async def a_frame_freezes_resumes_and_ends(dut):
    host = await start_loaded(dut)
    await host.runs_a_whole_frame()
    for enable in (Interrupt.FROZEN | Interrupt.FAILED, Interrupt.DONE, 7):
        await host.write({Register.INTERRUPT_ENABLE: enable, Register.INTERRUPT: Interrupt.FROZEN | Interrupt.FAILED})
        assert host.bench["irq"] == enable & Interrupt.DONE
    for breakpoint in (0, 3, len(PROGRAM)):
        await host.write({Register.BREAKPOINT: breakpoint})
        await host.start()
        await host.ends(Status.BUSY | Status.FROZEN, Interrupt.FROZEN)
        await host.check({Register.PC: breakpoint})
        assert len(host.engines.pushed) == breakpoint
        await host.write({Register.INTERRUPT: Interrupt.FROZEN, Register.COMMAND: Command.RESUME})
        await host.finishes()


@cocotb.test()
async def a_busy_core_rejects_what_would_disturb_it(dut):
    host = await start_loaded(dut)
    commands = [{Register.COMMAND: each} for each in (Command.START, Command.RESUME)]
    for values in (*commands, {Register.BASE2: 4096}, {registers.instruction_offset(len(PROGRAM), 0): 0}):
        host.engines.speed = 0
        await host.start()
        await host.check({Register.STATUS: Status.BUSY})
        await host.write(values)
        host.engines.speed = 0.2
        await host.finishes(Status.REJECTED)
    assert host.bench["bases"] == 0


@cocotb.test()
async def a_fault_or_a_soft_reset_waits_for_memory(dut):
    host = await start_loaded(dut)
    bench = host.bench
    for error in (*(each for each in Error if each.name.endswith("ERR")), Error.NONE):
        host.engines.speed = 0
        await host.start()
        await bench.tick(random.randrange(1, 30), memory_idle=0)
        if error:
            channel, response = error.name.split("_")
            await bench.tick(**{f"{channel.lower()}_response": SLVERR if response == "SLVERR" else DECERR})
            await bench.tick(read_response=0, write_response=0)
            assert bench["flush"] and not bench["engine_rst"]
        else:
            await host.write({Register.COMMAND: Command.SOFT_RESET})
        await bench.tick(10, read_response=DECERR, write_response=SLVERR)  # the first error stands
        await host.check({Register.STATUS: Status.BUSY, Register.INTERRUPT: 0})
        assert bench["flush"] and bench["engine_rst"]
        await bench.tick(5, memory_idle=1, read_response=0, write_response=0)
        if error:
            await host.ends(Status.FAILED, Interrupt.FAILED, error)
        else:
            await host.check({Register.STATUS: 0, Register.INTERRUPT: 0, Register.ERROR: 0})
        await host.runs_a_whole_frame()


@cocotb.test()
async def an_illegal_instruction_is_never_dispatched(dut):
    host = await start_loaded(dut)
    await host.load([Instruction(opcode=Opcode.CONV, wide=0)], start=2)
    await host.start()
    await host.ends(Status.FAILED, Interrupt.FAILED, Error.ILLEGAL_INSTRUCTION)
    await host.check({Register.PC: 2})
    assert len(host.engines.pushed) == 2


@cocotb.test()
async def an_engine_with_no_room_holds_up_the_program(dut):
    host = await start_loaded(dut)
    await host.load([PROGRAM[1]], start=3)
    host.engines.speed = 0
    await host.start()
    await host.bench.tick(60)
    await host.check({Register.PC: 3})
    host.engines.speed = 1
    await host.ends(Status.DONE, Interrupt.DONE)


def test_slave_writes_once_and_reads_after_its_latency(play):
    valids = dict.fromkeys(("s_axil_awvalid", "s_axil_wvalid", "s_axil_arvalid"), 0)
    script = Script(rst=0, s_axil_bready=1, s_axil_rready=1, s_axil_wstrb=15, write_ok=1, read_ok=1, **valids)
    script.drive(0, s_axil_awaddr=8, s_axil_wdata=7, s_axil_araddr=12, read_data=0)
    script.otherwise(write=0, s_axil_bvalid=0, s_axil_rvalid=0)
    script.pulse(1, **dict.fromkeys(valids, 1))
    script.expect(2, read_address=12)
    script.expect(3, write=1, write_address=8, write_data=7)
    script.expect(4, s_axil_bvalid=1, s_axil_bresp=OKAY)
    script.pulse(2 + 3, read_data=99)
    script.expect(6, s_axil_rvalid=1, s_axil_rdata=99)
    play("yolith_axil_slave", {"READ_LATENCY": 3}, script)


def test_control(block):
    block("control", {"FINGERPRINT": FINGERPRINT, "INSTRUCTIONS": INSTRUCTIONS})
