`default_nettype none

// Registers a stream in both directions. The data is reset too, so that it can drive a pin.
// Latency: 1 cycle. Throughput: 1 beat a cycle.
module yolith_skid #(
    parameter int WIDTH = 8
) (
    input  wire              clk,
    input  wire              rst,
    input  wire              in_valid,
    output logic             in_ready,
    input  wire  [WIDTH-1:0] in_data,
    output logic             out_valid,
    input  wire              out_ready,
    output logic [WIDTH-1:0] out_data
);
  logic [WIDTH-1:0] spare_q;

  always_ff @(posedge clk) begin
    if (in_ready) spare_q <= in_data;
    if (!out_valid || out_ready) begin
      if (!in_ready) out_data <= spare_q;
      else if (in_valid) out_data <= in_data;
      out_valid <= in_valid || !in_ready;
      in_ready  <= 1'b1;
    end else if (in_valid) begin
      in_ready <= 1'b0;
    end
    if (rst) begin
      in_ready  <= 1'b1;
      out_valid <= 1'b0;
      out_data  <= '0;
    end
  end
endmodule

`default_nettype wire
