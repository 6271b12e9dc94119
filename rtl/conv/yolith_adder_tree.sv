`default_nettype none

// Adds TERMS signed values, with a register after each level. Latency: $clog2(TERMS) cycles.
module yolith_adder_tree #(
    parameter int TERMS = 4,
    parameter int WIDTH = 17
) (
    input  wire                            clk,
    input  wire  [TERMS*WIDTH-1:0]         terms,
    output logic [WIDTH+$clog2(TERMS)-1:0] sum
);
  localparam int LEVELS = $clog2(TERMS);

  genvar level, i;
  generate
    for (level = 0; level <= LEVELS; level++) begin : g_level
      for (i = 0; i << level < TERMS; i++) begin : g_node
        logic signed [WIDTH+level-1:0] value;
        if (level == 0) begin : g_leaf
          assign value = terms[WIDTH*i+:WIDTH];
        end else if ((2 * i + 1) << (level - 1) < TERMS) begin : g_pair
          always_ff @(posedge clk) value <= g_level[level-1].g_node[2*i].value + g_level[level-1].g_node[2*i+1].value;
        end else begin : g_single
          // Without these attributes, a run of such registers would become a shift register, whose output is slow.
          (* shreg_extract = "no" *) logic [WIDTH+level-1:0] kept_q;
          (* keep *) always_ff @(posedge clk) kept_q <= (WIDTH + level)'(g_level[level-1].g_node[2*i].value);
          assign value = kept_q;
        end
      end
    end
  endgenerate
  assign sum = g_level[LEVELS].g_node[0].value;
endmodule

`default_nettype wire
