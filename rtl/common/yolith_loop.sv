`default_nettype none

// One level of a loop nest: counts from 0 to `last_index`, then starts again.
module yolith_loop #(
    parameter int WIDTH = 8
) (
    input  wire              clk,
    input  wire              rst,
    input  wire              step,
    input  wire  [WIDTH-1:0] last_index,
    output logic [WIDTH-1:0] index,
    output logic             last
);
  assign last = index == last_index;

  always_ff @(posedge clk) begin
    if (rst || (step && last)) index <= '0;
    else if (step) index <= index + 1'b1;
  end
endmodule

`default_nettype wire
