`default_nettype none

// The larger of two words, channel by channel: 16 signed bytes, or (`wide`) 8 signed halfwords. Combinational.
module yolith_larger (
    input  wire          wide,
    input  wire  [127:0] a,
    input  wire  [127:0] b,
    output logic [127:0] larger
);
  genvar i;
  generate
    for (i = 0; i < 8; i++) begin : g_halfword
      logic signed [15:0] x, y;
      logic upper, lower;
      assign {x, y} = {a[16*i+:16], b[16*i+:16]};
      assign upper = wide ? x > y : $signed(x[15:8]) > $signed(y[15:8]);
      assign lower = wide ? x > y : $signed(x[7:0]) > $signed(y[7:0]);
      assign larger[16*i+:16] = {upper ? x[15:8] : y[15:8], lower ? x[7:0] : y[7:0]};
    end
  endgenerate
endmodule

`default_nettype wire
