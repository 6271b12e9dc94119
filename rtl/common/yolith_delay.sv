`default_nettype none

// Delays a signal by CYCLES, which may be zero. Tie `rst` low for data, so that it maps to shift registers.
module yolith_delay #(
    parameter int WIDTH  = 1,
    parameter int CYCLES = 1
) (
    input  wire              clk,
    input  wire              rst,
    input  wire  [WIDTH-1:0] in,
    output logic [WIDTH-1:0] out
);
  genvar i;
  generate
    for (i = 0; i <= CYCLES; i++) begin : g_stage
      logic [WIDTH-1:0] value;
      if (i == 0) begin : g_first
        assign value = in;
      end else if (i == CYCLES && CYCLES > 2) begin : g_last
        // A shift register's own output is slow, so the last stage stays a flip-flop.
        (* shreg_extract = "no" *) logic [WIDTH-1:0] kept_q;
        (* keep *) always_ff @(posedge clk) kept_q <= rst ? '0 : g_stage[i-1].value;
        assign value = kept_q;
      end else begin : g_next
        always_ff @(posedge clk) value <= rst ? '0 : g_stage[i-1].value;
      end
    end
  endgenerate
  assign out = g_stage[CYCLES].value;
endmodule

`default_nettype wire
