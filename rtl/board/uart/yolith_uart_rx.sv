`default_nettype none

// Receives 8N1 bytes, sampling each bit at its middle. A bit lasts DIVISOR cycles. `valid` is a pulse. A start bit that
// does not last is ignored, and a byte with no stop bit is dropped.
module yolith_uart_rx #(
    parameter int DIVISOR = 109
) (
    input  wire        clk,
    input  wire        rst,
    input  wire        rx,
    output logic       valid,
    output logic [7:0] data
);
  localparam int BITS = $clog2(DIVISOR);
  localparam logic [3:0] IDLE = 4'd0, START = 4'd1, STOP = 4'd10;
  generate
    if (DIVISOR < 2) begin : g_check
      $error("DIVISOR must be 2 or more: a bit must last two cycles");
    end
  endgenerate

  logic [BITS-1:0] wait_q;
  logic [3:0] bit_q;
  logic line;

  yolith_synchronizer synchronizer (.clk, .in(rx), .out(line));

  always_ff @(posedge clk) begin
    valid  <= 1'b0;
    wait_q <= wait_q - 1'b1;
    if (bit_q == IDLE) begin
      wait_q <= BITS'(DIVISOR / 2 - 1);
      if (!line) bit_q <= START;
    end else if (wait_q == '0) begin
      wait_q <= BITS'(DIVISOR - 1);
      bit_q  <= bit_q == STOP || (bit_q == START && line) ? IDLE : bit_q + 1'b1;
      if (bit_q == STOP) valid <= line;
      else data <= {line, data[7:1]};
    end
    if (rst) {bit_q, valid} <= {IDLE, 1'b0};
  end
endmodule

`default_nettype wire
