`default_nettype none

// Sends 8N1 bytes. A bit lasts DIVISOR cycles, and the stop bit one more.
module yolith_uart_tx #(
    parameter int DIVISOR = 109
) (
    input  wire        clk,
    input  wire        rst,
    input  wire        valid,
    output logic       ready,
    input  wire  [7:0] data,
    output logic       tx
);
  localparam int BITS = $clog2(DIVISOR);
  generate
    if (DIVISOR < 2) begin : g_check
      $error("DIVISOR must be 2 or more: a bit must last two cycles");
    end
  endgenerate

  logic [BITS-1:0] wait_q;
  logic [7:0] data_q;
  logic [3:0] left_q;

  assign ready = left_q == '0;

  always_ff @(posedge clk) begin
    wait_q <= ready || wait_q == '0 ? BITS'(DIVISOR - 1) : wait_q - 1'b1;
    if (ready && valid) {left_q, data_q, tx} <= {4'd10, data, 1'b0};
    if (!ready && wait_q == '0) {left_q, data_q, tx} <= {left_q - 1'b1, 1'b1, data_q};
    if (rst) {left_q, tx} <= {4'd0, 1'b1};
  end
endmodule

`default_nettype wire
