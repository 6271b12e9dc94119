"""The harness reports a failed assertion, and Python lives on."""

import pytest

from yolith.errors import HardwareFault
from yolith.hardware.targets import TARGETS
from yolith.runtime import verilate
from yolith.runtime.rtl import RtlDevice

# Only the ports that the harness touches, so that it builds in seconds.
CORE = """module yolith_core #({parameters}) (
  input logic clk, clk2x, rst, s_axil_awvalid, s_axil_wvalid, s_axil_arvalid, s_axil_bready, s_axil_rready,
  input logic m_axi_arready, m_axi_awready, m_axi_wready, m_axi_rvalid, m_axi_rlast, m_axi_bvalid,
  input logic [31:0] s_axil_awaddr, s_axil_araddr, s_axil_wdata, s_axil_wstrb, m_axi_rdata,
  input logic [1:0] m_axi_rresp, m_axi_bresp,
  output logic irq = 0, s_axil_awready = 1, s_axil_wready = 1, s_axil_arready = 1, s_axil_bvalid, s_axil_rvalid = 0,
  output logic m_axi_arvalid = 0, m_axi_awvalid = 0, m_axi_wvalid = 0, m_axi_rready = 0, m_axi_bready = 0, m_axi_wlast,
  output logic [31:0] s_axil_bresp = 0, s_axil_rresp, s_axil_rdata,
  output logic [31:0] m_axi_araddr, m_axi_awaddr, m_axi_wdata, m_axi_wstrb,
  output logic [7:0] m_axi_arlen, m_axi_awlen);
  logic [31:0] left;
  always_ff @(posedge clk) begin
    s_axil_bvalid <= s_axil_wvalid;
    left <= rst ? 0 : s_axil_wvalid ? s_axil_wdata : left - 32'(left != 0);
`ifdef YOLITH_ASSERTIONS
    assert (!rst && left != 1) else $fatal(1, "only %0d is left", left);  // the harness must not listen at power-up
`endif
  end
endmodule
"""


def test_a_failed_assertion_is_a_hardware_fault(tmp_path, monkeypatch):
    target = TARGETS["tiny"]
    parameters = ", ".join(f"parameter {name} = 0" for name in target.parameters)
    (tmp_path / "core.sv").write_text(CORE.format(parameters=parameters))
    monkeypatch.setattr(verilate, "core_sources", lambda rtl: [tmp_path / "core.sv"])
    device = RtlDevice(target, optimise=False)
    device.write_register(0, 100)
    assert not device.wait_interrupt(50)
    with pytest.raises(HardwareFault, match=r"core\.sv:\d+: .*only 1 is left"):
        device.wait_interrupt(100)
    assert not device.wait_interrupt(100)
    with pytest.raises(HardwareFault, match="only 1 is left"):
        device.write_register(0, 1)
    device.close()
