`default_nettype none

// A FIFO whose outputs are all registered. It holds DEPTH entries, and one more in each output stage.
// Latency: 2 cycles, or 3 above 128 entries, where it uses block RAM. Throughput: 1 entry a cycle.
// Assumes that no entry is offered while it is full, unless WAITS is set.
module yolith_fifo #(
    parameter int WIDTH = 8,
    parameter int DEPTH = 4,
    parameter bit WAITS = 1'b0  // the source obeys `in_ready`, and holds its entry until there is room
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
  localparam int BITS = $clog2(DEPTH);
  generate
    if (DEPTH < 2 || DEPTH != 1 << BITS) begin : g_check
      $error("DEPTH must be a power of two, and at least 2");
    end
  endgenerate

  logic [BITS-1:0] write_q, read_q;
  logic [BITS:0] count_q;
  logic stored_q, push, pop, advance;

  assign in_ready = !count_q[BITS];
  assign push = in_valid && in_ready;
  assign advance = !out_valid || out_ready;

  always_ff @(posedge clk) begin
    if (push) write_q <= write_q + 1'b1;
    if (pop) read_q <= read_q + 1'b1;
    if (push != pop) begin
      count_q  <= push ? count_q + 1'b1 : count_q - 1'b1;
      stored_q <= push || count_q != 1;
    end
    if (rst) begin
      write_q  <= '0;
      read_q   <= '0;
      count_q  <= '0;
      stored_q <= 1'b0;
    end
  end

  generate
    if (DEPTH > 128) begin : g_block
      (* no_rw_check *) logic [WIDTH-1:0] memory[DEPTH];
      logic fetched_q;
      logic [WIDTH-1:0] fetched_data_q;
      assign pop = stored_q && (!fetched_q || advance);
      always_ff @(posedge clk) begin
        if (push) memory[write_q] <= in_data;
        if (pop) fetched_data_q <= memory[read_q];
        if (advance && fetched_q) out_data <= fetched_data_q;
        fetched_q <= !rst && (pop || (fetched_q && !advance));
        out_valid <= !rst && (fetched_q || !advance);
      end
    end else begin : g_distributed
      (* ram_style = "distributed", no_rw_check *) logic [WIDTH-1:0] memory[DEPTH];
      assign pop = stored_q && advance;
      always_ff @(posedge clk) begin
        // A free entry is written in every cycle, since `in_valid` settles too late to be the enable.
        if (in_ready) memory[write_q] <= in_data;
        if (pop) out_data <= memory[read_q];
        out_valid <= !rst && (stored_q || !advance);
      end
    end
  endgenerate

`ifdef YOLITH_ASSERTIONS
  yolith_assert no_overflow (.clk, .rst, .holds(WAITS || !in_valid || in_ready));
`endif
endmodule

`default_nettype wire
