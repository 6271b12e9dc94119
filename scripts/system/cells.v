// The two vendor cells that LiteEth's GMII PHY uses for its clocks.
module BUFG (input wire I, output wire O);
  assign O = I;
endmodule

module DDR_OUTPUT (input wire clk, input wire i1, input wire i2, output wire o);
  assign o = clk ? i1 : i2;
endmodule
