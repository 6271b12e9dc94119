`default_nettype none

// For the benchmark alone: OUT dot products of TERMS terms, two products to a DSP, in our scheme or the USUAL one.
// The usual one adds (high << 17) + low in fabric, takes each DSP's two products apart at once, adds the lower one's
// sign back to the upper, and leaves all the summing to adder trees. Both sum inputs that are held steady alike.
module bench_dot_products #(
    parameter int TERMS = 16,
    parameter int OUT   = 2,
    parameter int USUAL = 0
) (
    input  wire                    clk,
    input  wire                    load,
    input  wire  [8*TERMS*OUT-1:0] weights,  // by output, then by term
    input  wire  [8*TERMS-1:0]     activations,
    output logic [32*OUT-1:0]      sums
);
  localparam int PARTS = USUAL != 0 ? TERMS : TERMS / 4;
  localparam int WIDTH = USUAL != 0 ? 16 : 17;

  for (genvar pair = 0; pair < OUT / 2; pair++) begin : g_pair
    logic [WIDTH*PARTS-1:0] lows, highs;
    logic signed [WIDTH+$clog2(PARTS)-1:0] low, high;

    for (genvar i = 0; i < PARTS; i++) begin : g_part
      if (USUAL != 0) begin : g_usual
        logic signed [7:0] weight_low, weight_high, activation;
        logic [47:0] p;
        assign weight_low  = weights[8*(2*pair*TERMS+i)+:8];
        assign weight_high = weights[8*((2*pair+1)*TERMS+i)+:8];
        assign activation  = activations[8*i+:8];
        yolith_dsp dsp (
            .clk, .load_a(load), .load_d(load), .takes_d(1'b0), .a({weight_high - 8'(weight_low < 0), 17'(weight_low)}), .d(25'd0), .b(18'(activation)),
            .c(48'd0), .cascade_in(48'd0), .p, .cascade_out()
        );
        always_ff @(posedge clk) {highs[16*i+:16], lows[16*i+:16]} <= {p[32:17] + 16'(p[16]), p[15:0]};
      end else begin : g_ours
        logic [31:0] skewed;
        for (genvar k = 0; k < 4; k++) begin : g_skew
          yolith_delay #(.WIDTH(8), .CYCLES(k)) skew (.clk, .rst(1'b0), .in(activations[8*(4*i+k)+:8]), .out(skewed[8*k+:8]));
        end
        yolith_mac_chain chain (
            .clk, .wide(1'b0), .load({4{load}}), .activations(skewed),
            .weights_low(weights[8*(2*pair*TERMS+4*i)+:32]), .weights_high(weights[8*((2*pair+1)*TERMS+4*i)+:32]),
            .sum_low(lows[17*i+:17]), .sum_high(highs[17*i+:17])
        );
      end
    end

    yolith_adder_tree #(.TERMS(PARTS), .WIDTH(WIDTH)) low_tree (.clk, .terms(lows), .sum(low));
    yolith_adder_tree #(.TERMS(PARTS), .WIDTH(WIDTH)) high_tree (.clk, .terms(highs), .sum(high));
    assign sums[64*pair+:64] = {32'(high), 32'(low)};
  end
endmodule

`default_nettype wire
