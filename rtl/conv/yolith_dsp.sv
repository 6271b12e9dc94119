`default_nettype none

// One DSP48E1, fully registered: p = (a + d) * b + (CASCADE ? cascade_in : c).
// `a` and `d` are held from the last cycle with `load`. Latency: 4 cycles from a, d and b; 2 from c; 1 from cascade_in.
// Define YOLITH_DSP48E1 for the primitive, since synthesis does not infer the cascade; else this is its twin.
module yolith_dsp #(
    parameter bit CASCADE = 1'b0
) (
    input  wire         clk,
    input  wire         load,
    input  wire  [24:0] a,
    input  wire  [24:0] d,
    input  wire  [17:0] b,
    input  wire  [47:0] c,
    input  wire  [47:0] cascade_in,
    output logic [47:0] p,
    output logic [47:0] cascade_out
);
`ifdef YOLITH_DSP48E1
  wire [6:0] opmode = CASCADE ? 7'h15 : 7'h35;

  DSP48E1 #(
      .USE_DPORT("TRUE"), .USE_MULT("MULTIPLY"), .USE_SIMD("ONE48"), .A_INPUT("DIRECT"), .B_INPUT("DIRECT"),
      .AREG(1), .ACASCREG(1), .DREG(1), .ADREG(1), .BREG(2), .BCASCREG(2), .CREG(1), .MREG(1), .PREG(1),
      .INMODEREG(0), .OPMODEREG(0), .ALUMODEREG(0), .CARRYINREG(0), .CARRYINSELREG(0)
  ) slice (
      .CLK(clk), .A({{5{a[24]}}, a}), .D(d), .B(b), .C(c), .PCIN(cascade_in), .P(p), .PCOUT(cascade_out),
      .OPMODE(opmode), .INMODE(5'b00100), .ALUMODE(4'b0000), .CARRYINSEL(3'b000), .CARRYIN(1'b0),
      .ACIN(30'd0), .BCIN(18'd0), .CARRYCASCIN(1'b0), .MULTSIGNIN(1'b0),
      .CEA1(load), .CEA2(load), .CED(load), .CEAD(1'b1), .CEB1(1'b1), .CEB2(1'b1), .CEC(1'b1), .CEM(1'b1), .CEP(1'b1),
      .CEALUMODE(1'b0), .CECTRL(1'b0), .CECARRYIN(1'b0), .CEINMODE(1'b0),
      .RSTA(1'b0), .RSTB(1'b0), .RSTC(1'b0), .RSTD(1'b0), .RSTM(1'b0), .RSTP(1'b0),
      .RSTALLCARRYIN(1'b0), .RSTALUMODE(1'b0), .RSTCTRL(1'b0), .RSTINMODE(1'b0),
      .ACOUT(), .BCOUT(), .CARRYCASCOUT(), .MULTSIGNOUT(), .CARRYOUT(),
      .OVERFLOW(), .UNDERFLOW(), .PATTERNDETECT(), .PATTERNBDETECT()
  );
`else
  logic signed [24:0] a_q, d_q, sum_q;
  logic signed [17:0] b1_q, b2_q;
  logic signed [47:0] product_q;
  logic [47:0] c_q;

  always_ff @(posedge clk) begin
    p <= product_q + (CASCADE ? cascade_in : c_q);
    c_q <= c;
    product_q <= 48'(sum_q) * 48'(b2_q);
    b2_q <= b1_q;
    b1_q <= b;
    sum_q <= a_q + d_q;
    if (load) begin
      a_q <= a;
      d_q <= d;
    end
  end
  assign cascade_out = p;
`endif
endmodule

`default_nettype wire
