`default_nettype none

// Carries the DMA's 256-bit read and write data over a narrower AXI bus, lowest piece first. A beat's response is the
// worst of the responses to its pieces.
// Throughput: a piece each cycle. Assumes that every burst is a whole number of beats.
module yolith_axi_narrow #(
    parameter int BITS = 64
) (
    input  wire                    clk,
    input  wire                    rst,
    output logic                   r_valid,
    input  wire                    r_ready,
    output logic [255:0]           r_data,
    output logic [1:0]             r_response,
    output logic                   r_last,
    input  wire                    w_valid,
    output logic                   w_ready,
    input  wire yolith_pkg::beat_t w_beat,
    input  wire                    w_last,

    input  wire  [BITS-1:0]   m_axi_rdata,
    input  wire  [1:0]        m_axi_rresp,
    input  wire               m_axi_rlast,
    input  wire               m_axi_rvalid,
    output logic              m_axi_rready,
    output logic [BITS-1:0]   m_axi_wdata,
    output logic [BITS/8-1:0] m_axi_wstrb,
    output logic              m_axi_wlast,
    output logic              m_axi_wvalid,
    input  wire               m_axi_wready
);
  localparam int PIECE_BITS = $clog2(256 / BITS);
  logic [PIECE_BITS-1:0] read_q, write_q;
  logic [255:0] data;

  assign data = w_beat.data;
  assign m_axi_rready = !r_valid || r_ready;
  assign m_axi_wvalid = w_valid;
  assign m_axi_wdata = data[BITS*write_q+:BITS];
  assign m_axi_wstrb = {(BITS / 8){write_q[PIECE_BITS-1] ? w_beat.words[1] : w_beat.words[0]}};
  assign m_axi_wlast = w_last && write_q == '1;
  assign w_ready = m_axi_wready && write_q == '1;

  always_ff @(posedge clk) begin
    if (r_ready) r_valid <= 1'b0;
    if (m_axi_rvalid && m_axi_rready) begin
      r_data <= {m_axi_rdata, r_data[255:BITS]};
      r_response <= read_q == '0 ? m_axi_rresp : r_response | m_axi_rresp;
      r_last <= m_axi_rlast;
      r_valid <= read_q == '1;
      read_q <= read_q + 1'b1;
    end
    if (m_axi_wvalid && m_axi_wready) write_q <= write_q + 1'b1;
    if (rst) {r_valid, read_q, write_q} <= '0;
  end

`ifdef YOLITH_ASSERTIONS
  yolith_assert bursts_are_whole_beats (.clk, .rst, .holds(!(m_axi_rvalid && m_axi_rready && m_axi_rlast) || read_q == '1));
`endif
endmodule

`default_nettype wire
