`default_nettype none

// Converts the core's level `irq` into XDMA's request and acknowledge, on an unrelated clock.
// `request` stays high until it has been acknowledged and the host has cleared `irq`. An MSI is sent only when it
// rises, so a clear followed at once by another event still makes it fall and rise, however slow `host_clk` is.
// Each level waits for the other side's echo of the last. Assumes that `rst` lasts eight cycles of the slower clock.
module yolith_irq_crossing (
    input  wire  clk,
    input  wire  rst,
    input  wire  irq,

    input  wire  host_clk,
    input  wire  msi,  // the host uses MSI, and not the legacy interrupt, whose fall is acknowledged too
    output logic request,
    input  wire  acknowledge
);
  logic sent_q, cleared_q, echo_q, sent, echo, host_rst;

  always_ff @(posedge clk) begin
    cleared_q <= sent_q && (cleared_q || !irq);
    if (echo == sent_q) sent_q <= irq && !(sent_q && cleared_q);
    if (rst) {sent_q, cleared_q} <= '0;
  end

  yolith_synchronizer reset_to_host (.clk(host_clk), .in(rst), .out(host_rst));
  yolith_synchronizer to_host (.clk(host_clk), .in(sent_q), .out(sent));
  yolith_synchronizer to_core (.clk, .in(echo_q), .out(echo));

  always_ff @(posedge host_clk) begin
    request <= sent;
    if (acknowledge || (msi && !request)) echo_q <= request;
    if (host_rst) {request, echo_q} <= '0;
  end

`ifdef YOLITH_ASSERTIONS
  int held = 0, host_held = 0;  // edges of each clock, in this reset so far

  always @(posedge clk) begin
    if (!rst && held != 0) assert (held >= 8) else $fatal(1, "%m: the reset was shorter than eight cycles");
    held <= rst === 1'b1 ? held + 1 : 0;
  end

  always @(posedge host_clk) begin
    if (!rst && host_held != 0) assert (host_held >= 8) else $fatal(1, "%m: the reset was shorter than eight of XDMA's cycles");
    host_held <= rst === 1'b1 ? host_held + 1 : 0;
  end
`endif
endmodule

`default_nettype wire
