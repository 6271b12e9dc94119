`default_nettype none

// From the ring's window to finished sums: the array or the pooling tree, then the accumulator.
// It never stalls. `window` comes yolith_pkg::RING_LATENCY cycles after its `valid`.
module yolith_datapath #(
    parameter int TAPS = 9,
    parameter int IN   = 4,
    parameter int OUT  = 2,
    parameter int BAND = 64
) (
    input  wire                   clk,
    input  wire                   rst,
    input  wire                   valid,
    input  wire                   first_pixel,
    input  wire yolith_pkg::tag_t tag,
    input  wire  [2:0]            slice,
    input  wire  [128*TAPS-1:0]   window,
    input  wire                   weight_valid,
    input  wire  [255:0]          weight_beat,
    output logic                  swapped,
    output logic                  completed,
    input  wire  [$clog2(BAND):0] read_address,
    output logic [511:0]          read_data
);
  // Cycles after `valid` at which the array takes the pixel, gives its sums, and the accumulator needs its tag.
  localparam int AT_ARRAY = yolith_pkg::RING_LATENCY + (IN < 16 ? 1 : 0);
  localparam int AT_SUMS = AT_ARRAY + yolith_pkg::DSP_LATENCY + yolith_pkg::CHAIN - 1 + $clog2(TAPS * IN / yolith_pkg::CHAIN);
  localparam int AT_TAG = AT_SUMS - 2;
  localparam int BITS = $clog2(BAND);

  logic [8*TAPS*IN-1:0] activations;
  if (IN < 16) begin : g_slice
    logic [$clog2(16/IN)-1:0] chosen;
    yolith_delay #(.WIDTH($bits(chosen)), .CYCLES(yolith_pkg::RING_LATENCY)) slice_delay (
        .clk, .rst(1'b0), .in(slice[$clog2(16/IN)-1:0]), .out(chosen)
    );
    for (genvar tap = 0; tap < TAPS; tap++) begin : g_tap
      logic [127:0] word;
      assign word = window[128*tap+:128];
      always_ff @(posedge clk) activations[8*IN*tap+:8*IN] <= word[8*IN*chosen+:8*IN];
    end
  end else begin : g_whole
    assign activations = window;
  end

  logic [255:0] weight_beat_q;
  logic [32*OUT-1:0] sums;
  logic shift_q, swap;

  always_ff @(posedge clk) {shift_q, weight_beat_q} <= {weight_valid, weight_beat};
  yolith_delay #(.WIDTH(1), .CYCLES(AT_ARRAY)) swap_delay (.clk, .rst, .in(first_pixel), .out(swap));
  yolith_array #(.TERMS(TAPS * IN), .OUT(OUT)) array (
      .clk, .rst, .shift(shift_q), .weight_beat(weight_beat_q), .swap, .swapped, .activations, .sums
  );

  yolith_pkg::tag_t late_tag;
  logic [BITS-1:0] pixel_q;
  logic late_valid, restart;

  yolith_delay #(.WIDTH(1), .CYCLES(AT_TAG)) valid_delay (.clk, .rst, .in(valid), .out(late_valid));
  yolith_delay #(.WIDTH($bits(tag)), .CYCLES(AT_TAG)) tag_delay (.clk, .rst(1'b0), .in(tag), .out(late_tag));
  yolith_delay #(.WIDTH(1), .CYCLES(AT_TAG - 1)) restart_delay (.clk, .rst(1'b0), .in(first_pixel), .out(restart));
  always_ff @(posedge clk) pixel_q <= restart ? '0 : pixel_q + 1'b1;

  logic [127:0] maximum;
  yolith_max_pool #(.TAPS(TAPS), .BAND(BAND), .LEAD(AT_TAG - yolith_pkg::RING_LATENCY)) pool (
      .clk, .window, .valid(late_valid), .first(late_tag.first), .pixel(pixel_q), .maximum
  );

  yolith_accumulator #(.OUT(OUT), .BAND(BAND)) accumulator (
      .clk, .rst, .valid(late_valid), .tag(late_tag), .pixel(pixel_q), .sums, .maximum, .completed, .read_address, .read_data
  );
endmodule

`default_nettype wire
