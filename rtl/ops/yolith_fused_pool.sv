`default_nettype none

// Does 2x2 max-pooling on the drain's words, which arrive row by row. A block's maximum is sent when its last word
// arrives, at an odd row and an odd column. Without `pool`, every word passes through. Latency: 3 cycles.
module yolith_fused_pool #(
    parameter int COLUMNS = 16  // the most columns that the pooled map may have
) (
    input  wire                        clk,
    input  wire                        rst,
    input  wire                        wide,
    input  wire                        in_valid,
    input  wire  [127:0]               in,
    input  wire                        pool,
    input  wire                        odd_row,
    input  wire  [$clog2(COLUMNS):0]   column,
    output logic                       out_valid,
    output logic [127:0]               out
);
  logic [127:0] left_q, right_q, pair, pair_q, above_q, block;
  (* ram_style = "distributed" *) logic [127:0] upper_row[COLUMNS];
  logic [$clog2(COLUMNS)-1:0] index_q, late_index_q;
  logic [1:0] pair_valid_q, passes_q, pools_q;

  yolith_larger across (.wide, .a(left_q), .b(right_q), .larger(pair));
  yolith_larger down (.wide, .a(above_q), .b(pair_q), .larger(block));

  // A word that is not pooled is compared with itself and with the lowest value, so it comes out unchanged.
  always_ff @(posedge clk) begin
    if (in_valid && !(pool && column[0])) left_q <= in;
    right_q <= in;
    index_q <= column[$clog2(COLUMNS):1];
    late_index_q <= index_q;
    pools_q <= {pools_q[0], pool};
    pair_valid_q <= {pair_valid_q[0], in_valid && column[0]};
    passes_q <= {passes_q[0], in_valid && (!pool || (odd_row && column[0]))};
    pair_q <= pair;
    above_q <= pools_q[0] ? upper_row[index_q] : {8{8'h80, !wide, 7'd0}};
    if (pair_valid_q[1] && pools_q[1]) upper_row[late_index_q] <= pair_q;
    out <= block;
    out_valid <= passes_q[1];
    if (rst) {passes_q, out_valid} <= '0;
  end
endmodule

`default_nettype wire
