`default_nettype none

// A reset that rises at once, even if the clock is stopped, and falls on the clock's third edge after its cause.
module yolith_reset_synchronizer (
    input  wire  clk,
    input  wire  async_rst,
    output logic rst
);
  (* ASYNC_REG = "TRUE" *) logic metastable_q, settled_q;

  always_ff @(posedge clk or posedge async_rst) begin
    if (async_rst) {rst, settled_q, metastable_q} <= '1;
    else {rst, settled_q, metastable_q} <= {settled_q, metastable_q, 1'b0};
  end
endmodule

`default_nettype wire
