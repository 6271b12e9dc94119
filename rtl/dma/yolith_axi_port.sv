`default_nettype none

// The read master and the write master of the core's AXI port, and the conversion of their data to AXI_BITS. No output
// depends combinationally on an input.
module yolith_axi_port #(
    parameter int ENGINES  = 2,
    parameter int AXI_BITS = 256,
    parameter bit BATCHED  = 1'b0,  // reads and writes alternate in batches, which needs deep FIFOs
    localparam int READERS = yolith_pkg::READERS * ENGINES,
    localparam int BURST   = yolith_pkg::BURST_BITS,
    localparam int BEAT    = yolith_pkg::BEAT_BITS
) (
    input  wire         clk,
    input  wire         rst,
    input  wire         flush,
    input  wire  [79:0] bases,
    output logic        idle,
    output logic [1:0]  read_response,
    output logic [1:0]  write_response,

    input  wire  [READERS-1:0]       read_valid,
    output logic [READERS-1:0]       read_ready,
    input  wire  [BURST*READERS-1:0] read_bursts,
    output logic [READERS-1:0]       read_beat_valid,
    output yolith_pkg::beat_t        read_beat,
    output logic [READERS-1:0]       read_finished,
    input  wire  [ENGINES-1:0]       write_valid,
    output logic [ENGINES-1:0]       write_ready,
    input  wire  [BURST*ENGINES-1:0] write_bursts,
    input  wire  [ENGINES-1:0]       write_beat_valid,
    output logic [ENGINES-1:0]       write_beat_ready,
    input  wire  [BEAT*ENGINES-1:0]  write_beats,
    output logic [ENGINES-1:0]       write_finished,
    output logic [ENGINES-1:0]       written,

    output logic [31:0]           m_axi_awaddr,
    output logic [7:0]            m_axi_awlen,
    output logic                  m_axi_awvalid,
    input  wire                   m_axi_awready,
    output logic [AXI_BITS-1:0]   m_axi_wdata,
    output logic [AXI_BITS/8-1:0] m_axi_wstrb,
    output logic                  m_axi_wlast,
    output logic                  m_axi_wvalid,
    input  wire                   m_axi_wready,
    input  wire  [1:0]            m_axi_bresp,
    input  wire                   m_axi_bvalid,
    output logic                  m_axi_bready,
    output logic [31:0]           m_axi_araddr,
    output logic [7:0]            m_axi_arlen,
    output logic                  m_axi_arvalid,
    input  wire                   m_axi_arready,
    input  wire  [AXI_BITS-1:0]   m_axi_rdata,
    input  wire  [1:0]            m_axi_rresp,
    input  wire                   m_axi_rlast,
    input  wire                   m_axi_rvalid,
    output logic                  m_axi_rready
);
  localparam int PIECES = 256 / AXI_BITS;

  yolith_pkg::beat_t w_beat;
  logic [255:0] r_data;
  logic [3:0] ar_last_beat, aw_last_beat;
  logic [1:0] r_response, has_direction, waiting, issued;
  logic r_valid, r_ready, r_last, w_valid, w_ready, w_last, read_idle, write_idle;

  yolith_axi_read #(.CLIENTS(READERS)) reader (
      .burst_valid(read_valid), .burst_ready(read_ready), .bursts(read_bursts), .beat_valid(read_beat_valid),
      .beat(read_beat), .finished(read_finished), .response(read_response), .idle(read_idle),
      .has_direction(has_direction[0]), .waiting(waiting[0]), .issued(issued[0]),
      .ar_valid(m_axi_arvalid), .ar_ready(m_axi_arready), .ar_address(m_axi_araddr), .*
  );

  yolith_axi_write #(.CLIENTS(ENGINES)) writer (
      .burst_valid(write_valid), .burst_ready(write_ready), .bursts(write_bursts),
      .beat_valid(write_beat_valid), .beat_ready(write_beat_ready), .beats(write_beats),
      .finished(write_finished), .retired(written), .response(write_response), .idle(write_idle),
      .has_direction(has_direction[1]), .waiting(waiting[1]), .issued(issued[1]),
      .aw_valid(m_axi_awvalid), .aw_ready(m_axi_awready), .aw_address(m_axi_awaddr),
      .b_valid(m_axi_bvalid), .b_ready(m_axi_bready), .b_response(m_axi_bresp), .*
  );

  generate
    if (BATCHED) begin : g_batched
      yolith_direction_arbiter arbiter (.finished({write_finished != '0, read_finished != '0}), .*);
    end else begin : g_at_once
      assign has_direction = '1;
    end
  endgenerate

  assign idle = read_idle && write_idle;
  assign m_axi_arlen = (8'(ar_last_beat) << $clog2(PIECES)) | 8'(PIECES - 1);
  assign m_axi_awlen = (8'(aw_last_beat) << $clog2(PIECES)) | 8'(PIECES - 1);

  generate
    if (PIECES > 1) begin : g_narrow
      yolith_axi_narrow #(.BITS(AXI_BITS)) narrow (.*);
    end else begin : g_full
      assign {r_valid, r_data, r_response, r_last} = {m_axi_rvalid, m_axi_rdata, m_axi_rresp, m_axi_rlast};
      assign m_axi_rready = r_ready;
      assign {m_axi_wvalid, m_axi_wdata, m_axi_wlast, w_ready} = {w_valid, w_beat.data, w_last, m_axi_wready};
      assign m_axi_wstrb = {{16{w_beat.words[1]}}, {16{w_beat.words[0]}}};
    end
  endgenerate
endmodule

`default_nettype wire
