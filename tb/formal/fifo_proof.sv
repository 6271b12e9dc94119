// yolith_fifo keeps order, loses nothing, meets its latency, and is ready whenever it holds fewer than DEPTH entries.
module fifo_proof #(
    parameter int DEPTH = 4
) (
    input wire       clk,
    input wire       rst,
    input wire       watch,
    input wire       in_valid,
    input wire [7:0] in_data,
    input wire       out_ready
);
  localparam int BITS = $clog2(DEPTH);
  localparam int STAGES = DEPTH > 128 ? 2 : 1;
  logic [7:0] out_data, watched, fetched_data, stored;
  logic [8:0] held, ahead, staged;
  logic [1:0] hidden;
  logic in_ready, out_valid, live, watching, fetched;

  yolith_fifo #(.WIDTH(8), .DEPTH(DEPTH)) dut (.*);
  ordered_stream #(.WIDTH(8), .CAPACITY(DEPTH + STAGES), .LATENCY(1 + STAGES)) stream (.*);

  wire [BITS-1:0] place = dut.read_q + BITS'(ahead - staged);
  if (STAGES == 2) begin : g_block
    assign {fetched, fetched_data} = {dut.g_block.fetched_q, dut.g_block.fetched_data_q};
    assign stored = dut.g_block.memory[place];
  end else begin : g_distributed
    assign {fetched, fetched_data} = '0;
    assign stored = dut.g_distributed.memory[place];
  end
  assign staged = 9'(out_valid) + 9'(fetched);

  always_comb
    if (live) begin
      ready_below_depth : assert (in_ready || held >= 9'(DEPTH));
      // Synthesis is told that it need not care what such a read returns.
      no_read_of_a_word_being_written : assert (!(dut.push && dut.pop && dut.write_q == dut.read_q));

      // These invariants make the properties above provable by induction.
      counts_agree : assert (held == 9'(dut.count_q) + staged && 32'(dut.count_q) <= DEPTH);
      pointers_agree : assert (dut.write_q == dut.read_q + BITS'(dut.count_q) && dut.stored_q == (dut.count_q != '0));
      hidden_is_on_its_way : assert (hidden == '0 || out_valid || fetched);
      watched_is_fetched : assert (!(watching && fetched && ahead == 9'(out_valid)) || fetched_data == watched);
      watched_is_stored : assert (!(watching && ahead >= staged) || stored == watched);
    end
endmodule
