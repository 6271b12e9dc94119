"""The front-door register model, made from the one register map."""

from cocotbext.axi import AxiResp
from pyuvm import uvm_access_e, uvm_endianness_e, uvm_reg, uvm_reg_adapter, uvm_reg_block, uvm_reg_field, uvm_status_e

from tb.uvm.host_agent import HostItem
from yolith.hardware.layout import PAGE
from yolith.hardware.registers import DESCRIPTIONS, IDENTITY, NO_BREAKPOINT, Interrupt, Register
from yolith.hardware.targets import Target

BASES = (Register.BASE0, Register.BASE1, Register.BASE2, Register.BASE3)
MASKS = {  # the bits that exist, where they are not all 32
    Register.INTERRUPT: sum(Interrupt),
    Register.INTERRUPT_ENABLE: sum(Interrupt),
    Register.BREAKPOINT: NO_BREAKPOINT,
    **dict.fromkeys(BASES, 2**32 - PAGE),
}


class HostAdapter(uvm_reg_adapter):
    def reg2bus(self, rw) -> HostItem:
        return HostItem(rw.addr, rw.data if rw.kind == uvm_access_e.UVM_WRITE else None)

    def bus2reg(self, item: HostItem, rw) -> None:
        rw.data = item.data
        rw.status = uvm_status_e.UVM_IS_OK if item.response == AxiResp.OKAY else uvm_status_e.UVM_NOT_OK


class RegisterModel(uvm_reg_block):
    """`model[Register.SCRATCH]` is a `uvm_reg`, whose mirror follows the accesses that go through it."""

    def __init__(self, target: Target, sequencer) -> None:
        super().__init__("registers")
        self.configure()
        resets = {
            Register.IDENTITY: IDENTITY,
            Register.FINGERPRINT: target.fingerprint,
            Register.BREAKPOINT: NO_BREAKPOINT,
        }
        address_map = self.create_map("host", 0, 4, uvm_endianness_e.UVM_LITTLE_ENDIAN)
        self._by_offset = {}
        for offset in Register:
            register = self._by_offset[offset] = uvm_reg(offset.name, 32)
            register.configure(self)
            mask = MASKS.get(offset, 2**32 - 1)
            lowest = (mask & -mask).bit_length() - 1
            access, reset = DESCRIPTIONS[offset][0].upper(), resets.get(offset, 0)
            uvm_reg_field("value").configure(
                register, mask.bit_count(), lowest, access, False, reset, True, False, False
            )
            address_map.add_reg(register, int(offset))
        address_map.set_sequencer(sequencer, HostAdapter("adapter"))
        address_map.set_auto_predict(True)
        self.set_default_map(address_map)
        self.lock_model()
        self.reset()

    def __getitem__(self, offset: Register) -> uvm_reg:
        return self._by_offset[offset]
