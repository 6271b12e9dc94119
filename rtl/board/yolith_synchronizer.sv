`default_nettype none

// Brings one level into the domain of `clk`. Latency: 2 or 3 cycles.
// Assumes `in` comes straight from a flip-flop or a pin. constraints/crossings.xdc finds `metastable_q` by its name.
module yolith_synchronizer (
    input  wire  clk,
    input  wire  in,
    output logic out
);
  (* ASYNC_REG = "TRUE" *) logic metastable_q, settled_q;

  always_ff @(posedge clk) {settled_q, metastable_q} <= {metastable_q, in};
  assign out = settled_q;
endmodule

`default_nettype wire
