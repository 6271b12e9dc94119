`default_nettype none

// A credit counter: one block gives credits, and another takes them.
// Assumes that `take` comes only while `available` is high, and that the count fits WIDTH bits.
module yolith_credits #(
    parameter int WIDTH   = 4,
    parameter int INITIAL = 0
) (
    input  wire  clk,
    input  wire  rst,
    input  wire  give,
    input  wire  take,
    output logic available
);
  logic [WIDTH-1:0] count_q;

  always_ff @(posedge clk) begin
    if (rst) begin
      count_q   <= WIDTH'(INITIAL);
      available <= INITIAL != 0;
    end else if (give != take) begin
      count_q   <= give ? count_q + 1'b1 : count_q - 1'b1;
      available <= give || count_q != 1;
    end
  end

`ifdef YOLITH_ASSERTIONS
  yolith_assert no_underflow (.clk, .rst, .holds(!take || available));
  yolith_assert no_overflow (.clk, .rst, .holds(!give || take || count_q != '1));
`endif
endmodule

`default_nettype wire
