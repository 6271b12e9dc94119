// A chain of each length, on the first terms of the same inputs. The sums are sign-extended.
module mac_chains #(
    parameter int ACT_BITS    = 8,
    parameter int WEIGHT_BITS = 8
) (
    input  wire                   clk,
    input  wire                   wide,
    input  wire  [3:0]            load,
    input  wire  [31:0]           weights_low,
    input  wire  [31:0]           weights_high,
    input  wire  [4*ACT_BITS-1:0] activations,
    output logic [63:0]           low1, low2, low3, low4,
    output logic [63:0]           high1, high2, high3, high4
);
  localparam int LOW_BITS = ACT_BITS == 8 ? 17 : ACT_BITS + WEIGHT_BITS + 2;  // as in yolith_array
  logic [255:0] lows, highs;
  assign {low4, low3, low2, low1} = lows;
  assign {high4, high3, high2, high1} = highs;

  for (genvar terms = 1; terms <= 4; terms++) begin : g_length
    logic signed [LOW_BITS-1:0] sum_low;
    logic signed [16:0] sum_high;
    yolith_mac_chain #(.TERMS(terms), .ACT_BITS(ACT_BITS), .WEIGHT_BITS(WEIGHT_BITS), .LOW_BITS(LOW_BITS)) chain (
        .clk, .wide, .load(load[terms-1:0]), .weights_low(weights_low[8*terms-1:0]), .weights_high(weights_high[8*terms-1:0]),
        .activations(activations[ACT_BITS*terms-1:0]), .sum_low, .sum_high
    );
    assign lows[64*(terms-1)+:64]  = 64'(sum_low);
    assign highs[64*(terms-1)+:64] = 64'(sum_high);
  end
endmodule
