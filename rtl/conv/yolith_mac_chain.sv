`default_nettype none

// Up to four cascaded DSPs give two 8-bit dot products that share their activations, or (`wide`) one of 16 bits.
// The pre-adder packs (high << 17) + low. The chain starts at 2^16, so the lower sum never borrows from the upper.
// When `wide`, a weight is {high, low} if WEIGHT_BITS is 16; else it is `low`, and `high` must be zero.
// Assumes 8-bit weights in -127..127, a steady `wide`, and that term k's `load`, weights and activation come k cycles
// after term 0's. Latency: 3 + TERMS cycles from term 0.
module yolith_mac_chain #(
    parameter int TERMS       = 4,
    parameter int ACT_BITS    = 8,
    parameter int WEIGHT_BITS = 8,
    parameter int LOW_BITS    = 17
) (
    input  wire                       clk,
    input  wire                       wide,
    input  wire  [TERMS-1:0]          load,
    input  wire  [8*TERMS-1:0]        weights_low,
    input  wire  [8*TERMS-1:0]        weights_high,
    input  wire  [ACT_BITS*TERMS-1:0] activations,
    output logic [LOW_BITS-1:0]       sum_low,
    output logic [16:0]               sum_high
);
  for (genvar k = 0; k < TERMS; k++) begin : g_term
    logic [47:0] cascade_in, cascade_out, p;
    logic [ACT_BITS-1:0] activation;
    logic [7:0] low, high;
    logic joined;

    assign {low, high, activation} = {weights_low[8*k+:8], weights_high[8*k+:8], activations[ACT_BITS*k+:ACT_BITS]};
    assign joined = WEIGHT_BITS == 16 && wide;
    if (k == 0) begin : g_first
      assign cascade_in = '0;
    end else begin : g_next
      assign cascade_in = g_term[k-1].cascade_out;
    end

    yolith_dsp #(.CASCADE(k != 0)) dsp (
        .clk, .load(load[k]),
        .a(joined ? {{9{high[7]}}, high, low} : {{17{low[7]}}, low}), .d(joined ? 25'd0 : {high, 17'd0}),
        .b({{(18 - ACT_BITS){activation[ACT_BITS-1]}}, activation}), .c({31'd0, k == 0 && !wide, 16'd0}),
        .cascade_in, .p, .cascade_out
    );
  end

  logic [47:0] total;
  assign total = g_term[TERMS-1].p;
  assign sum_low = wide ? total[LOW_BITS-1:0] : {{(LOW_BITS - 16){!total[16]}}, total[15:0]};
  assign sum_high = total[33:17];
endmodule

`default_nettype wire
