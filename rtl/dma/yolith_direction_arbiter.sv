`default_nettype none

// Lets reads (side 0) and writes (side 1) use the memory port in alternating batches, since DRAM loses time whenever
// its bus changes direction. A side's batch ends when the other side is waiting, and the first either has nothing to
// issue or has issued BATCH bursts during that wait. The other side starts once so few bursts are in flight that its
// first arrives just as they end. While `flush` is high both sides may issue.
module yolith_direction_arbiter #(
    parameter int BATCH = 32  // a power of two
) (
    input  wire        clk,
    input  wire        rst,
    input  wire        flush,
    input  wire  [1:0] waiting,  // the side has a burst to issue
    input  wire  [1:0] issued,
    input  wire  [1:0] finished,
    output logic [1:0] has_direction
);
  logic [$clog2(BATCH):0] count_q;
  logic [1:0] waiting_q, few_q;
  logic side_q, spent;

  genvar side;
  generate
    for (side = 0; side < 2; side++) begin : g_side
      logic [4:0] in_flight_q;
      always_ff @(posedge clk) begin
        in_flight_q <= rst ? '0 : in_flight_q + 5'(issued[side]) - 5'(finished[side]);
        few_q[side] <= in_flight_q <= (side == 0 ? 5'd4 : 5'd3);
      end
    end
  endgenerate

  assign spent = count_q[$clog2(BATCH)];

  always_ff @(posedge clk) begin
    waiting_q <= waiting;
    has_direction <= spent ? 2'b00 : {side_q, !side_q};
    if (issued != '0 && waiting_q[!side_q] && !spent) count_q <= count_q + 1'b1;
    if (waiting_q[!side_q] && few_q[side_q] && (spent || !(waiting[side_q] || waiting_q[side_q])))
      {side_q, count_q, has_direction} <= {!side_q, ($clog2(BATCH) + 1)'(0), !side_q, side_q};
    if (rst || flush) {side_q, count_q, has_direction} <= {1'b0, ($clog2(BATCH) + 1)'(0), 2'b11};
  end
endmodule

`default_nettype wire
