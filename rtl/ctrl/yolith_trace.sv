`default_nettype none

// One engine's performance counters, logged once for each instruction so that the host can read them afterwards.
// The columns are `Trace` in docs/registers.md. Read latency: 3 cycles.
module yolith_trace #(
    parameter int DEPTH = 1024
) (
    input  wire                        clk,
    input  wire                        clear,
    input  wire  [31:0]                cycles,
    input  wire yolith_pkg::activity_t activity,
    input  wire                        retired,
    input  wire  [$clog2(DEPTH)-1:0]   read_index,
    input  wire  [3:0]                 read_column,
    output logic [31:0]                read_data
);
  localparam int COLUMNS = yolith_isa::TRACE_COLUMNS;
  logic [COLUMNS-1:0] log;
  logic [COLUMNS-1:yolith_isa::TRACE_BUSY] count;
  logic [32*16-1:0] entries;
  logic loading, idle;

  // While more loads have started than computations have ended, the instruction that is due in the array has had its
  // dependencies met. That tells a wait for input from a wait for another instruction.
  yolith_credits #(.WIDTH(4)) started (
      .clk, .rst(clear), .give(activity.load_start), .take(activity.compute_end), .available(loading)
  );

  assign idle = !activity.busy;
  assign count[yolith_isa::TRACE_BUSY] = activity.busy;
  assign count[yolith_isa::TRACE_WAIT_DEPENDENCY] = idle && activity.wants_input && !loading;
  assign count[yolith_isa::TRACE_WAIT_INPUT] = idle && activity.wants_input && loading;
  assign count[yolith_isa::TRACE_WAIT_OUTPUT] = idle && !activity.wants_input && activity.wants_output;
  assign count[yolith_isa::TRACE_WAIT_WEIGHTS] = idle && !activity.wants_input && !activity.wants_output && activity.wants_weights;
  assign count[yolith_isa::TRACE_INPUT_WORDS] = activity.input_word;
  assign count[yolith_isa::TRACE_WEIGHT_BEATS] = activity.weight_beat;
  assign count[yolith_isa::TRACE_SIDE_WORDS] = activity.side_word;
  assign count[yolith_isa::TRACE_OUTPUT_WORDS] = activity.output_word;

  always_ff @(posedge clk) begin
    log <= {COLUMNS{activity.compute_end}};
    log[yolith_isa::TRACE_LOAD_START] <= activity.load_start;
    log[yolith_isa::TRACE_LOAD_END] <= activity.load_end;
    log[yolith_isa::TRACE_INPUT_WORDS] <= activity.load_end;
    log[yolith_isa::TRACE_COMPUTE_START] <= activity.compute_start;
    log[yolith_isa::TRACE_RETIRED] <= retired;
    log[yolith_isa::TRACE_SIDE_WORDS] <= activity.drain_end;
    log[yolith_isa::TRACE_OUTPUT_WORDS] <= activity.drain_end;
    if (clear) log <= '0;
    read_data <= entries[32*read_column+:32];
  end

  genvar column;
  generate
    for (column = 0; column < COLUMNS; column++) begin : g_column
      logic [$clog2(DEPTH)-1:0] index_q;
      logic [31:0] value;

      if (column < yolith_isa::TRACE_BUSY) begin : g_time
        assign value = cycles;
      end else begin : g_counter
        always_ff @(posedge clk) begin
          if (clear) value <= '0;
          else if (count[column]) value <= value + 1'b1;
        end
      end

      always_ff @(posedge clk) begin
        if (clear) index_q <= '0;
        else if (log[column]) index_q <= index_q + 1'b1;
      end

      yolith_ram #(.WIDTH(32), .DEPTH(DEPTH)) ram (
          .clk, .write(log[column]), .write_address(index_q), .write_data(value),
          .read_address(read_index), .read_data(entries[32*column+:32])
      );
    end
  endgenerate
  assign entries[32*16-1:32*COLUMNS] = '0;
endmodule

`default_nettype wire
