`default_nettype none

// The weight-stationary array: OUT dot products of TERMS activations each cycle, two products to a DSP.
// The next weights are shifted into shadow registers, a beat at a time, while the current ones work; byte
// TERMS * output + term comes first to last. `swap` brings them in for the activations of that very cycle, and
// `swapped` then says that the shadow may be filled again. Latency: 7 + $clog2(TERMS / 4) cycles.
module yolith_array #(
    parameter int TERMS = 16,
    parameter int OUT   = 2
) (
    input  wire                clk,
    input  wire                rst,
    input  wire                shift,
    input  wire  [255:0]       weight_beat,
    input  wire                swap,
    output logic               swapped,
    input  wire  [8*TERMS-1:0] activations,
    output logic [32*OUT-1:0]  sums
);
  localparam int CHAIN = yolith_pkg::CHAIN;
  localparam int CHAINS = TERMS / CHAIN;
  localparam int BEATS = (TERMS * OUT + 31) / 32;
  localparam int SUM_BITS = 17 + $clog2(CHAINS);
  if (TERMS % CHAIN != 0 || OUT % 2 != 0) begin : g_check
    $error("TERMS must be a multiple of 4, and OUT even");
  end

  for (genvar i = 0; i < BEATS; i++) begin : g_shadow
    logic [255:0] weights_q;
    if (i == BEATS - 1) begin : g_entry
      always_ff @(posedge clk) if (shift) weights_q <= weight_beat;
    end else begin : g_next
      always_ff @(posedge clk) if (shift) weights_q <= g_shadow[i+1].weights_q;
    end
  end

  logic [CHAIN-2:0] swap_q;
  always_ff @(posedge clk) swap_q <= rst ? '0 : {swap_q[CHAIN-3:0], swap};
  assign swapped = swap_q[CHAIN-2];

  for (genvar chain = 0; chain < CHAINS; chain++) begin : g_skew
    logic [8*CHAIN-1:0] skewed;
    for (genvar k = 0; k < CHAIN; k++) begin : g_term
      yolith_delay #(.WIDTH(8), .CYCLES(k)) skew (
          .clk, .rst(1'b0), .in(activations[8*(CHAIN*chain+k)+:8]), .out(skewed[8*k+:8])
      );
    end
  end

  for (genvar pair = 0; pair < OUT / 2; pair++) begin : g_pair
    logic [17*CHAINS-1:0] lows, highs;
    logic signed [SUM_BITS-1:0] low, high;

    for (genvar chain = 0; chain < CHAINS; chain++) begin : g_chain
      localparam int LOW = 8 * (2 * pair * TERMS + CHAIN * chain);
      localparam int HIGH = LOW + 8 * TERMS;
      yolith_mac_chain mac (
          .clk, .load({swap_q, swap}), .activations(g_skew[chain].skewed),
          .weights_low(g_shadow[LOW/256].weights_q[LOW%256+:32]),
          .weights_high(g_shadow[HIGH/256].weights_q[HIGH%256+:32]),
          .sum_low(lows[17*chain+:17]), .sum_high(highs[17*chain+:17])
      );
    end

    yolith_adder_tree #(.TERMS(CHAINS), .WIDTH(17)) low_tree (.clk, .terms(lows), .sum(low));
    yolith_adder_tree #(.TERMS(CHAINS), .WIDTH(17)) high_tree (.clk, .terms(highs), .sum(high));
    assign sums[64*pair+:64] = {32'(high), 32'(low)};
  end
endmodule

`default_nettype wire
