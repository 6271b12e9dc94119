`default_nettype none

// A register that synthesis must not merge with others that hold the same value. A signal with a large fan-out goes
// through several of these, so that each can be placed beside the few cells that it drives.
// Latency: 1 cycle.
module yolith_copy #(
    parameter int WIDTH = 1
) (
    input  wire              clk,
    input  wire  [WIDTH-1:0] in,
    output logic [WIDTH-1:0] out
);
  (* keep = "true" *) logic [WIDTH-1:0] kept_q;
  (* keep *) always_ff @(posedge clk) kept_q <= in;
  assign out = kept_q;
endmodule

`default_nettype wire
