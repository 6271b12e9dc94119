`default_nettype none

// Scales a sum to the activation's 16-bit input. Latency: REQUANTIZE_LATENCY cycles. One DSP.
//   normal = saturate25(((sum + bias) << 16) >> shift)
//   level  = saturate16((normal * multiplier + 2^23) >> 24)
// In a channel with a limit, `level` also stays at or above 256 * knot (a floor), or at or below it (a ceiling).
module yolith_requantize #(
    parameter int SUM_BITS = 32  // the width of `sum`: 32, or 40, for which the shift has a sixth bit
) (
    input  wire                     clk,
    input  wire  [SUM_BITS-1:0]     sum,
    input  wire yolith_pkg::scale_t scale,
    output logic [15:0]             level
);
  localparam int TOP = SUM_BITS + 15;
  localparam int TO_DSP = yolith_pkg::REQUANTIZE_LATENCY - yolith_pkg::DSP_LATENCY - 1;  // stages up to `normal_q`
  logic signed [TOP:0] coarse_q, fine_q;
  logic [47:0] scaled;
  logic [SUM_BITS-1:0] total_q;
  logic [24:0] normal_q;
  logic [16:0] multiplier;
  logic [5:0] shift_q;
  logic [2:0] fine_shift_q;
  logic [39:0] bias;
  logic [7:0] knot;
  logic limited, is_floor, under_knot;

  assign bias = scale.limited ? {{8{scale.bias[31]}}, scale.bias[31:0]} : scale.bias;
  assign under_knot = $signed(scaled[42:32]) < $signed({{3{knot[7]}}, knot});

  always_ff @(posedge clk) begin
    total_q <= sum + bias[SUM_BITS-1:0];
    shift_q <= {SUM_BITS > 32 && !scale.limited && scale.shift[5], scale.shift[4:0]};
    coarse_q <= $signed({total_q, 16'd0}) >>> {shift_q[5:3], 3'd0};
    fine_shift_q <= shift_q[2:0];
    fine_q <= coarse_q >>> fine_shift_q;
    normal_q <= fine_q[TOP:24] == {(TOP - 23){fine_q[TOP]}} ? fine_q[24:0] : {fine_q[TOP], {24{!fine_q[TOP]}}};
    if (limited && under_knot == is_floor) level <= {knot, 8'd0};
    else level <= scaled[42:39] == {4{scaled[42]}} ? scaled[39:24] : {scaled[42], {15{!scaled[42]}}};
  end

  yolith_delay #(.WIDTH(17), .CYCLES(TO_DSP)) multiplier_delay (.clk, .rst(1'b0), .in(scale.multiplier), .out(multiplier));
  yolith_delay #(.WIDTH(10), .CYCLES(yolith_pkg::REQUANTIZE_LATENCY - 1)) limit_delay (
      .clk, .rst(1'b0), .in({scale.limited, scale.shift[5], scale.bias[39:32]}), .out({limited, is_floor, knot})
  );

  yolith_dsp dsp (
      .clk, .load(1'b1), .a(normal_q), .d(25'd0), .b({1'b0, multiplier}), .c(48'h800000), .cascade_in(48'd0),
      .p(scaled), .cascade_out()
  );
endmodule

`default_nettype wire
