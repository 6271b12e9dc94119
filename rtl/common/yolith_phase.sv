`default_nettype none

// Tells the two cycles of `clk2x` in each cycle of `clk` apart. It compares the clocks in every cycle, so it needs no
// reset at a particular edge. `second_half` is right from one cycle of `clk` after `rst` has fallen.
// Assumes that `clk2x` has twice the frequency of `clk`, and rises whenever `clk` does.
module yolith_phase (
    input  wire  clk,
    input  wire  clk2x,
    input  wire  rst,
    output logic second_half  // this cycle of `clk2x` ends at a rising edge of `clk`
);
  logic toggle, seen_q;
  yolith_copy toggler (.clk, .in(!rst && !toggle), .out(toggle));

  // `toggle` differs from what `clk2x` last saw of it only in the first half.
  always_ff @(posedge clk2x) {seen_q, second_half} <= {toggle, toggle != seen_q};

`ifdef YOLITH_ASSERTIONS
  logic settled_q;
  always @(posedge clk) settled_q <= !rst;
  yolith_assert clk2x_makes_two_cycles_in_one_of_clk (.clk, .rst, .holds(!settled_q || (second_half && seen_q == toggle)));
`endif
endmodule

`default_nettype wire
