`default_nettype none

// The weight-stationary array: OUT dot products of TERMS activations each cycle, two products to a DSP.
// When `wide` there are OUT / 2, each in 64 bits of `sums`.
// Latency: DSP_LATENCY + CHAIN - 1 + $clog2(ceil(TERMS / CHAIN)) cycles.
//
// The next pass's weights are shifted into shadow registers, last beat first, while the current weights are in use.
// Raising `clear` with the first shift zeroes the other beats, so trailing zeros need not be sent. `swap` loads the
// shadow's weights for the activations of the next cycle, and the shadow must then stay unchanged for CHAIN more
// cycles. `shift` and `clear` also come a cycle before their beat, because all three signals pass through replicated
// registers to reach thousands of flip-flops.
//
// The weights are ordered by tap, then by pair of outputs from the last pair, then by the pair's low and high output,
// then by input. With 16 inputs, a tap's beats therefore arrive in the order of OUT words of a feature map. In a core
// with 16-bit activations and 8-bit weights, all low weights come before all high ones instead, since the high ones are
// zero in the `wide` mode. yolith_weight_packer brings a feature map's words into either order.
module yolith_array #(
    parameter int TERMS       = 16,  // the terms of each dot product: taps times IN
    parameter int IN          = 4,   // the terms that come from each tap
    parameter int OUT         = 2,  // the dot products in a cycle
    parameter int ACT_BITS    = 8,
    parameter int WEIGHT_BITS = 8
) (
    input  wire                       clk,
    input  wire                       wide,
    input  wire                       shift,
    input  wire                       clear,
    input  wire  [255:0]              weight_beat,
    input  wire                       swap,
    input  wire  [ACT_BITS*TERMS-1:0] activations,
    output logic [32*OUT-1:0]         sums
);
  localparam int CHAIN = yolith_pkg::CHAIN;
  localparam int CHAINS = (TERMS + CHAIN - 1) / CHAIN;
  localparam int PAIRS = OUT / 2;
  localparam int BEATS = (TERMS * OUT + 31) / 32;
  localparam int LOW_BITS = ACT_BITS == 8 ? 17 : ACT_BITS + WEIGHT_BITS + 2;
  genvar i;
  generate
    if (OUT % 2 != 0) begin : g_check
      $error("OUT must be even");
    end

    for (i = 0; i < BEATS; i++) begin : g_shadow
      logic [255:0] weights_q;
      logic shifts;
      yolith_copy shift_copy (.clk, .in(shift), .out(shifts));
      if (i == 0) begin : g_entry
        always_ff @(posedge clk) if (shifts) weights_q <= weight_beat;
      end else begin : g_next
        logic clears;
        yolith_copy clear_copy (.clk, .in(clear), .out(clears));
        always_ff @(posedge clk) begin
          if (clears) weights_q <= '0;
          else if (shifts) weights_q <= g_shadow[i-1].weights_q;
        end
      end
    end
  endgenerate

  // A short last chain starts late, so that all end together.
  genvar chain, k, pair;
  generate
    for (chain = 0; chain < CHAINS; chain++) begin : g_skew
      localparam int LENGTH = TERMS - CHAIN * chain < CHAIN ? TERMS - CHAIN * chain : CHAIN;
      logic [ACT_BITS*LENGTH-1:0] skewed;
      for (k = 0; k < LENGTH; k++) begin : g_term
        yolith_delay #(.WIDTH(ACT_BITS), .CYCLES(CHAIN - LENGTH + k)) skew (
            .clk, .rst(1'b0), .in(activations[ACT_BITS*(CHAIN*chain+k)+:ACT_BITS]), .out(skewed[ACT_BITS*k+:ACT_BITS])
        );
      end
    end

    for (pair = 0; pair < PAIRS; pair++) begin : g_pair
      logic [LOW_BITS*CHAINS-1:0] lows;
      logic [17*CHAINS-1:0] highs;
      logic signed [LOW_BITS+$clog2(CHAINS)-1:0] low;
      logic signed [17+$clog2(CHAINS)-1:0] high;
      logic [CHAIN-1:0] load;
      yolith_copy #(.WIDTH(CHAIN)) swap_copy (.clk, .in({load[CHAIN-2:0], swap}), .out(load));

      for (chain = 0; chain < CHAINS; chain++) begin : g_chain
        localparam int LENGTH = TERMS - CHAIN * chain < CHAIN ? TERMS - CHAIN * chain : CHAIN;
        logic [8*LENGTH-1:0] weights_low, weights_high;

        for (k = 0; k < LENGTH; k++) begin : g_term
          localparam int TERM = CHAIN * chain + k, RUN = TERM / IN * PAIRS + PAIRS - 1 - pair;
          localparam int LOW = (ACT_BITS > WEIGHT_BITS ? RUN : 2 * RUN) * IN + TERM % IN;
          localparam int HIGH = LOW + (ACT_BITS > WEIGHT_BITS ? TERMS * PAIRS : IN);
          assign weights_low[8*k+:8]  = g_shadow[LOW/32].weights_q[8*(LOW%32)+:8];
          assign weights_high[8*k+:8] = g_shadow[HIGH/32].weights_q[8*(HIGH%32)+:8];
        end

        yolith_mac_chain #(.TERMS(LENGTH), .ACT_BITS(ACT_BITS), .WEIGHT_BITS(WEIGHT_BITS), .LOW_BITS(LOW_BITS)) mac (
            .clk, .wide, .load(load[CHAIN-1-:LENGTH]), .weights_low, .weights_high, .activations(g_skew[chain].skewed),
            .sum_low(lows[LOW_BITS*chain+:LOW_BITS]), .sum_high(highs[17*chain+:17])
        );
      end

      yolith_adder_tree #(.TERMS(CHAINS), .WIDTH(LOW_BITS)) low_tree (.clk, .terms(lows), .sum(low));
      yolith_adder_tree #(.TERMS(CHAINS), .WIDTH(17)) high_tree (.clk, .terms(highs), .sum(high));
      assign sums[64*pair+:64] = wide ? 64'(low) : {32'(high), 32'(low)};
    end
  endgenerate
endmodule

`default_nettype wire
