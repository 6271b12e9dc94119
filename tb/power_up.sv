// Keeps the core's assertions quiet until its first reset has reached every register. Verilator powers up at random, so
// a registered copy of the reset can start high and then fall for a cycle, which would arm them on random contents.
// verilator coverage_off
module power_up (input wire clk);
  int cycles = 0;
  initial $assertoff;
  always @(posedge clk) begin
    if (cycles <= 8) cycles <= cycles + 1;
    if (cycles == 8) $asserton;
  end
endmodule

bind yolith_core power_up power_up (.clk);
