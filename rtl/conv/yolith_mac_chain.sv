`default_nettype none

// Computes two 8-bit dot products that share their activations, each of up to yolith_pkg::CHAIN terms. When `wide`, it
// computes one dot product of 16-bit activations instead.
// Latency: yolith_pkg::DSP_LATENCY + TERMS - 1 cycles from term 0.
// Assumes that term k's `load`, weights and activation come k cycles after term 0's. The sums mean nothing if an 8-bit
// weight is -128, or if `wide` changes while they are computed. Only the engine knows which sums it will use, so it
// checks those two conditions.
//
// A term is one yolith_dsp, whose pre-adder packs (high << 17) + low. The chain starts at 2^16, so the lower sum never
// borrows from the upper. An ECP5's multiplier is too narrow for that, and there a term is two of them.
module yolith_mac_chain #(
    parameter int TERMS       = 4,
    parameter int ACT_BITS    = 8,  // 16 makes `wide` possible
    parameter int WEIGHT_BITS = 8,  // a `wide` weight is {high, low} if this is 16; if 8, it is `low`, and `high` is zero
    parameter int LOW_BITS    = 17  // the width of `sum_low`, which must be ACT_BITS + WEIGHT_BITS + 2 to allow `wide`
) (
    input  wire                       clk,
    input  wire                       wide,
    input  wire  [TERMS-1:0]          load,          // bit k samples term k's weights, which are held while it is low
    input  wire  [8*TERMS-1:0]        weights_low,   // the weights of `sum_low`
    input  wire  [8*TERMS-1:0]        weights_high,  // the weights of `sum_high`
    input  wire  [ACT_BITS*TERMS-1:0] activations,
    output logic [LOW_BITS-1:0]       sum_low,
    output logic [16:0]               sum_high       // means nothing when `wide`
);
  generate
    if (TERMS > yolith_pkg::CHAIN) begin : g_check
      $error("TERMS must be at most CHAIN, or the lower sum overflows into the upper");
    end
  endgenerate

`ifdef YOLITH_ECP5
  genvar k;
  generate
    for (k = 0; k < TERMS; k++) begin : g_term
      logic [35:0] low_product, high_product;
      logic [LOW_BITS-1:0] low_sum_q;
      logic [16:0] high_sum_q;
      logic [ACT_BITS-1:0] activation_q;
      logic [17:0] b;
      logic [7:0] low_q, high_q;

      always_ff @(posedge clk) begin
        activation_q <= activations[ACT_BITS*k+:ACT_BITS];
        if (load[k]) {low_q, high_q} <= {weights_low[8*k+:8], weights_high[8*k+:8]};
      end

      assign b = {{(18 - ACT_BITS){activation_q[ACT_BITS-1]}}, activation_q};
      yolith_multiplier low_block (
          .clk, .a({WEIGHT_BITS == 16 && wide ? {{2{high_q[7]}}, high_q} : {10{low_q[7]}}, low_q}), .b, .p(low_product)
      );
      yolith_multiplier high_block (.clk, .a({{10{high_q[7]}}, high_q}), .b, .p(high_product));

      if (k == 0) begin : g_first
        always_ff @(posedge clk) {low_sum_q, high_sum_q} <= {low_product[LOW_BITS-1:0], high_product[16:0]};
      end else begin : g_next
        always_ff @(posedge clk) begin
          low_sum_q  <= g_term[k-1].low_sum_q + low_product[LOW_BITS-1:0];
          high_sum_q <= g_term[k-1].high_sum_q + high_product[16:0];
        end
      end
    end
  endgenerate

  assign {sum_low, sum_high} = {g_term[TERMS-1].low_sum_q, g_term[TERMS-1].high_sum_q};
`else
  genvar k;
  generate
    for (k = 0; k < TERMS; k++) begin : g_term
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
          .clk, .load_a(load[k]), .load_d(load[k]), .takes_d(1'b0),
          .a(joined ? {{9{high[7]}}, high, low} : {{17{low[7]}}, low}), .d(joined ? 25'd0 : {high, 17'd0}),
          .b({{(18 - ACT_BITS){activation[ACT_BITS-1]}}, activation}), .c({31'd0, k == 0 && !wide, 16'd0}),
          .cascade_in, .p, .cascade_out
      );
    end
  endgenerate

  logic [47:0] total;
  assign total = g_term[TERMS-1].p;
  assign sum_low = wide ? total[LOW_BITS-1:0] : {{(LOW_BITS - 16){!total[16]}}, total[15:0]};
  assign sum_high = total[33:17];
`endif

`ifdef YOLITH_ASSERTIONS
  generate
    if (TERMS > 1) begin : g_assertions
      logic [TERMS-2:0] loaded_q;
      logic [15:0] warm_up_q = '0;  // delays the check until the registers that skew `load`, which have no reset, have emptied
      always @(posedge clk) {loaded_q, warm_up_q} <= {load[TERMS-2:0], warm_up_q[14:0], 1'b1};
      always @(posedge clk)
        assert ((warm_up_q[15] && load[TERMS-1:1] != loaded_q) !== 1'b1)
        else $fatal(1, "%m: a term's weights were not loaded one cycle after those of the term before");
    end
  endgenerate
`endif
endmodule

`default_nettype wire
