`default_nettype none

// A RAM of DEPTH beats behind the subset of AXI that the DMA speaks: whole words, one ID, no errors.
// Addresses count beats and wrap. Throughput: a beat each cycle in each direction, and 1 more cycle for each burst.
module yolith_axi_ram #(
    parameter int DEPTH = 1024,
    parameter int URAM  = 0
) (
    input  wire                      clk,
    input  wire                      rst,
    input  wire                      ar_valid,
    output logic                     ar_ready,
    input  wire  [$clog2(DEPTH)-1:0] ar_address,
    input  wire  [3:0]               ar_last_beat,
    output logic                     r_valid,
    input  wire                      r_ready,
    output logic [255:0]             r_data,
    output logic                     r_last,
    input  wire                      aw_valid,
    output logic                     aw_ready,
    input  wire  [$clog2(DEPTH)-1:0] aw_address,
    input  wire                      w_valid,
    output logic                     w_ready,
    input  wire yolith_pkg::beat_t   w_beat,
    input  wire                      w_last,
    output logic                     b_valid,
    input  wire                      b_ready
);
  localparam int IN_FLIGHT = 16;
  logic [$clog2(DEPTH)-1:0] read_q, write_q;
  logic [255:0] fetched;
  logic [3:0] beats_left_q;
  logic has_room, read, write, fetched_valid, fetched_last;

  assign read = !ar_ready && has_room;
  assign w_ready = !aw_ready;
  assign write = w_valid && w_ready;

  always_ff @(posedge clk) begin
    if (ar_ready) {read_q, beats_left_q, ar_ready} <= {ar_address, ar_last_beat, !ar_valid};
    if (read) {read_q, beats_left_q, ar_ready} <= {read_q + 1'b1, beats_left_q - 1'b1, beats_left_q == '0};
    if (aw_ready) {write_q, aw_ready} <= {aw_address, !aw_valid};
    if (write) {write_q, aw_ready} <= {write_q + 1'b1, w_last};
    if (rst) {ar_ready, aw_ready} <= '1;
  end

  genvar half;
  generate
    for (half = 0; half < 2; half++) begin : g_half
      yolith_tiled_ram #(.WIDTH(128), .DEPTH(DEPTH), .URAM(URAM)) ram (
          .clk, .write(write && w_beat.words[half]), .write_address(write_q), .write_data(w_beat.data[128*half+:128]),
          .read_address(read_q), .read_data(fetched[128*half+:128])
      );
    end
  endgenerate

  yolith_credits #(.WIDTH(5), .INITIAL(IN_FLIGHT)) room (.clk, .rst, .give(r_valid && r_ready), .take(read), .available(has_room));
  yolith_delay #(.WIDTH(2), .CYCLES(yolith_pkg::TILED_RAM_LATENCY)) fetch_delay (
      .clk, .rst, .in({read, beats_left_q == '0}), .out({fetched_valid, fetched_last})
  );
  yolith_fifo #(.WIDTH(257), .DEPTH(IN_FLIGHT)) beats (
      .clk, .rst, .in_valid(fetched_valid), .in_ready(), .in_data({fetched_last, fetched}),
      .out_valid(r_valid), .out_ready(r_ready), .out_data({r_last, r_data})
  );
  yolith_credits #(.WIDTH(5)) responses (.clk, .rst, .give(write && w_last), .take(b_valid && b_ready), .available(b_valid));
endmodule

`default_nettype wire
