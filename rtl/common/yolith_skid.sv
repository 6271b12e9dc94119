`default_nettype none

// A skid buffer: it registers a stream's data, `valid` and `ready`, in two slots that are used alternately. `out_ready`
// moves only the read pointer, and so enables no wide register. The slots power up as zero, so that the output can
// drive a pin.
// Latency: 1 cycle. Throughput: 1 entry a cycle.
module yolith_skid #(
    parameter int WIDTH = 8
) (
    input  wire              clk,
    input  wire              rst,
    input  wire              in_valid,
    output logic             in_ready,
    input  wire  [WIDTH-1:0] in_data,
    output logic             out_valid,
    input  wire              out_ready,
    output logic [WIDTH-1:0] out_data
);
  localparam int SLICE = 64;  // each copy of the read pointer drives the multiplexers of this many bits
  logic [WIDTH-1:0] even_q = '0, odd_q = '0;
  logic write_odd_q, read_odd_q, next_read_odd, push, pop;

  assign push = in_valid && in_ready;
  assign pop = out_valid && out_ready;
  assign next_read_odd = !rst && (read_odd_q ^ pop);

  always_ff @(posedge clk) begin
    if (push && !write_odd_q) even_q <= in_data;
    if (push && write_odd_q) odd_q <= in_data;
    if (push) write_odd_q <= !write_odd_q;
    read_odd_q <= next_read_odd;
    if (push != pop) {out_valid, in_ready} <= push ? {1'b1, !out_valid} : {!in_ready, 1'b1};
    if (rst) {in_ready, out_valid, write_odd_q} <= 3'b100;
  end

  genvar low;
  generate
    for (low = 0; low < WIDTH; low += SLICE) begin : g_slice
      localparam int SPAN = WIDTH - low < SLICE ? WIDTH - low : SLICE;
      logic read_odd;
      yolith_copy pointer (.clk, .in(next_read_odd), .out(read_odd));
      assign out_data[low+:SPAN] = read_odd ? odd_q[low+:SPAN] : even_q[low+:SPAN];
    end
  endgenerate
endmodule

`default_nettype wire
