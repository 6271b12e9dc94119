`default_nettype none

// Converts the core's AXI4 bursts and the host's accesses into one stream of 16-bit accesses. The controller carries
// those out in order, so a write is answered as soon as it is in the stream. The host has priority, and the core's
// reads and writes alternate. A burst beyond the 32 MB gets DECERR, and writes nothing.
// Throughput: 16 bits a cycle, and one idle cycle between bursts. Assumes aligned INCR bursts of at most 16 full beats.
module yolith_sdram_port #(
    parameter int AXI_BITS = 64
) (
    input wire clk,
    input wire rst,

    input  wire                             start,
    input  wire yolith_board_pkg::request_t request,
    output logic                            done,
    output yolith_board_pkg::response_t     response,

    input  wire  [31:0]           s_axi_awaddr,
    input  wire  [7:0]            s_axi_awlen,
    input  wire                   s_axi_awvalid,
    output logic                  s_axi_awready,
    input  wire  [AXI_BITS-1:0]   s_axi_wdata,
    input  wire  [AXI_BITS/8-1:0] s_axi_wstrb,
    input  wire                   s_axi_wvalid,
    output logic                  s_axi_wready,
    output logic [1:0]            s_axi_bresp,
    output logic                  s_axi_bvalid,
    input  wire                   s_axi_bready,
    input  wire  [31:0]           s_axi_araddr,
    input  wire  [7:0]            s_axi_arlen,
    input  wire                   s_axi_arvalid,
    output logic                  s_axi_arready,
    output logic [AXI_BITS-1:0]   s_axi_rdata,
    output logic [1:0]            s_axi_rresp,
    output logic                  s_axi_rlast,
    output logic                  s_axi_rvalid,
    input  wire                   s_axi_rready,

    output logic        access_valid,
    input  wire         access_ready,
    output logic        access_write,
    output logic [23:0] access_address,
    output logic [15:0] access_data,
    output logic [1:0]  access_strobes,
    input  wire         rdata_valid,
    input  wire  [15:0] rdata
);
  localparam int PIECE_BITS = $clog2(AXI_BITS / 16), BEAT_BITS = 24 - PIECE_BITS;
  localparam int READS = 16;  // the most read beats that may be in flight

  // The burst that is being served. The host's access counts as a burst of one beat.
  logic [AXI_BITS-1:0] w_data;
  logic [AXI_BITS/8-1:0] w_strobes;
  logic [BEAT_BITS-1:0] beat_q, host_beat;
  logic [PIECE_BITS-1:0] piece_q;
  logic [3:0] left_q;
  logic busy_q, host_q, writing_q, outside_q, host_waits_q, may_write, w_valid, access_room, read_room, step, ends_beat, ends;

  assign host_beat = BEAT_BITS'((request.address - yolith_board_pkg::MEMORY_WINDOW) >> PIECE_BITS + 1);
  assign may_write = s_axi_awvalid && w_valid && !s_axi_bvalid;
  assign step = busy_q && access_room && (writing_q ? host_q || w_valid : read_room);
  assign ends_beat = step && piece_q == '1;
  assign ends = ends_beat && left_q == '0;

  always_ff @(posedge clk) begin
    {s_axi_awready, s_axi_arready} <= '0;
    if (start) host_waits_q <= 1'b1;
    if (step) piece_q <= piece_q + 1'b1;
    if (ends_beat) {beat_q, left_q} <= {beat_q + 1'b1, left_q - 1'b1};
    if (ends) busy_q <= 1'b0;

    if (!busy_q) begin
      host_q <= host_waits_q;
      if (host_waits_q) begin
        {busy_q, writing_q, outside_q, beat_q, left_q, host_waits_q} <= {1'b1, request.write, 1'b0, host_beat, 5'd0};
      end else if (may_write && !(writing_q && s_axi_arvalid)) begin
        {busy_q, writing_q, s_axi_awready} <= 3'b111;
        {outside_q, beat_q, left_q} <= {s_axi_awaddr[31:25] != '0, s_axi_awaddr[24-:BEAT_BITS], s_axi_awlen[3:0]};
      end else begin
        {busy_q, writing_q, s_axi_arready} <= {s_axi_arvalid, 1'b0, s_axi_arvalid};
        {outside_q, beat_q, left_q} <= {s_axi_araddr[31:25] != '0, s_axi_araddr[24-:BEAT_BITS], s_axi_arlen[3:0]};
      end
    end

    if (s_axi_bready) s_axi_bvalid <= 1'b0;
    if (ends && writing_q && !host_q) {s_axi_bvalid, s_axi_bresp} <= {1'b1, {2{outside_q}}};
    if (rst) {busy_q, writing_q, host_waits_q, piece_q, s_axi_awready, s_axi_arready, s_axi_bvalid} <= '0;
  end

  logic [17:0] host_piece, core_piece;
  assign host_piece = {{2{piece_q[PIECE_BITS-1:1] == request.address[PIECE_BITS:2]}}, request.data[16*piece_q[0]+:16]};
  assign core_piece = {outside_q ? 2'b00 : w_strobes[2*piece_q+:2], w_data[16*piece_q+:16]};

  yolith_skid #(.WIDTH(AXI_BITS + AXI_BITS / 8)) write_beats (
      .clk, .rst, .in_valid(s_axi_wvalid), .in_ready(s_axi_wready), .in_data({s_axi_wstrb, s_axi_wdata}),
      .out_valid(w_valid), .out_ready(ends_beat && writing_q && !host_q), .out_data({w_strobes, w_data})
  );

  yolith_skid #(.WIDTH(1 + 24 + 2 + 16)) accesses (
      .clk, .rst, .in_valid(step), .in_ready(access_room), .in_data({writing_q, beat_q, piece_q, host_q ? host_piece : core_piece}),
      .out_valid(access_valid), .out_ready(access_ready), .out_data({access_write, access_address, access_strobes, access_data})
  );

  // Reads. A beat is requested only when `owners` has room for it, and then `read_beats` has room too.
  logic [AXI_BITS-1:0] gathered_q;
  logic [PIECE_BITS-1:0] gathered_count_q;
  logic whole_q, beat_valid, beat_taken, for_host, from_outside;

  assign s_axi_rvalid = beat_valid && !for_host;
  assign s_axi_rresp = {2{from_outside}};
  assign beat_taken = beat_valid && (for_host || s_axi_rready);

  always_ff @(posedge clk) begin
    if (rdata_valid) {gathered_q, gathered_count_q} <= {rdata, gathered_q[AXI_BITS-1:16], gathered_count_q + 1'b1};
    whole_q <= rdata_valid && gathered_count_q == '1;
    done <= (ends && writing_q && host_q) || (beat_valid && for_host);
    response <= {1'b0, s_axi_rdata[32*request.address[PIECE_BITS:2]+:32]};
    if (rst) {gathered_count_q, whole_q, done} <= '0;
  end

  yolith_fifo #(.WIDTH(3), .DEPTH(READS)) owners (
      .clk, .rst, .in_valid(ends_beat && !writing_q), .in_ready(read_room), .in_data({host_q, outside_q, left_q == '0}),
      .out_valid(), .out_ready(beat_taken), .out_data({for_host, from_outside, s_axi_rlast})
  );

  yolith_fifo #(.WIDTH(AXI_BITS), .DEPTH(READS)) read_beats (
      .clk, .rst, .in_valid(whole_q), .in_ready(), .in_data(gathered_q),
      .out_valid(beat_valid), .out_ready(beat_taken), .out_data(s_axi_rdata)
  );

`ifdef YOLITH_ASSERTIONS
  yolith_assert writes_are_short_and_aligned (
      .clk, .rst, .holds(!s_axi_awvalid || (s_axi_awlen < 8'd16 && s_axi_awaddr[PIECE_BITS:0] == '0))
  );
  yolith_assert reads_are_short_and_aligned (
      .clk, .rst, .holds(!s_axi_arvalid || (s_axi_arlen < 8'd16 && s_axi_araddr[PIECE_BITS:0] == '0))
  );
`endif
endmodule

`default_nettype wire
