`default_nettype none

// Cuts segments at every multiple of BURST words, so that no burst exceeds 16 beats or crosses 4 KB.
// Throughput: a burst every 2 cycles, and 1 more cycle for each segment.
module yolith_burst_splitter #(
    parameter int BURST = 32  // the words in the longest burst
) (
    input  wire                       clk,
    input  wire                       rst,
    input  wire                       segment_valid,
    output logic                      segment_ready,
    input  wire yolith_pkg::segment_t segment,
    output logic                      burst_valid,
    input  wire                       burst_ready,
    output yolith_pkg::burst_t        burst
);
  localparam int BITS = $clog2(BURST);
  logic [27:0] address_q;
  logic [21:0] last_word_q;
  logic [BITS-1:0] room, length_q;
  logic retires_q, fits, fits_q;

  assign room  = ~address_q[BITS-1:0];
  assign fits  = last_word_q[21:BITS] == '0 && last_word_q[BITS-1:0] <= room;
  assign burst = {address_q, 5'(length_q), retires_q && fits_q};

  always_ff @(posedge clk) begin
    if (segment_ready) begin
      address_q <= segment.address;
      last_word_q <= segment.last_word;
      retires_q <= segment.retires;
      segment_ready <= !segment_valid;
    end else if (!burst_valid) begin
      fits_q <= fits;
      length_q <= fits ? last_word_q[BITS-1:0] : room;
      burst_valid <= 1'b1;
    end else if (burst_ready) begin
      address_q <= {address_q[27:BITS] + 1'b1, {BITS{1'b0}}};
      last_word_q <= last_word_q + {{(22 - BITS){1'b1}}, address_q[BITS-1:0]};  // minus the words up to the boundary
      burst_valid <= 1'b0;
      segment_ready <= fits_q;
    end
    if (rst) begin
      segment_ready <= 1'b1;
      burst_valid   <= 1'b0;
    end
  end
endmodule

`default_nettype wire
