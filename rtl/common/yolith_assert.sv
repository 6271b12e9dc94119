`default_nettype none

// Stops a simulation at the first clock edge at which `holds` is not true, and prints the instance's name, which says
// what was assumed. It checks nothing during reset, or before the first reset, since registers power up with any value.
// The module and its instances exist only if YOLITH_ASSERTIONS is defined, as it is in the benches and not in
// synthesis.
`ifdef YOLITH_ASSERTIONS
module yolith_assert (
    input wire clk,
    input wire rst,
    input wire holds
);
  logic was_reset = 1'b0;

  // `holds` is tested twice, since Verilator makes a slow call for every `assert` that it reaches.
  always @(posedge clk) begin
    if (rst) was_reset <= 1'b1;
    else if (was_reset && holds !== 1'b1) assert (holds) else $fatal(1, "%m does not hold");
  end
endmodule
`endif

`default_nettype wire
