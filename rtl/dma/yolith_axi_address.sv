`default_nettype none

// An AXI address channel that CLIENTS share by round robin. `issued` reports each burst as it enters the channel. While
// `flush` is high no client is served, but a burst that has been taken still goes out.
// Throughput: a burst every 3 cycles. Assumes that a client holds its burst until it is taken, unless `flush` is high.
module yolith_axi_address #(
    parameter int CLIENTS   = 2,
    localparam int BURST    = yolith_pkg::BURST_BITS
) (
    input  wire                   clk,
    input  wire                   rst,
    input  wire                   flush,
    input  wire  [79:0]           bases,        // the four base registers, as numbers of 4 KB pages
    input  wire  [CLIENTS-1:0]    burst_valid,
    output logic [CLIENTS-1:0]    burst_ready,
    input  wire  [BURST*CLIENTS-1:0] bursts,
    input  wire                   may_issue,
    output logic                  issued,
    output logic [CLIENTS-1:0]    issued_client,
    output yolith_pkg::burst_t    issued_burst,
    output logic [3:0]            issued_last_beat,
    output logic                  idle,
    output logic                  axi_valid,
    input  wire                   axi_ready,
    output logic [31:0]           axi_address,
    output logic [3:0]            axi_last_beat
);
  logic [CLIENTS-1:0] after_q, waiting, winner;
  logic [BURST-1:0] chosen;
  logic [19:0] base_q;
  logic granted_q, held_q, addressed_q;

  // Round robin: the lowest client above the last winner, else the lowest of all.
  assign waiting = (burst_valid & after_q) != '0 ? burst_valid & after_q : burst_valid;
  genvar client;
  generate
    for (client = 0; client < CLIENTS; client++) begin : g_client
      assign winner[client] = waiting[client] && (waiting & CLIENTS'((1 << client) - 1)) == '0;
    end
  endgenerate

  always_comb begin
    chosen = '0;
    for (int i = 0; i < CLIENTS; i++) chosen = chosen | (bursts[BURST*i+:BURST] & {BURST{burst_ready[i]}});
  end

  assign issued = addressed_q && may_issue && !axi_valid;
  assign idle = !granted_q && !held_q && !addressed_q && !axi_valid;

  always_ff @(posedge clk) begin
    granted_q   <= 1'b0;
    burst_ready <= '0;
    if (!granted_q && !held_q && (!addressed_q || issued) && !flush && burst_valid != '0) begin
      granted_q   <= 1'b1;
      burst_ready <= winner;
    end
    held_q <= granted_q && !flush;
    if (granted_q) begin
      issued_client <= burst_ready;
      issued_burst  <= chosen;
      for (int i = 0; i < CLIENTS; i++) after_q[i] <= (burst_ready & CLIENTS'((1 << i) - 1)) != '0;
    end
    if (flush) after_q <= '0;  // so that a frame's cycle count does not depend on the frame before
    if (held_q) begin
      for (int i = 0; i < 4; i++) if (issued_burst.address[26:25] == 2'(i)) base_q <= bases[20*i+:20];
      issued_last_beat <= 4'((issued_burst.last_word + 5'(issued_burst.address[0])) >> 1);
      addressed_q <= 1'b1;
    end
    if (axi_ready) axi_valid <= 1'b0;
    if (issued) begin
      axi_address <= {base_q + 20'(issued_burst.address[24:8]), issued_burst.address[7:1], 5'd0};
      axi_last_beat <= issued_last_beat;
      axi_valid <= 1'b1;
      addressed_q <= 1'b0;
    end
    if (rst) begin
      granted_q <= 1'b0;
      burst_ready <= '0;
      after_q <= '0;
      held_q <= 1'b0;
      addressed_q <= 1'b0;
      axi_valid <= 1'b0;
      axi_address <= '0;
      axi_last_beat <= '0;
    end
  end

`ifdef YOLITH_ASSERTIONS
  logic [BURST*CLIENTS-1:0] last_bursts;
  logic [CLIENTS-1:0] waited;
  always @(posedge clk) {last_bursts, waited} <= {bursts, rst || flush ? '0 : burst_valid & ~burst_ready};
  generate
    for (client = 0; client < CLIENTS; client++) begin : g_held
      yolith_assert a_burst_stays_until_taken (
          .clk, .rst, .holds(flush || !waited[client] || (burst_valid[client] && bursts[BURST*client+:BURST] === last_bursts[BURST*client+:BURST]))
      );
    end
  endgenerate
`endif
endmodule

`default_nettype wire
