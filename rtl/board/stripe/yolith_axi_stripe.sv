`default_nettype none

// Spreads the core's memory port over two ports of half its width, such as two of a Zynq's HP ports, which must reach the
// same memory. The ports own alternate stripes of 16 of their transfers, so a burst on either suits AXI3, an address
// always takes the same port, and no aligned block of the DRAM is fetched twice. Each `m_axi` signal has port 0 in its
// lower half, and port 1 in its upper half.
// Throughput: a transfer each cycle on each port, in each direction. Latency: 6 cycles on a read, and 7 on a write.
// Assumes what the core does: one ID, and INCR bursts of transfers of the full width.
module yolith_axi_stripe #(
    parameter int AXI_BITS = 256  // the width of the core's port
) (
    // BEGIN GENERATED ports: edit scripts/board_wrappers.py, then run `make generate`.
    input  wire  clk,
    input  wire  rst,

    input  wire  [0:0]            s_axi_awid,
    input  wire  [31:0]           s_axi_awaddr,
    input  wire  [7:0]            s_axi_awlen,
    input  wire  [2:0]            s_axi_awsize,
    input  wire  [1:0]            s_axi_awburst,
    input  wire                   s_axi_awvalid,
    output logic                  s_axi_awready,
    input  wire  [AXI_BITS-1:0]   s_axi_wdata,
    input  wire  [AXI_BITS/8-1:0] s_axi_wstrb,
    input  wire                   s_axi_wlast,
    input  wire                   s_axi_wvalid,
    output logic                  s_axi_wready,
    output logic [0:0]            s_axi_bid,
    output logic [1:0]            s_axi_bresp,
    output logic                  s_axi_bvalid,
    input  wire                   s_axi_bready,
    input  wire  [0:0]            s_axi_arid,
    input  wire  [31:0]           s_axi_araddr,
    input  wire  [7:0]            s_axi_arlen,
    input  wire  [2:0]            s_axi_arsize,
    input  wire  [1:0]            s_axi_arburst,
    input  wire                   s_axi_arvalid,
    output logic                  s_axi_arready,
    output logic [0:0]            s_axi_rid,
    output logic [AXI_BITS-1:0]   s_axi_rdata,
    output logic [1:0]            s_axi_rresp,
    output logic                  s_axi_rlast,
    output logic                  s_axi_rvalid,
    input  wire                   s_axi_rready,

    output logic [1:0]            m_axi_awid,
    output logic [63:0]           m_axi_awaddr,
    output logic [15:0]           m_axi_awlen,
    output logic [5:0]            m_axi_awsize,
    output logic [3:0]            m_axi_awburst,
    output logic [1:0]            m_axi_awvalid,
    input  wire  [1:0]            m_axi_awready,
    output logic [AXI_BITS-1:0]   m_axi_wdata,
    output logic [AXI_BITS/8-1:0] m_axi_wstrb,
    output logic [1:0]            m_axi_wlast,
    output logic [1:0]            m_axi_wvalid,
    input  wire  [1:0]            m_axi_wready,
    input  wire  [1:0]            m_axi_bid,
    input  wire  [3:0]            m_axi_bresp,
    input  wire  [1:0]            m_axi_bvalid,
    output logic [1:0]            m_axi_bready,
    output logic [1:0]            m_axi_arid,
    output logic [63:0]           m_axi_araddr,
    output logic [15:0]           m_axi_arlen,
    output logic [5:0]            m_axi_arsize,
    output logic [3:0]            m_axi_arburst,
    output logic [1:0]            m_axi_arvalid,
    input  wire  [1:0]            m_axi_arready,
    input  wire  [1:0]            m_axi_rid,
    input  wire  [AXI_BITS-1:0]   m_axi_rdata,
    input  wire  [3:0]            m_axi_rresp,
    input  wire  [1:0]            m_axi_rlast,
    input  wire  [1:0]            m_axi_rvalid,
    output logic [1:0]            m_axi_rready
    // END GENERATED
);
  localparam logic [2:0] SIZE = 3'($clog2(AXI_BITS / 16));
  assign {m_axi_awid, m_axi_awsize, m_axi_awburst} = {2'b00, SIZE, SIZE, 4'b0101};
  assign {m_axi_arid, m_axi_arsize, m_axi_arburst} = {2'b00, SIZE, SIZE, 4'b0101};
  assign {s_axi_bid, s_axi_rid, m_axi_rready} = 4'b0011;

  yolith_stripe_read #(.AXI_BITS(AXI_BITS)) reader (.*);
  yolith_stripe_write #(.AXI_BITS(AXI_BITS)) writer (.*);

`ifdef YOLITH_ASSERTIONS
  localparam logic [5:0] KIND = {1'b0, SIZE + 1'b1, 2'b01};
  yolith_assert reads_are_of_one_kind (.clk, .rst, .holds(!s_axi_arvalid || {s_axi_arid, s_axi_arsize, s_axi_arburst} == KIND));
  yolith_assert writes_are_of_one_kind (.clk, .rst, .holds(!s_axi_awvalid || {s_axi_awid, s_axi_awsize, s_axi_awburst} == KIND));
`endif
endmodule

`default_nettype wire
