`default_nettype none

// Four cascaded DSPs give two dot products of four terms, which share their activations.
// The pre-adder packs (high << 17) + low. The chain starts at 2^16, so the lower sum never borrows from the upper.
// Assumes weights in -127..127, and that term k's `load`, weights and activation come k cycles after term 0's.
// Latency: 7 cycles from term 0.
module yolith_mac_chain (
    input  wire         clk,
    input  wire  [3:0]  load,
    input  wire  [31:0] weights_low,
    input  wire  [31:0] weights_high,
    input  wire  [31:0] activations,
    output logic [16:0] sum_low,
    output logic [16:0] sum_high
);
  for (genvar k = 0; k < yolith_pkg::CHAIN; k++) begin : g_term
    logic [47:0] cascade_in, cascade_out, p;
    if (k == 0) begin : g_first
      assign cascade_in = '0;
    end else begin : g_next
      assign cascade_in = g_term[k-1].cascade_out;
    end

    yolith_dsp #(.CASCADE(k != 0)) dsp (
        .clk, .load(load[k]),
        .a({{17{weights_low[8*k+7]}}, weights_low[8*k+:8]}), .d({weights_high[8*k+:8], 17'd0}),
        .b({{10{activations[8*k+7]}}, activations[8*k+:8]}), .c(k == 0 ? 48'h10000 : 48'd0),
        .cascade_in, .p, .cascade_out
    );
  end

  assign sum_low  = g_term[3].p[16:0] ^ 17'h10000;
  assign sum_high = g_term[3].p[33:17];
endmodule

`default_nettype wire
