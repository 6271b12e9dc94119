// Data that is offered stays unchanged until it is taken or `excused`. This is an assertion, or with ASSUMED an
// assumption about an input.
module stalled_stream #(
    parameter int WIDTH   = 8,
    parameter bit ASSUMED = 1'b0
) (
    input wire             clk,
    input wire             rst,
    input wire             excused,
    input wire             valid,
    input wire             ready,
    input wire [WIDTH-1:0] data
);
  logic [WIDTH-1:0] data_q;
  logic stalled_q = 1'b0;
  always_ff @(posedge clk) {stalled_q, data_q} <= {!rst && valid && !ready, data};

  wire holds = !stalled_q || excused || (valid && data == data_q);
  if (ASSUMED) begin : g_demand
    always_comb assume (holds);
  end else begin : g_promise
    always_comb stable_while_stalled : assert (holds);
  end
endmodule
